package window

import "precis/internal/chat"

// MinSummary is the fewest tokens that a model is asked to summarise in. With less room, code writes the summary.
const MinSummary = 32

// Cut is a planned compaction.
type Cut struct {
	Seq           int  `json:"seq"`                // the first message of the tail
	Request       int  `json:"request,omitempty"`  // the user's request, if it lies before the cut
	Brief         int  `json:"brief,omitempty"`    // an earlier request to keep ahead of it
	Trailing      bool `json:"trailing,omitempty"` // the summary goes after the tail
	SummaryTokens int  `json:"summary_tokens"`     // the most that the summary may take
}

// Compaction returns the compaction that c plans, still without its summary and ledger.
func (c Cut) Compaction() *chat.Compaction {
	return &chat.Compaction{Cut: c.Seq, Request: c.Request, Brief: c.Brief, Trailing: c.Trailing}
}

// bestCut returns the compaction that keeps the policy's tail, or as much of it as fits.
// It reports false if nothing lies before the cut.
func (p *planner) bestCut() (Plan, bool) {
	if len(p.Items) == 0 {
		return Plan{}, false
	}
	index := p.tailStart()
	if plan := p.cutAt(index); plan.After <= p.limit && (index > 0 || !p.forced()) {
		return plan, p.removes(index)
	}
	index = p.stepStart(p.unread)
	if p.cutAt(index).After > p.limit && p.request > index {
		index = p.request
	}
	return p.cutAt(index), p.removes(index)
}

// tailStart returns the index of the first message of the longest tail within the policy's share of the
// conversation's messages, which do not include what an earlier compaction put before them.
// The tail always holds the last step, and what the model has not answered.
func (p *planner) tailStart() int {
	budget := share(min(p.load.Used-p.scaled(p.head()), p.limit)-p.fixed, p.Policy.Tail)
	start := p.stepStart(p.unread)
	tail := sum(p.Items[start:])
	for i := start - 1; i >= 0; i-- {
		if tail += p.Items[i].Tokens; p.scaled(tail) > budget {
			break
		}
		if p.startsStep(i) {
			start = i
		}
	}
	if p.Shifts() && start > 0 && p.Items[start].Original.IsRequest() && p.brief(start) != nil {
		return p.stepStart(start - 1) // a request would be joined to the brief, which is no deletion
	}
	return start
}

func (v *View) startsStep(i int) bool {
	role := v.Items[i].Original.Role
	return role != chat.Tool && role != chat.Note
}

// stepStart returns the last index up to i at which a cut parts no call from its results.
func (v *View) stepStart(i int) int {
	i = min(i, len(v.Items)-1)
	for i > 0 && !v.startsStep(i) {
		i--
	}
	return i
}

// removes reports whether a cut at index takes anything out of the view.
func (p *planner) removes(index int) bool {
	return index > 1 || index == 1 && p.request != 0 || p.Compaction != nil
}

// latest returns the user's latest request, or nil.
func (v *View) latest() *Item {
	if v.request >= 0 {
		return &v.Items[v.request]
	}
	return v.Request
}

// brief returns the request before index that set an agent's task, if the latest one is so much shorter that it
// can only steer that task. It returns nil if there is none within the policy's share.
func (p *planner) brief(index int) *Item {
	const least, times = 100, 4
	var found *Item
	consider := func(item *Item) {
		if item.tokens() >= max(least, times*p.latest().tokens(), found.tokens()) && item.Tokens <= share(p.limit-p.fixed, p.Policy.Brief) {
			found = item
		}
	}
	consider(p.Brief)
	consider(p.Request)
	for i := range p.Items[:index] {
		if p.Items[i].Original.IsRequest() && len(p.Items[i+1].Original.Calls) > 0 {
			consider(&p.Items[i])
		}
	}
	return found
}

// opening chooses the requests that stay ahead of a tail that starts at index, and where the summary goes.
func (p *planner) opening(index int) (brief, request *Item, trailing bool) {
	if p.request < index {
		request = p.latest()
	}
	if brief = p.brief(index); p.scaled(brief.tokens()+request.tokens()+sum(p.Items[index:])) > (p.limit-p.fixed)*3/4 {
		brief = nil
	}
	opened := brief != nil || request != nil
	return brief, request, p.Shifts() && opened == (p.Items[index].Original.Role == chat.Assistant)
}

// cutAt plans a compaction. The tail is read again in any case, so its old observations are masked in the same edit.
func (p *planner) cutAt(index int) Plan {
	brief, request, trailing := p.opening(index)
	cut := &Cut{Seq: p.Items[index].Seq, Request: request.seq(), Brief: brief.seq(), Trailing: trailing}
	masks := p.old.from(index)
	head := p.scaled(brief.tokens() + request.tokens() + p.Count(summaryText(cut.Compaction())) + p.Model.Template.PerMessage + p.pinnedBefore(index))
	kept, room := head+p.scaled(sum(p.Items[index:])-masks.freed()), p.limit-p.fixed
	cut.SummaryTokens = max(min(p.Policy.SummaryTokens, room/5, room-kept), min(MinSummary, room-head), 0)

	plan := Plan{Cut: cut, Mask: masks.masked(), Written: min(cut.SummaryTokens, p.likelySummary())}
	plan.Ledger = max(min(p.ledger(), (room-kept-cut.SummaryTokens)/4, p.scaled(sum(p.Items[:index]))/8), 0)
	plan.Standing = max(min(share(p.Model.Window, p.Policy.Standing), (room-kept-cut.SummaryTokens)/4), 0)
	plan.After = p.fixed + kept + plan.Written + plan.Ledger
	if p.Compaction != nil {
		plan.After += min(p.Count(p.Compaction.Compaction.Standing), plan.Standing)
	}
	plan.lost = p.old.fresh() // what is not masked lies before the cut
	switch {
	case trailing:
		plan.Reread = plan.Written + plan.Ledger
	case cut.Brief == p.first():
		plan.Reread = plan.After - p.fixed - p.scaled(brief.Tokens)
	case brief == nil && cut.Request == p.first():
		plan.Reread = plan.After - p.fixed - p.scaled(request.tokens())
	default:
		plan.Reread = plan.After - p.fixed
	}
	return plan
}

// first returns the number of the message with which the prompt opens, or -1 if it opens with a summary.
func (v *View) first() int {
	switch {
	case v.Brief != nil:
		return v.Brief.Seq
	case v.Request != nil:
		return v.Request.Seq
	case v.Compaction != nil:
		return -1
	}
	return v.Items[0].Seq
}

// likelySummary returns the tokens that the model is likely to write: as many as the last time.
func (v *View) likelySummary() int {
	const charsPerToken = 4
	most := v.Policy.SummaryChars / charsPerToken
	if c := v.Compaction; c != nil && c.Compaction.Digest == "" {
		return max(v.Count(c.Compaction.Summary), most/2)
	}
	return most
}

// Summarised returns how many of v's items a compaction at cut takes, and how many of them its summary request
// should hold: what the engine has read, so that the request extends the cached prompt. In a tool loop that ends
// before the last reply, which the tail keeps anyway, and where a model that cannot roll back has its checkpoint.
func (v *View) Summarised(cut Cut) (taken, read int) {
	taken, _ = v.index(cut.Seq)
	if read = v.unread; read > 1 && v.Items[read-2].Original.Role == chat.Tool && len(v.Items[read-1].Original.Calls) > 0 && !cut.Trailing {
		read--
	}
	return taken, max(taken, read)
}
