package usage_test

import (
	"fmt"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/usage"
	"precis/internal/lab"
)

func stepOf(prompt int) chat.Entry {
	return chat.Said(chat.Message{Role: chat.Assistant, Text: "Yes.", Usage: &chat.Usage{Prompt: prompt}})
}

// spared lists, for each step, the tokens that its prompt was shorter than the history.
func spared(a usage.Account) string {
	var all []int
	for _, step := range a.Steps {
		all = append(all, step.Whole-step.Context)
	}
	return fmt.Sprint(all)
}

func TestAnAccountClaimsOnlyWhatWasOutOfViewAtEachStep(t *testing.T) {
	mask := &chat.Mask{Masked: []chat.Masked{{Seq: 1, Tokens: 1000, Left: 10}}, Before: 500, After: 310}
	summary := &chat.Compaction{Cut: 3, Before: 900, After: 600, Usage: &chat.Usage{Prompt: 7}}
	path := chat.Extend(nil,
		chat.Said(chat.Message{Role: chat.Tool, Text: "A long result."}),
		chat.Entry{Kind: chat.KindClip, Clips: []chat.Clip{{Seq: 1, Missing: 800}}}, stepOf(100),
		chat.Entry{Kind: chat.KindMask, Mask: mask}, stepOf(100),
		chat.Entry{Kind: chat.KindSettings, Settings: []byte(`{"audit":true}`)}, stepOf(100),
		chat.Entry{Kind: chat.KindSettings, Settings: []byte(`{"audit":false}`)},
		chat.Entry{Kind: chat.KindRestore, Target: 1}, stepOf(100),
		chat.Entry{Kind: chat.KindCompaction, Compaction: summary}, stepOf(100),
		chat.Entry{Kind: chat.KindUndo, Target: 11}, stepOf(100),
		chat.Entry{Kind: chat.KindPin, Target: 1}, stepOf(100))
	account := usage.AccountOf(path, 4096)
	lab.Equal(t, "spared", spared(account), "[800 990 800 800 1100 800 0]")
	lab.Equal(t, "read, with the summary that was undone", account.Total().Computed, 707)
}

func TestAnAccountHasEachRequestOfEveryBranchOnce(t *testing.T) {
	request := chat.Said(chat.Message{Role: chat.User, Text: "Go on."})
	summary := &chat.Compaction{Cut: 3, Before: 900, After: 600, Usage: &chat.Usage{Prompt: 7}}
	compaction := chat.Entry{Kind: chat.KindCompaction, Compaction: summary}
	log := chat.Extend(nil, request, stepOf(1), request, compaction, stepOf(10),
		request, stepOf(100), // an edit of #1
		compaction, stepOf(10), request, stepOf(1000)) // #4 and #5 again, after #3
	log[5].Parent = 0
	log[7].Parent, log[7].Origin, log[8].Origin = 3, 4, 5

	path := chat.Path(log, len(log))
	account := usage.AccountOf(path, 4096).WithBranches(log, path)
	lab.Equal(t, "spared", spared(account), "[0 300 0 300]")
	lab.Equal(t, "read", account.Total().Computed, 1118)
	lab.Equal(t, "billed", account.Billed.Prompt, 1118)
}
