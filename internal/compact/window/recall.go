package window

// What is recalled for a request is there for its reply. Left in view, it would bring the next compaction nearer by as
// much as thirty turns of talk. So it leaves once the reply has come, at the price of the engine reading the request
// and the reply again.

import (
	"precis/internal/chat"
	"precis/internal/compact/tuning"
)

// recallsLeave is false where the engine could not take its cache back to the request.
func (r *Rules) recallsLeave() bool { return !r.Model.Rollback.NeedsCheckpoint() }

// withoutAnsweredRecalls drops the recalls that have been answered, and returns the number of the last of them, or 0.
func withoutAnsweredRecalls(spoken []*chat.Entry) (kept []*chat.Entry, last int) {
	kept = spoken[:0]
	var before *chat.Entry
	for i, e := range spoken {
		if before != nil && i+1 < len(spoken) && RecallLeaves(before, e, spoken[i+1]) {
			last = e.Seq
		} else {
			kept = append(kept, e)
		}
		if e.Kind != chat.KindOffer { // it stands between a request and its recall, and stays
			before = e
		}
	}
	return kept, last
}

// RecallLeaves reports whether a recall leaves the view, given the entries before and after it: a request, and the last
// reply of its turn.
func RecallLeaves(request, recall, reply *chat.Entry) bool {
	if recall.Kind != chat.KindRecall || !request.IsRequest() || !reply.IsReply() || len(reply.Message.Calls) > 0 {
		return false
	}
	recalled, asked := 0, len(request.Message.Text)
	for _, p := range recall.Passages {
		recalled += len(p.Text)
		if p.Seq == request.Seq { // it holds a document, of which the view has little
			asked = 0
		}
	}
	if recall.Remembers() && recalled <= tuning.SmallMemory {
		return false
	}
	return asked+len(reply.Message.Text) <= tuning.RecallTurnRatio*recalled
}

// requestAndReply is the items that are left of such a turn.
const requestAndReply = 2

// RecallLeft reports whether a recall has left with the model's last reply, so that the cached prompt is out of date.
func (v *View) RecallLeft() bool {
	return v.FirstUnanswered >= requestAndReply && v.Items[v.FirstUnanswered-requestAndReply].Seq < v.lastDroppedRecall
}

// pendingRecall returns the tokens of a recall that waits for its reply, and is likely to leave with it.
func (v *View) pendingRecall() int {
	last := len(v.Items) - 1
	if last < 1 || !v.recallsLeave() || !isNoteOf(v.Items[last].Original, chat.KindRecall) {
		return 0
	}
	request := last - 1
	if request > 0 && v.Items[request].IsOffer() {
		request--
	}
	if request != v.LatestRequest {
		return 0
	}
	return v.Items[last].Tokens.Unscaled()
}
