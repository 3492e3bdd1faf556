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
func (l runLog) Append(ctx context.Context, entries ...chat.Entry) error {
	summarises := func(e chat.Entry) bool {
		return e.Compaction != nil && e.Compaction.Journal == nil && e.Compaction.Digest == ""
	}
	if slices.ContainsFunc(entries, summarises) && chat.LastSetup(l.Path()).Setup.System != l.history.setup.System {
		entries = append([]chat.Entry{l.history.setupEntry(false)}, entries...)
	}
	return l.Branch.Append(ctx, entries...)
}

// voidsForDigest is how many requests in a row must each void a compaction before no more summaries are asked for.
// A person who tidies up a chat does so once or twice.
const voidsForDigest = 3

// whyNoSummary returns the reason why the model should not be asked for a summary on branch, or "". A client that
// changes the old messages at every request would otherwise wait each time for all of them to be read again.
func whyNoSummary(branch *live.Branch) string {
	if voidsInARow(branch) < voidsForDigest {
		return ""
	}
	return "the client changes or drops old messages at every request, so no summary would last; " +
		"if it only lacks room, use --dropped-history keep"
}

// voidsInARow counts the newest requests on a branch that each withdrew a compaction, up to voidsForDigest.
func voidsInARow(branch *live.Branch) (requests int) {
	log := branch.Log()
	isCompaction := func(seq int) bool { return seq > 0 && log[seq-1].Compaction != nil }
	voided, inRequest := false, false
	for seq := branch.Leaf; seq > 0 && requests < voidsForDigest; seq = log[seq-1].Parent {
		switch e := &log[seq-1]; {
		case e.Withdrawal != nil:
			voided = voided || slices.ContainsFunc(e.Withdrawal.Entries, isCompaction)
		case e.Kind != chat.KindMessage:
		case !e.IsReply() && e.Chain != "":
			inRequest = true
		case inRequest && voided: // this is the reply before that request
			requests++
			voided, inRequest = false, false
		case inRequest:
			return requests
		}
	}
	return requests
}
