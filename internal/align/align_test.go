package align_test

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/align"
	"precis/internal/chat"
	"precis/internal/lab"
)

// These are single requests. The proxy's tests take whole runs, under mixtures of habits, through the store.

const system = "You mend code.\nBe brief."

// run returns a task and so many steps, each a call and its result.
func run(task string, steps int) []chat.Message {
	messages := []chat.Message{{Role: chat.User, Text: task}}
	for i := range steps {
		call := chat.Call{ID: fmt.Sprint("call", i), Name: "read", Arguments: fmt.Sprintf(`{"path":"%d.go"}`, i)}
		messages = append(messages,
			chat.Message{Role: chat.Assistant, Text: task + lab.Seed(i).Prose(20), Calls: []chat.Call{call}},
			chat.Message{Role: chat.Tool, CallID: call.ID, Text: lab.Seed(100 + i).Prose(200)})
	}
	return messages
}

// stored returns the branch that has the messages, with each reply as the model's own. Message i has the number i+2.
func stored(messages []chat.Message) align.Branch {
	branch := align.Branch{Conversation: "c", Digests: []align.Digest{{}}}
	branch.Path = chat.Append(nil, chat.Entry{Kind: chat.KindSetup, Setup: &chat.Setup{System: system}})
	for _, m := range messages {
		if m.Role == chat.Assistant {
			m.Usage = &chat.Usage{}
		}
		entry := chat.Said(m)
		entry.Chain = "as the client has it"
		branch.Path = chat.Append(branch.Path, entry)
		branch.Digests = append(branch.Digests, align.DigestOf(m))
	}
	return branch
}

func resent(messages []chat.Message) align.Request {
	request := align.Request{System: system, Read: func(i int) chat.Message { return messages[i] }}
	for _, m := range messages {
		request.Messages = append(request.Messages, align.Outline{Digest: align.DigestOf(m), Role: m.Role})
	}
	return request
}

func TestEachDifferenceIsSorted(t *testing.T) {
	const steps, lastStored = 6, 13
	for name, c := range map[string]struct {
		change      func([]chat.Message) []chat.Message
		kept, fresh int
		cleared     string
	}{
		"none": {func(m []chat.Message) []chat.Message { return m }, lastStored, 1, "[]"},
		"a stub for an old result": {func(m []chat.Message) []chat.Message {
			m[2].Text = "[Old result cleared]"
			return m
		}, lastStored, 1, "[4]"},
		"old turns dropped": {func(m []chat.Message) []chat.Message {
			return append(m[:1], m[5:]...)
		}, lastStored, 1, "[]"},
		"an old result edited": {func(m []chat.Message) []chat.Message {
			m[4].Text = strings.ToUpper(m[4].Text)
			return m
		}, 5, 9, "[]"},
	} {
		t.Run(name, func(t *testing.T) {
			a := align.Align(resent(c.change(run("Mend the build.", steps))), stored(run("Mend the build.", steps)[:2*steps]))
			_, kept := a.Kept()
			lab.Equal(t, "the last message kept", kept, c.kept)
			lab.Equal(t, "fresh messages", len(a.Fresh()), c.fresh)
			lab.Equal(t, "cleared", fmt.Sprint(a.Cleared()), c.cleared)
		})
	}
}

func TestARequestGoesToItsOwnRunOrToNone(t *testing.T) {
	beside := func(task string) []*align.Alignment {
		request := resent(run(task, 4))
		return []*align.Alignment{
			align.Align(request, stored(run("Mend the build.", 3))),
			align.Align(request, stored(run("Write the manual.", 3))),
		}
	}
	known := beside("Write the manual.")
	lab.Equal(t, "the choice", align.Choose(known), known[1])
	lab.Equal(t, "the choice for a new task", align.Choose(beside("Tidy the tests.")), nil)
}
