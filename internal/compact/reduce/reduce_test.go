package reduce_test

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/reduce"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

// arrived returns the view of a step with these results, in which four bytes are a token.
func arrived(size int, results ...string) *window.View {
	reply := chat.Message{Role: chat.Assistant}
	var entries []chat.Entry
	for i, text := range results {
		reply.Calls = append(reply.Calls, chat.Call{ID: fmt.Sprint(i), Name: "bash"})
		entries = append(entries, chat.Said(chat.Message{Role: chat.Tool, Tool: "bash", CallID: fmt.Sprint(i), Text: text}))
	}
	path := chat.Append(nil, chat.Said(chat.Message{Role: chat.User, Text: "Go."}), chat.Said(reply))
	return window.Replay(chat.Append(path, entries...), window.Rules{
		Model:  chat.Model{Window: size},
		Policy: window.Default(),
		Count:  func(text string) int { return len(text) / 4 },
	})
}

func filler(tokens int) string { return strings.Repeat("word", tokens) }

func TestASmallClipKeepsThreeTimesAsMuchOfTheStartAsOfTheEnd(t *testing.T) {
	v := arrived(8192, filler(9000))
	clip := reduce.ToFit(v, v.ItemsFrom(2), 150, 0)[0]
	lab.Equal(t, "start over end", (clip.Head+clip.Tail/2)/clip.Tail, 3)
}

func TestEachOfManyResultsKeepsEnoughToSaySomething(t *testing.T) {
	results := make([]string, 40)
	for i := range results {
		results[i] = filler(500)
	}
	clips := reduce.Arrivals(arrived(4096, results...), 0)
	lab.Equal(t, "clips", len(clips), len(results))
	left := len(window.ApplyClip(results[0], &clips[0])) / 4
	lab.True(t, 90 <= left && left <= 96, "%d tokens are left of each", left)
}

func TestAListingLosesWholeFilesAndOtherTextItsMiddle(t *testing.T) {
	var listing string
	for _, name := range []string{"a.go", "b.go", "c.go"} {
		listing += "<file path=\"" + name + "\">\n" + filler(400) + "\n</file>\n"
	}
	listing = strings.Repeat(listing, 2)
	for text, want := range map[string]string{listing: "c.go of #3 is LEFT OUT", filler(2700): "CLIPPED"} {
		lab.Contains(t, window.ApplyClip(text, &reduce.Arrivals(arrived(2560, text), 0)[0]), want)
	}
}
