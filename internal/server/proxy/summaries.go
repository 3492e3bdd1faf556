package proxy

import (
	"context"
	"slices"

	"precis/internal/chat"
	"precis/internal/live"
)

// A summary holds only while the client sends all that it was made from.

// runLog is the branch that a request's edits go to.
type runLog struct {
	*live.Branch
	history *history
}

// Append stores, before a summary, the system prompt that the model saw as it wrote that. A later request can then
// tell whether the summary has words that its own system prompt has lost.
//
// It marks each reply as a lookup, since the one for the client is stored only when the work on the request is over.
func (l runLog) Append(ctx context.Context, entries ...chat.Entry) error {
	entries = slices.Clone(entries)
	for i := range entries {
		if e := &entries[i]; e.IsReply() {
			reply := *e.Message
			reply.Generated = true
			e.Message, e.Lookup = &reply, true
		}
	}
	summarises := func(e chat.Entry) bool {
		return e.Compaction != nil && e.Compaction.Journal == nil && e.Compaction.Digest == ""
	}
	if slices.ContainsFunc(entries, summarises) && chat.LastSetup(l.Path()).Setup.System != l.history.setup.System {
		entries = append([]chat.Entry{l.history.setupEntry(false)}, entries...)
	}
	return l.Branch.Append(ctx, entries...)
}

// voidsForDigest is how many summaries in a row a client must void before no more are asked for. A person who tidies up
// a chat does so once or twice.
const voidsForDigest = 3

// whyNoSummary returns the reason why the model should not be asked for a summary on branch, or "". A client that keeps
// changing the old messages would otherwise wait each time for all of them to be read again.
func whyNoSummary(branch *live.Branch) string {
	log := branch.Log()
	var withdrawn []int // since the summary that comes next on the way back
	voids := 0
	for seq := branch.Leaf; seq > 0 && voids < voidsForDigest; seq = log[seq-1].Parent {
		switch e := &log[seq-1]; {
		case e.Withdrawal != nil:
			withdrawn = append(withdrawn, e.Withdrawal.Entries...)
		case e.Compaction == nil || e.Compaction.Journal != nil:
		case slices.Contains(withdrawn, seq):
			voids++
			withdrawn = nil
		default:
			return ""
		}
	}
	if voids < voidsForDigest {
		return ""
	}
	return "the client keeps changing or dropping old messages, so no summary lasts; " +
		"if it only lacks room, use --dropped-history keep"
}

// justVoided reports whether a branch ends with the withdrawal of a compaction.
func justVoided(branch *live.Branch) bool {
	log := branch.Log()
	last := log[branch.Leaf-1].Withdrawal
	isCompaction := func(seq int) bool { return seq > 0 && log[seq-1].Compaction != nil }
	return last != nil && slices.ContainsFunc(last.Entries, isCompaction)
}
