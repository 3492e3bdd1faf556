package chat

import (
	"fmt"
	"strings"
	"testing"
)

// tree is a log that grafts are made in.
type tree struct {
	t   *testing.T
	log []Entry
}

func asked(text string) Entry   { return Said(Message{Role: User, Text: text}) }
func replied(text string) Entry { return Said(Message{Role: Assistant, Text: text}) }
func result(text string) Entry  { return Said(Message{Role: Tool, Text: text}) }

func masking(ledger string, seqs ...int) Entry {
	mask := &Mask{Ledger: ledger}
	for _, seq := range seqs {
		mask.Masked = append(mask.Masked, Masked{Seq: seq})
	}
	return Entry{Kind: KindMask, Mask: mask}
}

func compacting(c Compaction) Entry { return Entry{Kind: KindCompaction, Compaction: &c} }

func newTree(t *testing.T, entries ...Entry) *tree { return &tree{t: t, log: Extend(nil, entries...)} }

// graft goes from the newest entry to parent, and wants the entries that this adds to read as given.
func (tr *tree) graft(parent int, g Graft, want string) {
	tr.t.Helper()
	g.From = Path(tr.log, len(tr.log))
	var got []string
	for _, e := range g.Entries(Path(tr.log, parent), len(tr.log)) {
		e.Seq, e.Parent = len(tr.log)+1, parent
		if err := e.Check(e.Seq); err != nil {
			tr.t.Fatal(err)
		}
		parent = e.Seq
		tr.log = append(tr.log, e)
		got = append(got, sketch(e))
	}
	if strings.Join(got, "; ") != want {
		tr.t.Fatalf("the graft added %q, want %q", strings.Join(got, "; "), want)
	}
}

func (tr *tree) add(e Entry) {
	e.Seq, e.Parent = len(tr.log)+1, len(tr.log)
	tr.log = append(tr.log, e)
}

func sketch(e Entry) string {
	switch e.Kind {
	case KindMessage:
		return e.Message.Text
	case KindCompaction:
		return fmt.Sprintf("%s cut %d replaces %d", e.Compaction.Summary, e.Compaction.Cut, e.Compaction.Replaces)
	case KindMask:
		text := "mask"
		for _, masked := range e.Mask.Masked {
			text += fmt.Sprint(" ", masked.Seq)
		}
		return strings.TrimSpace(text + " " + e.Mask.Ledger)
	case KindPin, KindUndo:
		return strings.TrimSpace(fmt.Sprint(e.Kind, " ", e.Target, " ", e.Note))
	}
	return string(e.Kind)
}

var switching = Graft{Fresh: []Entry{{Kind: KindBranch}}}

func TestAnEditKeepsWhatCoversTheMessagesBeforeIt(t *testing.T) {
	build := func() *tree {
		return newTree(t, asked("q1"), replied("a1"), asked("q2"), replied("a2"), asked("q3"), replied("a3"),
			compacting(Compaction{Summary: "written", Cut: 3}),
			compacting(Compaction{Summary: "edited", Cut: 3, Replaces: 7, Edited: true}),
			Entry{Kind: KindPin, Target: 2}, Entry{Kind: KindPin, Target: 6}, Entry{Kind: KindPin, Target: 6, Note: "note"},
			Entry{Kind: KindSettings})
	}
	edit := Graft{Fresh: []Entry{asked("new")}}
	build().graft(4, edit, "written cut 3 replaces 0; edited cut 3 replaces 13; pin 2; pin 0 note; settings; new")
	build().graft(2, edit,
		"branch; written cut 13 replaces 0; edited cut 13 replaces 14; pin 2; pin 0 note; settings; new")
	build().graft(0, edit, "pin 0 note; settings; new")
	edit.OtherClient = true
	build().graft(0, edit, "new")
}

func TestWhatWaitsForTheModelIsNotHiddenByAGraft(t *testing.T) {
	build := func() *tree {
		return newTree(t, asked("q"), replied("a1"), result("one.go"), replied("a2"), result("two.go"), replied("a3"),
			result("three.go"), replied("a4"),
			masking("Files touched: one.go three.go", 3, 5, 7), compacting(Compaction{Summary: "s", Cut: 6, Request: 1}))
	}
	build().graft(5, Graft{}, "mask 3")
	build().graft(7, Graft{}, "mask 3 5 Files touched: one.go three.go; s cut 6 replaces 0")
}

func TestMasksAndPinsFollowTheCopiesOfTheirMessages(t *testing.T) {
	tr := newTree(t, asked("q"), replied("a1"), result("r1"), replied("a2"), result("r2"), Entry{Kind: KindPin, Target: 4},
		replied("a3"), masking("", 3, 5), compacting(Compaction{Summary: "s", Cut: 4}))
	tr.graft(2, Graft{
		Fresh:  []Entry{result("other"), replied("a2"), result("r2"), replied("a3"), result("r3")},
		Copies: map[int]int{4: 1, 5: 2, 7: 3},
	}, "other; a2; r2; pin 11; a3; mask 12; r3")
}

func TestSwitchingBringsEachChangeOnce(t *testing.T) {
	tr := newTree(t, asked("q"), replied("a"), Entry{Kind: KindPin, Target: 1})
	tr.graft(1, Graft{Fresh: []Entry{replied("b")}}, "pin 1; b")
	tr.add(Entry{Kind: KindUndo, Target: 4})
	tr.add(Entry{Kind: KindPin, Note: "note"})
	tr.graft(3, switching, "undo 3; pin 0 note; branch")
	tr.graft(7, switching, "branch")
	tr.graft(10, switching, "branch")
}

func TestASummaryThatRepeatsAnEditedMessageIsNotCarried(t *testing.T) {
	build := func(summary string) *tree {
		return newTree(t, asked("I keep bees."), replied("Nice."), asked("My key is plum-44."), replied("Noted."),
			compacting(Compaction{Summary: summary, Cut: 3}))
	}
	edit := Graft{Fresh: []Entry{asked("My key is plum-45, not pear-44.")}}
	again := Graft{Fresh: []Entry{asked("Key: plum-44.")}} // whose next edit would not be held against the summary
	build("Bees; plum-44.").graft(2, again, "Key: plum-44.")
	build("Bees.").graft(2, edit, "branch; Bees. cut 6 replaces 0; My key is plum-45, not pear-44.")
	build("Bees; key PLUM-44.").graft(2, edit, "My key is plum-45, not pear-44.")
}
