package window

import "precis/internal/chat"

// MinSummary is the fewest tokens that a model is asked to summarise in. With less room, code writes the summary.
const MinSummary = 32

// How a compaction divides the space under the limit. Each bound leaves most of it for the work to come.
const (
	summaryDivisor = 5 // a summary takes at most a fifth of the space
	extraDivisor   = 4 // the ledger and the standing instructions each take at most a quarter of what is then spare
	ledgerDivisor  = 8 // and the ledger at most an eighth of what the cut removes
)

// What makes an earlier request the brief.
const (
	minBrief     = 100 // tokens; a shorter task survives in a summary
	briefTimes   = 4   // the latest request is at most a quarter of its size, so it can only be steering
	briefCrowded = 75  // percent of the space; if brief, request and tail take more, the brief gives way to the summary
)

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
func (p *planner) bestCut() (plan Plan, possible bool) {
	if len(p.Items) == 0 {
		return Plan{}, false
	}
	index := p.tailStart()
	plan = p.cutAt(index)
	tooTimid := index == 0 && p.mustShrink()
	if plan.After <= p.limit && !tooTimid {
		return plan, p.removes(index)
	}
	index = p.stepStart(p.firstUnanswered) // the last step alone
	if p.cutAt(index).After > p.limit && p.latestRequest > index {
		index = p.latestRequest // the request alone
	}
	return p.cutAt(index), p.removes(index)
}

