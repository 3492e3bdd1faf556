package window

import "precis/internal/chat"

// MinSummary is the fewest tokens that a model is asked to summarise in. With less room, code writes the summary.
const MinSummary = 32

// Cut is a planned compaction.
type Cut struct {
	Seq           int `json:"seq"`               // the first message of the tail
	Request       int `json:"request,omitempty"` // the user's request, if it lies before the cut
	SummaryTokens int `json:"summary_tokens"`    // the most that the summary may take
}

// cutOption is a possible compaction with its effect.
type cutOption struct {
	Cut
	after   int // tokens in the prompt afterwards
	reread  int // tokens that the engine must read again
	written int // tokens that the model is likely to write
}

// bestCut returns the compaction that keeps the policy's tail, or as much of it as fits.
// It reports false if nothing lies before the cut.
func (p *planner) bestCut() (cutOption, bool) {
	if len(p.Items) == 0 {
		return cutOption{}, false
	}
	index := p.tailStart()
	if option := p.cutAt(index); option.after <= p.limit && (index > 0 || !p.forced()) {
		return option, p.removes(index)
	}
	index = p.stepStart(p.unread)
	if p.cutAt(index).after > p.limit && p.request > index {
		index = p.request
	}
	return p.cutAt(index), p.removes(index)
}

// tailStart returns the index of the first message of the longest tail within the policy's share.
// The tail always holds the last step, and what the model has not answered.
func (p *planner) tailStart() int {
	budget := share(min(p.load.Used, p.limit)-p.fixed, p.Policy.Tail)
	start := p.stepStart(p.unread)
	tail := sum(p.Items[start:])
	for i := start - 1; i >= 0; i-- {
		if tail += p.Items[i].Tokens; p.scaled(tail) > budget {
			break
		}
		if p.Items[i].Original.Role != chat.Tool {
			start = i
		}
	}
	return start
}

// stepStart returns the last index up to i at which a cut parts no call from its results.
func (v *View) stepStart(i int) int {
	i = min(i, len(v.Items)-1)
	for i > 0 && v.Items[i].Original.Role == chat.Tool {
		i--
	}
	return i
}

// removes reports whether a cut at index takes anything out of the view.
func (p *planner) removes(index int) bool {
	return index > 1 || index == 1 && p.request != 0 || p.Compaction != nil
}

func (p *planner) cutAt(index int) cutOption {
	option := cutOption{Cut: Cut{Seq: p.Items[index].Seq}}
	tail := sum(p.Items[index:])
	request, cached := 0, 0
	switch {
	case p.request >= index:
	case p.request >= 0:
		option.Request, request = p.Items[p.request].Seq, p.Items[p.request].Tokens
		if p.request == 0 && p.Compaction == nil {
			cached = request
		}
	case p.Request != nil:
		option.Request, request, cached = p.Request.Seq, p.Request.Tokens, p.Request.Tokens
	}
	frame := p.Count(summaryText(&chat.Compaction{Request: option.Request})) + p.Model.Template.PerMessage
	kept := p.scaled(request + frame + tail)
	room := p.limit - p.fixed
	option.SummaryTokens = max(min(p.Policy.SummaryTokens, room/5, room-kept), min(MinSummary, room-p.scaled(request+frame)), 0)
	const charsPerToken = 4
	option.written = min(option.SummaryTokens, p.Policy.SummaryChars/charsPerToken)
	option.after = p.fixed + kept + option.written
	option.reread = option.after - p.fixed - p.scaled(cached)
	return option
}

// Summarised returns how many of v's items a compaction at cut takes, and how many of them its summary request
// should hold: all that the engine has read, so that the request extends the cached prompt.
func (v *View) Summarised(cut Cut) (taken, read int) {
	taken, _ = v.index(cut.Seq)
	return taken, max(taken, v.unread)
}
