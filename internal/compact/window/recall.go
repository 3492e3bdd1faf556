package window

// What is recalled for a request is there for its reply. Left in view, it would bring the next compaction nearer by as
// much as thirty turns of talk. So it leaves once the reply has come, at the price of the engine reading the request
// and the reply again. The same goes for tools that were offered for it, if the reply calls none.

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/tuning"
)

// recallsLeave is false where the engine could not take its cache back to the request.
func (r *Rules) recallsLeave() bool { return !r.Model.Rollback.NeedsCheckpoint() }

// withoutAnsweredRecalls drops the recalls and offers that have been answered, and returns the number of the last of
// them, or 0.
func withoutAnsweredRecalls(spoken []*chat.Entry) (kept []*chat.Entry, last int) {
	kept = spoken[:0]
	for _, e := range spoken {
		first := len(kept)
		for e.IsReply() && first > 0 && mayLeave(kept[first-1]) {
			first--
		}
		if first > 0 && first < len(kept) && RecallLeaves(kept[first-1], e, kept[first:]...) {
			last = kept[len(kept)-1].Seq
			kept = kept[:first]
		}
		kept = append(kept, e)
	}
	return kept, last
}

func mayLeave(e *chat.Entry) bool { return e.Kind == chat.KindRecall || e.Kind == chat.KindOffer }

// RecallLeaves reports whether recalls and offers leave the view, given the entries before and after them: a request,
// and the last reply of its turn.
func RecallLeaves(request, reply *chat.Entry, between ...*chat.Entry) bool {
	if !request.IsRequest() || !reply.IsReply() || len(reply.Message.Calls) > 0 {
		return false
	}
	recalled, asked := 0, len(request.Message.Text)
	for _, e := range between {
		// A model that asks back will call the tool once it has its answer, which may have no word of the tool's.
		asksBack := e.Offer != nil && strings.HasSuffix(strings.TrimSpace(reply.Message.Text), "?")
		if !mayLeave(e) || asksBack {
			return false
		}
		recalled += bytesBroughtIn(e)
		if slices.ContainsFunc(e.Passages, func(p chat.Passage) bool { return p.Seq == request.Seq }) {
			asked = 0 // it holds a document, of which the view has little
		}
	}
	return asked+len(reply.Message.Text) <= tuning.RecallTurnRatio*recalled
}

func bytesBroughtIn(e *chat.Entry) (size int) {
	for _, p := range e.Passages {
		size += len(p.Text)
	}
	if e.Offer != nil {
		for _, tool := range e.Offer.Tools {
			size += len(tool.Text)
		}
	}
	return size
}

// requestAndReply is the items that are left of such a turn.
const requestAndReply = 2

// RecallLeft reports whether a recall has left with the model's last reply, so that the cached prompt is out of date.
func (v *View) RecallLeft() bool {
	return v.FirstUnanswered >= requestAndReply && v.Items[v.FirstUnanswered-requestAndReply].Seq < v.lastDroppedRecall
}

// pendingRecall returns the tokens of the recalls and offers that wait for their reply, and are likely to leave with it.
func (v *View) pendingRecall() int {
	if v.LatestRequest == Nowhere || !v.recallsLeave() {
		return 0
	}
	after := v.Items[v.LatestRequest+1:]
	stays := func(item Item) bool { return !item.IsOffer() && !isNoteOf(item.Original, chat.KindRecall) }
	if slices.ContainsFunc(after, stays) {
		return 0
	}
	return Sum(after).Unscaled()
}
