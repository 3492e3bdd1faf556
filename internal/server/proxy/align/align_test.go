package align_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/server/proxy/align"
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
	branch := align.Branch{Conversation: "c", Outlines: []align.Outline{{}}}
	branch.Path = chat.Append(nil, chat.Entry{Kind: chat.KindSetup, Setup: &chat.Setup{System: system}})
	for _, m := range messages {
		m.Generated = m.Role == chat.Assistant
		branch.Path = chat.Append(branch.Path, chat.Said(m))
		branch.Outlines = append(branch.Outlines, align.OutlineOf(m))
	}
	return branch
}

func resent(messages []chat.Message) align.Request {
	request := align.Request{System: system, Read: func(i int) chat.Message { return messages[i] }}
	for _, m := range messages {
		request.Messages = append(request.Messages, align.OutlineOf(m))
	}
	return request
}

// sketch says what an alignment does to a branch.
func sketch(a *align.Alignment) string {
	o := a.Outcome()
	var parts []string
	for _, e := range (chat.Revision{Wanted: o.Kept, System: system}).Entries(a.Branch.Path) {
		if e.Kind == chat.KindRevision {
			parts = append(parts, fmt.Sprint("revises ", e.Target))
		} else {
			parts = append(parts, fmt.Sprint("withdraws ", e.Withdrawal.Entries))
		}
	}
	if cleared := a.Cleared(); cleared != nil {
		parts = append(parts, fmt.Sprint("hides ", cleared))
	}
	return strings.Join(append(parts, fmt.Sprint("adds ", len(o.Fresh), " after ", o.Last)), ", ")
}

type history = []chat.Message

func saying(i int, text string) func(history) history {
	return func(m history) history {
		m[i].Text = text
		return m
	}
}

// calling changes the arguments of the second step.
func calling(arguments string) func(history) history {
	return func(m history) history {
		m[3].Calls[0].Arguments = arguments
		return m
	}
}

func TestEachDifferenceIsSorted(t *testing.T) {
	const steps, goesOn = 6, "adds 1 after 13"
	const arguments = `{"paths":["a b"],"id":12345678901234567890}`
	whole := func() history {
		m := calling(arguments)(run("Mend the build.", steps))
		m[5].Reasoning = "The ferry leaves at six."
		return m
	}
	for name, c := range map[string]struct {
		change       func(history) history
		follow, keep string // the same as follow if it is empty
	}{
		"none": {func(m history) history { return m }, goesOn, ""},

		"a known agent's stub":     {saying(2, "[Old tool result content cleared]"), "hides [4], " + goesOn, ""},
		"another's, with a number": {saying(2, "Old environment output: (7 lines omitted)"), "hides [4], " + goesOn, ""},
		"any other stub":           {saying(2, "[REDACTED]"), "revises 4, " + goesOn, "hides [4], " + goesOn},
		"a known stub for a request": {
			saying(0, "[Old tool result content cleared]"), "revises 2, " + goesOn, "",
		},
		"old turns dropped": {
			func(m history) history { return slices.Delete(m, 1, 5) }, "withdraws [3 4 5 6], " + goesOn, goesOn,
		},
		"the first message dropped": {func(m history) history { return m[1:] }, "withdraws [2], " + goesOn, goesOn},
		"a later turn deleted": {
			func(m history) history { return slices.Delete(m, 5, 7) }, "withdraws [7 8], " + goesOn, "",
		},
		"an old result edited": {saying(4, lab.Seed(1).Prose(200)), "revises 6, " + goesOn, ""},
		"a message put in": {
			func(m history) history { return slices.Insert(m, 5, chat.Message{Role: chat.User, Text: "Hurry."}) },
			"adds 9 after 6", "",
		},
		"the last reply edited": {saying(11, "Other words."), "adds 2 after 12", ""},

		"white space":       {saying(0, "Mend the build.\n"), "revises 2, " + goesOn, ""},
		"arguments respelt": {calling(`{ "id": 12345678901234567890, "paths": ["\u0061 b"] }`), goesOn, ""},
		"a list split":      {calling(`{"paths":["a","b"],"id":12345678901234567890}`), "revises 5, " + goesOn, ""},
		"a last digit":      {calling(`{"paths":["a b"],"id":12345678901234567891}`), "revises 5, " + goesOn, ""},
		"reasoning edited": {func(m history) history {
			m[5].Reasoning = "The ferry leaves at seven."
			return m
		}, "revises 7, " + goesOn, ""},
		"reasoning left out": {func(m history) history {
			m[5].Reasoning = ""
			return m
		}, "revises 7, " + goesOn, goesOn},
		"a result marked as failed": {func(m history) history {
			m[2].Failed = true
			return m
		}, "revises 4, " + goesOn, ""},
		"a speaker named": {func(m history) history {
			m[0].Name = "cook"
			return m
		}, "revises 2, " + goesOn, ""},
	} {
		t.Run(name, func(t *testing.T) {
			request, branch := resent(c.change(whole())), stored(whole()[:2*steps])
			lab.Equal(t, "follow", sketch(align.Align(request, branch)), c.follow)
			branch.KeepsDropped = true
			lab.Equal(t, "keep", sketch(align.Align(request, branch)), cmp.Or(c.keep, c.follow))
		})
	}
}

func TestASignedThoughtStaysOnlyForAClientThatCannotSendItBack(t *testing.T) {
	signed := func() history {
		m := run("Mend the build.", 3)
		for _, i := range []int{1, 3, 5} {
			m[i].Reasoning = "Hm."
			m[i].Blocks = []byte(`[{"type":"thinking","thinking":"Hm.","signature":"s"}]`)
		}
		return m
	}
	branch := stored(signed()[:6])
	lab.Equal(t, "never sent", sketch(align.Align(resent(run("Mend the build.", 3)), branch)), "adds 1 after 7")

	unsigned := signed()
	unsigned[1].Blocks, unsigned[3].Blocks, unsigned[5].Blocks = nil, nil, nil
	lab.Equal(t, "sent without its signature", sketch(align.Align(resent(unsigned), branch)), "adds 1 after 7")

	unsigned[1].Reasoning = ""
	lab.Equal(t, "one taken back", sketch(align.Align(resent(unsigned), branch)), "revises 3, adds 1 after 7")
}

func TestOneExchangeInCommonIsNoProof(t *testing.T) {
	said := func(texts ...string) (m history) {
		for i, text := range texts {
			m = append(m, chat.Message{Role: []chat.Role{chat.User, chat.Assistant}[i%2], Text: text})
		}
		return m
	}
	first := stored(said("My code is 4417.", "Noted.", "Hello?", "Hello! How can I help?"))
	second := said("Hello?", "Hello! How can I help?", "What do you know about me?")
	for _, first.KeepsDropped = range []bool{false, true} {
		for _, request := range []history{second, second[1:]} {
			lab.Equal(t, "the choice", align.Choose([]*align.Alignment{align.Align(resent(request), first)}), nil)
		}
	}
}

func TestRepeatedMessagesDoNotHideASlide(t *testing.T) {
	var m history
	for i := range 8 {
		m = append(m, chat.Message{Role: chat.User, Text: fmt.Sprint("Question ", i)},
			chat.Message{Role: chat.Assistant, Text: "Noted."})
	}
	lab.Equal(t, "the outcome", sketch(align.Align(resent(m[6:15]), stored(m[:14]))),
		"withdraws [2 3 4 5 6 7], adds 1 after 15")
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
