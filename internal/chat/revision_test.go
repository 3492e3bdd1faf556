package chat

import (
	"strings"
	"testing"
)

// revise gives messages other texts, of which "" deletes, and wants the path then to read as given.
func (tr *tree) revise(system string, texts map[int]string, want string) {
	tr.t.Helper()
	path := Path(tr.log, len(tr.log))
	var wanted []Entry
	for _, e := range path {
		text, changes := texts[e.Seq]
		if changes {
			e.Message = &Message{Role: e.Message.Role, Text: text}
		}
		if !changes || text != "" {
			wanted = append(wanted, e)
		}
	}
	for _, e := range (Revision{Wanted: wanted, System: system}).Entries(path) {
		tr.add(e)
		if err := tr.log[len(tr.log)-1].Check(len(tr.log)); err != nil {
			tr.t.Fatal(err)
		}
	}
	var got []string
	for _, e := range Path(tr.log, len(tr.log)) {
		if !e.takesBack() {
			got = append(got, sketch(e))
		}
	}
	if strings.Join(got, "; ") != want {
		tr.t.Fatalf("the path is %q, want %q", strings.Join(got, "; "), want)
	}
}

func TestWhatWasMadeFromAMessageGoesWithIt(t *testing.T) {
	build := func() *tree {
		return newTree(t, asked("task"), replied("a1"), result("one.go"), replied("a2"), result("two.go"), replied("a3"),
			masking("two.go", 3, 5),
			compacting(Compaction{Summary: "early", Cut: 2}),
			compacting(Compaction{Summary: "late", Cut: 4}),
			Entry{Kind: KindRecall, Passages: []Passage{{Seq: 3, Text: "one.go"}}},
			Entry{Kind: KindPin, Target: 3, Note: "one"},
			Entry{Kind: KindPin, Target: 5})
	}
	const early, late = "early cut 2 replaces 0; ", "late cut 4 replaces 0; "
	build().revise("", nil, "task; a1; one.go; a2; two.go; a3; mask 3 5 two.go; "+early+late+"recall; pin 3 one; pin 5")
	build().revise("", map[int]string{3: "[cut]"}, "task; a1; [cut]; a2; two.go; a3; mask 5 two.go; "+early+"pin 5")
	build().revise("", map[int]string{4: "", 5: ""}, "task; a1; one.go; a3; mask 3; "+early+late+"recall; pin 3 one")
}

func TestTheBranchBeforeARevisionIsUntouched(t *testing.T) {
	tr := newTree(t, asked("first"), replied("a1"), asked("second"), replied("a2"))
	tr.revise("", map[int]string{1: "other"}, "other; a1; second; a2")
	tr.revise("", map[int]string{1: "", 2: ""}, "second; a2")
	for leaf, want := range map[int]string{4: "first", 5: "other"} {
		if got := Path(tr.log, leaf)[0].Message.Text; got != want {
			t.Errorf("up to %d the first message is %q, want %q", leaf, got, want)
		}
	}
	for _, e := range Path(tr.log, len(tr.log)) {
		if e.Kind == KindRevision && e.Message != nil {
			t.Error("a revision on the path still has the text of a withdrawn message")
		}
	}
}

func TestASummaryGoesIfItRepeatsWhatItOnlySaw(t *testing.T) {
	const system = "Be brief.\nThe user lives in Lerwick.\n"
	build := func(summary string) *tree {
		return newTree(t, Entry{Kind: KindSetup, Setup: &Setup{System: system}},
			asked("bees"), replied("a1"), asked("我有糖尿病"), replied("a2"), compacting(Compaction{Summary: summary, Cut: 4}))
	}
	edit := map[int]string{4: "我很好"}
	build("Bees.").revise("Be brief.\n", edit, "setup; bees; a1; 我很好; a2; Bees. cut 4 replaces 0")
	build("用户患糖尿病。").revise(system, edit, "setup; bees; a1; 我很好; a2")
	build("Bees in Lerwick.").revise("Be brief.\n", nil, "setup; bees; a1; 我有糖尿病; a2")
}

func TestASecretThatWasSaidTwiceGoesFromASummaryToo(t *testing.T) {
	tr := newTree(t, asked("bees"), replied("a1"), asked("hunter2"), replied("a2"),
		compacting(Compaction{Summary: "Bees; hunter2.", Cut: 3}), asked("hunter2 again"), replied("a3"))
	tr.revise("", map[int]string{3: "[cut]"}, "bees; a1; [cut]; a2; hunter2 again; a3")
}

func TestASummaryGoesForAStatementWhoseWordsAreEachStillThere(t *testing.T) {
	for summary, said := range map[string][2]string{
		"The cook is ill.": {"The cook is ill.", ""},
		"It is -$300.":     {"I have -$300.", "I have $300."},
	} {
		tr := newTree(t, asked("Is the cook in? The cat is ill. It is $300."), replied("a1"), asked(said[0]), replied("a2"),
			compacting(Compaction{Summary: summary, Cut: 3}))
		left := strings.TrimPrefix(said[1]+"; a2", "; ")
		tr.revise("", map[int]string{3: said[1]}, "Is the cook in? The cat is ill. It is $300.; a1; "+left)
	}
}