// tailStart returns the index of the first message of the longest tail within the policy's share of the
// conversation's messages, which do not include what an earlier compaction put before them.
// The tail always holds the last step, and what the model has not answered.
func (p *planner) tailStart() int {
	messages := min(p.used-p.counted(p.headSize()), p.limit) - p.fixed
	budget := share(messages, p.Policy.Tail)
	start := p.stepStart(p.firstUnanswered)
	tail := sum(p.Items[start:])
	for i := start - 1; i >= 0; i-- {
		tail += p.Items[i].Tokens
		if p.counted(tail) > budget {
			break
		}
		if p.startsStep(i) {
			start = i
		}
	}
	opensWithRequest := start > 0 && p.Items[start].Original.IsRequest()
	if p.Shifts() && opensWithRequest && p.briefBefore(start) != nil {
		return p.stepStart(start - 1) // the request would be joined to the brief, which is no deletion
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
	if p.Compaction != nil {
		return true // the last summary
	}
	if p.latestRequest == 0 {
		return index > 1 // the request stays
	}
	return index > 0
}

// briefBefore returns the request before index that set an agent's task, if the latest one is so much shorter that it
// can only steer that task. It returns nil if there is none within the policy's share.
func (p *planner) briefBefore(index int) *Item {
	requests := []*Item{p.Brief, p.Request}
	for i := range index {
		startedWork := len(p.Items[i+1].Original.Calls) > 0
		if startedWork && p.Items[i].Original.IsRequest() {
			requests = append(requests, &p.Items[i])
		}
	}
	least := max(minBrief, briefTimes*p.latest().tokens())
	most := share(p.space(), p.Policy.Brief)
	var largest *Item
	for _, request := range requests {
		size := request.tokens()
		if size >= max(least, largest.tokens()) && size.Unscaled() <= most {
			largest = request
		}
	}
	return largest
}

// opening is the requests that stay ahead of a tail. Either may be nil.
type opening struct{ brief, request *Item }

func (o opening) size() Estimate { return o.brief.tokens() + o.request.tokens() }

// openingAt chooses the opening for a tail that starts at index.
func (p *planner) openingAt(index int) opening {
	kept := opening{brief: p.briefBefore(index)}
	if p.latestRequest < index {
		kept.request = p.latest()
	}
	if p.counted(kept.size()+sum(p.Items[index:])) > share(p.space(), briefCrowded) {
		kept.brief = nil
	}
	return kept
}

// trails reports whether the summary can go after the tail, which makes the cut a pure deletion. That needs user and
// assistant still to alternate across the cut: a request before a reply, or nothing before a request.
func (p *planner) trails(kept opening, index int) bool {
	hasOpening := kept.brief != nil || kept.request != nil
	tailOpensWithReply := p.Items[index].Original.Role == chat.Assistant
	return p.Shifts() && hasOpening == tailOpensWithReply
}

// cutAt plans a compaction. The tail is read again in any case, so its old observations are masked in the same edit.
func (p *planner) cutAt(index int) Plan {
	kept := p.openingAt(index)
	cut := &Cut{
		Seq:      p.Items[index].Seq,
		Request:  kept.request.seq(),
		Brief:    kept.brief.seq(),
		Trailing: p.trails(kept, index),
	}
	masks := p.maskable.from(index)
	frame := p.estimate(summaryText(cut.Compaction())) + Estimate(p.Model.Template.PerMessage)
	head := p.counted(kept.size() + frame + p.pinnedBefore(index))
	tail := p.counted(sum(p.Items[index:]) - masks.freed())
	removed := p.counted(sum(p.Items[:index]))

	wanted := min(p.Policy.SummaryTokens, p.space()/summaryDivisor, p.space()-head-tail)
	least := min(MinSummary, p.space()-head) // even if the tail must then be clipped
	cut.SummaryTokens = max(wanted, least, 0)
	spare := max(p.space()-head-tail-cut.SummaryTokens, 0)

	plan := Plan{
		Cut:          cut,
		Mask:         masks.masked(),
		Written:      min(cut.SummaryTokens, p.likelySummary()),
		Ledger:       min(p.ledgerBudget(), spare/extraDivisor, removed/ledgerDivisor),
		Standing:     min(p.ofWindow(p.Policy.Standing), spare/extraDivisor),
		tokensMissed: p.maskable.missed(), // what is not masked lies before the cut
	}
	plan.After = p.fixed + head + tail + plan.Written + plan.Ledger + min(p.likelyStanding(), plan.Standing)
	plan.Reread = p.rereadAfterCut(&plan, kept)
	return plan
}

// rereadAfterCut returns how much of the prompt after a compaction the engine will not have cached.
func (p *planner) rereadAfterCut(plan *Plan, kept opening) int {
	if plan.Cut.Trailing {
		return plan.Written + plan.Ledger
	}
	first := kept.brief
	if first == nil {
		first = kept.request
	}
	conversation := plan.After - p.fixed
	if first != nil && p.opensWith(first) {
		return conversation - p.counted(first.Tokens)
	}
	return conversation
}

// opensWith reports whether item is what the prompt now has first, after its fixed part.
func (v *View) opensWith(item *Item) bool {
	switch {
	case v.Brief != nil:
		return item == v.Brief
	case v.Request != nil:
		return item == v.Request
	}
	return v.Compaction == nil && item == &v.Items[0]
}

// likelySummary returns the tokens that the model is likely to write: as many as the last time.
func (v *View) likelySummary() int {
	const charsPerToken = 4 // in English prose
	most := v.Policy.SummaryChars / charsPerToken
	if v.Compaction == nil || v.Compaction.Compaction.Digest != "" {
		return most
	}
	return max(v.Count(v.Compaction.Compaction.Summary), most/2) // one short summary is little to go by
}

// likelyStanding returns the tokens of standing instructions that are likely to be carried: as many as the last time.
func (v *View) likelyStanding() int {
	if v.Compaction == nil {
		return 0
	}
	return v.Count(v.Compaction.Compaction.Standing)
}

// Summarised returns how many of v's items a compaction at cut takes, and how many of them its summary request
// should hold: what the engine has read, so that the request extends the cached prompt. In a tool loop that ends
// before the last reply, which the tail keeps anyway, and where a model that cannot roll back has its checkpoint.
func (v *View) Summarised(cut Cut) (taken, read int) {
	taken, _ = v.index(cut.Seq)
	read = v.firstUnanswered
	if v.inToolLoop() && !cut.Trailing {
		read--
	}
	return taken, max(taken, read)
}

// inToolLoop reports whether the last reply both followed a tool's result and called another tool.
func (v *View) inToolLoop() bool {
	reply := v.firstUnanswered - 1
	return reply > 0 && v.Items[reply-1].Original.Role == chat.Tool && len(v.Items[reply].Original.Calls) > 0
}

// Taken returns the messages that a compaction at cut takes out of the view.
func (v *View) Taken(cut Cut) (items []Item) {
	for _, kept := range []*Item{v.Brief, v.Request} {
		if kept != nil && kept.Seq != cut.Request && kept.Seq != cut.Brief {
			items = append(items, *kept)
		}
	}
	end, _ := v.index(cut.Seq)
	for _, item := range v.Items[:end] {
		if item.Original.Role != chat.Note {
			items = append(items, item)
		}
	}
	return items
}

// Summary returns the summary in force, or "".
func (v *View) Summary() string {
	if v.Compaction == nil {
		return ""
	}
	return v.Compaction.Compaction.Summary
}
