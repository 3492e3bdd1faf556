package terminal

import (
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/live/frame"
)

func TestTheModelsWordsCannotSteerTheTerminal(t *testing.T) {
	var out, notes strings.Builder
	c := &Chat{Out: &out, Err: &notes}
	c.show(frame.Delta{Text: "Clear \x1b[2J this."})
	result := chat.Said(chat.Message{Role: chat.Tool, Tool: "bash", Text: "And \x1b[2J this."})
	c.show(frame.NewEntry(&result, ""))
	lab.Contains(t, out.String(), "Clear ")
	lab.Contains(t, notes.String(), "← And ")
	lab.Lacks(t, out.String()+notes.String(), "\x1b")
}

func TestThePromptShowsHowFullTheWindowIs(t *testing.T) {
	c := new(Chat)
	lab.Equal(t, "before any gauge", c.prompt(), "> ")
	c.gauge.Window = 4000
	c.gauge.Used = 1200
	lab.Equal(t, "partly full", c.prompt(), "[███░░░░░░░ 1,200/4,000] > ")
	c.gauge.Used = 9000
	lab.Equal(t, "too full", c.prompt(), "[██████████ 9,000/4,000] > ")
}

func TestOnlyAPersonsYesAllowsACall(t *testing.T) {
	for _, test := range []struct {
		interactive bool
		answer      string
		want        bool
	}{{true, " Yes ", true}, {true, "y", true}, {true, "", false}, {true, "yesterday", false}, {false, "y", false}} {
		c := &Chat{Err: new(strings.Builder), Interactive: test.interactive}
		c.ReadLine = func(string) (string, error) { return test.answer, nil }
		lab.Equal(t, test.answer, c.askApproval(&frame.Question{Name: "bash"}), test.want)
	}
}

func TestAnAnswerFromAPartSaysSoAndAReadingShowsItsProgress(t *testing.T) {
	var out, notes strings.Builder
	c := &Chat{Out: &out, Err: &notes}
	c.show(frame.Progress{Part: 1, Label: "reading part 1 of 2"})
	c.show(frame.Delta{Text: "Half a"})
	c.show(frame.Progress{Part: 2, Label: "reading part 2 of 2"})
	c.show(frame.Entry{Coverage: "It rests on 9%.", InPart: true})
	lab.Equal(t, "notes", notes.String(), "reading part 1 of 2…\nIt rests on 9%. Type /whole to have all of it read.\n")
	lab.Equal(t, "the command", c.requestFor("/whole").Type, frame.ReadWhole)
}
