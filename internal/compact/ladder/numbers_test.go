package ladder_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"precis/internal/chat"
	"precis/internal/compact/journal"
	"precis/internal/compact/ladder"
	"precis/internal/compact/ledger"
	"precis/internal/compact/planner"
	"precis/internal/compact/reduce"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

// figures writes texts whose only digits are those of the numbers that it remembers.
type figures struct {
	lab.Random
	numbers []string
}

func (f *figures) text(numbers int) string {
	var text strings.Builder
	for range numbers {
		number := f.Number()
		f.numbers = append(f.numbers, number)
		text.WriteString(lab.Pick(f.Random, "the rent is ", "because of ", "total: ", "x = ", "価格は") + number)
		text.WriteString(lab.Pick(f.Random, " or so, ", ", and ", ". Then ", "; ", "です。", "\n"))
	}
	return text.String()
}

// ourFigures are those that code adds: the numbers of messages, and a clip's size.
var ourFigures = regexp.MustCompile(`\d+ tokens of #\d+|(?m)^#\d+ |message #\d+|\[… \w+ [\d-]+ …]`)

// wantWhole fails the test if excerpt has a digit outside the whole numbers.
func (f *figures) wantWhole(t *testing.T, what, excerpt string) {
	t.Helper()
	rest := ourFigures.ReplaceAllString(excerpt, "")
	slices.SortFunc(f.numbers, func(a, b string) int { return len(b) - len(a) })
	for _, number := range f.numbers {
		onOneLine := strings.Join(strings.Fields(number), " ")
		rest = strings.NewReplacer(number, "|", onOneLine, "|").Replace(rest)
	}
	hasPiece := strings.ContainsFunc(rest, unicode.IsNumber)
	lab.True(t, !hasPiece, "%s has a piece of a number: %q, of %q", what, rest, excerpt)
}

func countBytes(text string) int { return (len(text) + 3) / 4 }

func TestTheLedgerListsEachNumberWhole(t *testing.T) {
	for seed := range lab.Seeds(100) {
		f := figures{Random: lab.Seed(seed)}
		text := f.text(10)
		path := chat.Extend(nil, chat.Said(chat.Message{Role: chat.User, Text: text}),
			chat.Said(chat.Message{Role: chat.Assistant, Calls: []chat.Call{{Name: "note", Arguments: text}}}))
		listed := ledger.Ledger{Path: path, Budget: 1000, Count: countBytes}.Write()
		f.wantWhole(t, "the ledger", listed)
		lab.Contains(t, listed, f.numbers...)
		for _, fact := range ledger.LossOf(path, &chat.Compaction{Cut: 2}, "").Lost {
			f.wantWhole(t, "the note to pin", fact.Context(path))
		}
	}
}

func TestNoExcerptHasAPieceOfANumber(t *testing.T) {
	for seed := range lab.Seeds(100) {
		f := figures{Random: lab.Seed(seed)}
		call := chat.Call{ID: "a", Name: "bash", Arguments: f.text(8)}
		path := chat.Extend(nil,
			chat.Said(chat.Message{Role: chat.User, Text: f.text(10)}),
			chat.Said(chat.Message{Role: chat.Assistant, Text: f.text(20) + "\nMay I pay " + f.text(8) + " now?"}),
			chat.Said(chat.Message{Role: chat.Assistant, Text: f.text(10), Calls: []chat.Call{call}}),
			chat.Said(chat.Message{Role: chat.Tool, CallID: "a", Tool: "bash", Text: f.text(200), Failed: seed%2 == 0}))
		rules := window.Rules{Model: chat.Model{Window: 1000 + f.IntN(1000)}, Policy: window.Default(), Count: countBytes}
		rules.Policy.Clip-- // so that the result is clipped even where it fits
		view := window.Replay(path, rules)

		clips := reduce.Arrivals(view, 0)
		lab.Equal(t, "clips", len(clips), 1)
		f.wantWhole(t, "the clip", view.With(chat.Entry{Kind: chat.KindClip, Clips: clips}).Text())

		task := ladder.Task{View: view, Cut: planner.Cut{SummaryTokens: 5 + f.IntN(200)}}
		f.wantWhole(t, "the digest", task.Digest(view.Items))
		f.wantWhole(t, "the summary", task.Bound(f.text(40)))
		f.wantWhole(t, "the ledger", ledger.Ledger{Path: path, Budget: 600, Count: countBytes, Cut: 5}.Write())

		said := func(seq int) journal.Said { return journal.Said{Seq: seq, Message: path[seq-1].Message} }
		var lines journal.Journal
		lines.Words(said(2))
		lines.Step(said(3), []journal.Said{said(4)})
		f.wantWhole(t, "the journal", lines.Text)
	}
}
