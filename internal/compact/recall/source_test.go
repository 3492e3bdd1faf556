package recall_test

import (
	"slices"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

// notebook is a second source: lines about one subject, which it offers whenever that is mentioned.
type notebook struct {
	subject string
	lines   []string
}

func (n notebook) Needed(v *window.View, request string, budget int) []chat.Passage {
	return n.Search(v, request, budget)
}

func (n notebook) Search(v *window.View, query string, budget int) (passages []chat.Passage) {
	for _, line := range n.lines {
		more := append(slices.Clone(passages), chat.Passage{Speaker: "user", Name: "the notebook", Text: line})
		if !strings.Contains(query, n.subject) || v.Count(window.Quote(more)) > budget {
			break
		}
		passages = more
	}
	return passages
}

func TestASecondSourceServesRequestsAndTheTool(t *testing.T) {
	sources := recall.Sources{notebook{"kayak", []string{"The kayak is insured."}}, new(recall.Index)}
	v := compacted(20, "The kayak is blue.")
	asked := v.With(chat.Said(chat.Message{Role: chat.User, Text: "What about the kayak?"}))
	lab.Contains(t, window.Quote(sources.Unasked(asked)), "insured", "blue")
	lab.Contains(t, lab.Must(sources.Answer(v, `{"query": "kayak"}`))(t), "insured", "blue")

	newChat := v.At(nil)
	lab.Contains(t, window.Quote(sources.ForRequest(newChat, "What about the kayak?")), "insured")
	newChat.Policy.Recall = 0
	lab.Equal(t, "passages with recall off", len(sources.ForRequest(newChat, "What about the kayak?")), 0)
}

func TestSourcesShareOneBudget(t *testing.T) {
	r := lab.Seed(2)
	var lines []string
	for range 60 {
		lines = append(lines, "The kayak: "+r.Prose(20))
	}
	v := compacted(100, lines...)
	alone := window.Quote(new(recall.Index).ForRequest(v, "kayak?"))

	both := recall.Sources{notebook{"kayak", lines}, new(recall.Index)}.ForRequest(v, "kayak?")
	lab.Contains(t, window.Quote(both), "From the notebook", "From the user")
	lab.Below(t, "tokens", v.Count(window.Quote(both)), v.RecallBudget()+1)

	silent := recall.Sources{notebook{"canoe", lines}, new(recall.Index)}.ForRequest(v, "kayak?")
	lab.Equal(t, "after a source that has nothing", window.Quote(silent), alone)
}
