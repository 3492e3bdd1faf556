package ledger

import (
	"slices"
	"strings"
	"unicode"

	"precis/internal/chat"
)

// splitHeading opens the last line of those stored ledgers that split numbers at their commas and spaces, so that
// "2,490" became "2" and "490". The log never changes, so they are repaired as they are read.
const splitHeading = "Names and figures: "

// Repair returns a stored ledger without the pieces of numbers: the figures that no message of path has whole.
func Repair(ledger string, path []chat.Entry) string {
	before, list, isSplit := strings.Cut("\n"+ledger, "\n"+splitHeading)
	if !isSplit {
		return ledger
	}
	isPiece := func(fact string) bool { return strings.ContainsFunc(fact, unicode.IsDigit) && !said(path, fact) }
	facts := strings.Fields(list)
	whole := slices.DeleteFunc(slices.Clone(facts), isPiece)
	if len(whole) == len(facts) {
		return ledger // its bytes are in the engine's cache
	}
	return strings.TrimSpace(before + "\n" + line(namesHeading, figureGap, whole))
}

func said(path []chat.Entry, fact string) bool {
	for e := range chat.NewestMessages(path) {
		if find(e.Message.Text, fact) >= 0 || find(Arguments(e.Message), fact) >= 0 {
			return true
		}
	}
	return false
}

// RepairFrom returns path with its ledgers repaired, from the entry numbered from, and reports whether any needed it.
// It leaves path untouched.
func RepairFrom(path []chat.Entry, from int) (repaired []chat.Entry, changed bool) {
	repaired = slices.Clone(path)
	for i := len(path) - 1; i >= 0 && path[i].Seq >= from; i-- {
		e := &repaired[i]
		if e.Mask != nil {
			mask := *e.Mask
			mask.Ledger = Repair(mask.Ledger, path[:i])
			changed = changed || mask.Ledger != e.Mask.Ledger
			e.Mask = &mask
		}
		if e.Compaction != nil {
			compaction := *e.Compaction
			compaction.Ledger = Repair(compaction.Ledger, path[:i])
			changed = changed || compaction.Ledger != e.Compaction.Ledger
			e.Compaction = &compaction
		}
	}
	return repaired, changed
}
