package proxy

import (
	"context"
	"slices"

	"precis/internal/chat"
	"precis/internal/live"
)

// requestLog is the turn.Log of a proxied request: the branch that gets its masks, compactions and lookups.
type requestLog struct {
	*live.Branch
	history *history
}

// Append implements turn.Log.
//
// It marks each reply as a lookup, since the one for the client is stored only when the work on the request is over.
// Before a summary it stores the system prompt that the model saw while writing it, so that a later request can tell
// whether the summary has words that its own system prompt has lost.
func (l requestLog) Append(ctx context.Context, entries ...chat.Entry) error {
	entries = slices.Clone(entries)
	hasSummary := false
	for i := range entries {
		switch e := &entries[i]; {
		case e.IsReply():
			reply := *e.Message
			reply.Generated = true
			e.Message, e.Lookup = &reply, true
		case e.Compaction != nil && e.Compaction.Journal == nil && e.Compaction.Digest == "":
			hasSummary = true
		}
	}
	if hasSummary && chat.LastSetup(l.Path()).Setup.System != l.history.setup.System {
		entries = slices.Insert(entries, 0, l.history.setupEntry(false))
	}
	return l.Branch.Append(ctx, entries...)
}

// maxWithdrawnSummaries is how many summaries in a row a client's edits may invalidate before no more are asked for.
// A person who tidies up a chat does so once or twice.
const maxWithdrawnSummaries = 3

// whyNoSummary returns the reason why the model should not be asked for a summary on branch, or "". A client that keeps
// changing the old messages would otherwise wait each time for all of them to be read again.
func whyNoSummary(branch *live.Branch) string {
	log := branch.Log()
	var withdrawn []int // the entries withdrawn between this one and the next summary
	summaries := 0
	for seq := branch.Leaf; seq > 0 && summaries < maxWithdrawnSummaries; seq = log[seq-1].Parent {
		switch e := &log[seq-1]; {
		case e.Withdrawal != nil:
			withdrawn = append(withdrawn, e.Withdrawal.Entries...)
		case e.Compaction == nil || e.Compaction.Journal != nil:
		case slices.Contains(withdrawn, seq):
			summaries++
			withdrawn = nil
		default:
			return ""
		}
	}
	if summaries < maxWithdrawnSummaries {
		return ""
	}
	return "the client keeps changing or dropping old messages, so no summary lasts; " +
		"if it only lacks room, use --dropped-history keep"
}

// justLostCompaction reports whether a branch ends with the withdrawal of a compaction.
func justLostCompaction(branch *live.Branch) bool {
	log := branch.Log()
	last := log[branch.Leaf-1].Withdrawal
	isCompaction := func(seq int) bool { return seq > 0 && log[seq-1].Compaction != nil }
	return last != nil && slices.ContainsFunc(last.Entries, isCompaction)
}
