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

// Cut is a planned compaction.
type Cut struct {
	Seq           int   `json:"seq"`                // the first message of the tail
	Request       int   `json:"request,omitempty"`  // the user's request, if it lies before the cut
	Brief         int   `json:"brief,omitempty"`    // an earlier request to keep ahead of it
	Opening       []int `json:"opening,omitempty"`  // the messages that stay at the start
	Trailing      bool  `json:"trailing,omitempty"` // the summary goes after the tail
	SummaryTokens int   `json:"summary_tokens"`     // the most that the summary may take
	// Journal makes it a fold, for which no model is asked. Text is then the summary in force and the whole journal.
	Journal *chat.Journal `json:"journal,omitempty"`
	Text    string        `json:"-"`
}

// Compaction returns the compaction that c plans, still without its ledger and any new summary.
func (c Cut) Compaction() *chat.Compaction {
	return &chat.Compaction{
		Cut:      c.Seq,
		Request:  c.Request,
		Brief:    c.Brief,
		Opening:  c.Opening,
		Trailing: c.Trailing,
		Journal:  c.Journal,
		Summary:  c.Text,
	}
}

// Keeps reports whether the message numbered seq stays ahead of the cut.
func (c Cut) Keeps(seq int) bool { return c.Compaction().Keeps(seq) }

// bestCut returns the compaction that keeps the policy's tail, or as much of it as fits.
// It reports false if nothing lies before the cut.
func (p *planner) bestCut() (plan Plan, possible bool) {
	if len(p.Items) == 0 {
		return Plan{}, false
	}
	if index := p.filesStart(); index != nowhere && p.removes(index) {
		return p.cutAt(index), true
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

// filesStart returns the index of the files that a client supplies just before its request, or nowhere. Such a client
// moves them along at each turn, so a summary of what lies before them serves the later turns too.
func (p *planner) filesStart() int {
	const mostAfter = 6 // messages
	if !p.Setup.Proxied || p.latestRequest < p.firstUnanswered {
		return nowhere
	}
	for i := max(p.latestRequest-mostAfter, 0); i < p.latestRequest; i++ {
		if isStock(p.Items[i+1].Original) && hasFiles(p.Items[i].Original) {
			return i
		}
	}
	return nowhere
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
	if p.Shifts() && opensWithRequest && p.leadAt(start).endsWithUser() {
		return p.stepStart(start - 1) // the request would be joined to the lead, which is no deletion
	}
	return start
}

func (v *View) startsStep(i int) bool {
	m := v.Items[i].Original
	return !m.IsResult() && m.Role != chat.Note
}

// stepStart returns the last index up to i at which a cut parts no call from its results.
func (v *View) stepStart(i int) int {
	i = min(i, len(v.Items)-1)
	for i > 0 && !v.startsStep(i) {
		i--
	}
	return i
}

// nextStep returns the first index after i at which a cut parts no call from its results.
func (v *View) nextStep(i int) int {
	i++
	for i < len(v.Items)-1 && !v.startsStep(i) {
		i++
	}
	return i
}

// removes reports whether a cut at index takes anything out of the view.
func (p *planner) removes(index int) bool {
	if p.Compaction != nil {
		return true // the last summary
	}
	return index > len(p.leadAt(index).all())
}

// trails reports whether the summary can go after the tail, which makes the cut a pure deletion. That needs user and
// assistant still to alternate across the cut: a request before a reply, or nothing before a request.
func (p *planner) trails(kept lead, index int) bool {
	tailOpensWithReply := p.Items[index].Original.Role == chat.Assistant
	return p.Shifts() && kept.endsWithUser() == tailOpensWithReply
}

// cutAt plans a compaction. The tail is read again in any case, so its old observations are masked in the same edit.
func (p *planner) cutAt(index int) Plan {
	kept := p.leadAt(index)
	cut := &Cut{Seq: p.Items[index].Seq, Trailing: p.trails(kept, index)}
	kept.name(cut)
	masks := p.maskable.from(index)
	frame := p.estimate(join(summaryTexts(cut.Compaction()))) + Estimate(p.Model.Template.PerMessage)
	head := p.counted(kept.size() + frame + p.pinnedBefore(index))
	tail := p.counted(sum(p.Items[index:]) - masks.freed())
	removed := p.counted(sum(p.Items[:index]))

	ahead, behind := p.filesAround(kept, index) // which give way to a summary
	wanted := min(p.Policy.SummaryTokens, p.space()/summaryDivisor, p.space()-head-tail+ahead+behind)
	least := min(MinSummary, p.space()-head+ahead) // even if the tail must then be clipped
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
	if p.journal() != nil { // its names leave the view too
		plan.Ledger = min(p.foldLedgerBudget(), spare/extraDivisor)
	}
	plan.After = p.fixed + head + tail + plan.Written + plan.Ledger + min(p.likelyStanding(), plan.Standing)
	plan.Reread = p.rereadAfterCut(&plan, kept)
	return plan
}

// filesAround returns the tokens of the files that could be left out of a lead, and of the tail from index.
func (p *planner) filesAround(kept lead, index int) (ahead, behind int) {
	for _, item := range kept.all() {
		ahead += p.counted(item.Tokens - p.withoutFiles(item))
	}
	for i := index; i < len(p.Items); i++ {
		behind += p.counted(p.Items[i].Tokens - p.withoutFiles(&p.Items[i]))
	}
	return ahead, behind
}

// rereadAfterCut returns how much of the prompt after a compaction the engine will not have cached.
func (p *planner) rereadAfterCut(plan *Plan, kept lead) int {
	if plan.Cut.Trailing {
		return plan.Written + plan.Ledger
	}
	unchanged := p.fixed + p.counted(p.opensWith(kept))
	return plan.After - unchanged + p.lostStart(unchanged, p.held.reachLead())
}

// opensWith estimates how much of a lead the prompt already starts with, after its fixed part.
func (v *View) opensWith(kept lead) (tokens Estimate) {
	now := v.lead.all()
	for i, item := range kept.all() {
		inLead := i < len(now) && now[i].Seq == item.Seq
		inItems := v.Compaction == nil && i < len(v.Items) && v.Items[i].Seq == item.Seq
		if !inLead && !inItems {
			break
		}
		tokens += item.Tokens
	}
	return tokens
}

const charsPerToken = 4 // in English prose

// likelySummary returns the tokens that the model is likely to write: as many as the last time.
func (v *View) likelySummary() int {
	most := v.Policy.SummaryChars / charsPerToken
	if v.Compaction == nil || v.Compaction.Compaction.Digest != "" {
		return most
	}
	last, _ := v.Compaction.Compaction.Parts()
	if last == "" {
		return most
	}
	return max(v.Count(last), most/2) // one short summary is little to go by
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
	for _, kept := range v.lead.all() {
		if !cut.Keeps(kept.Seq) {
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

// Summary returns the summary in force with its journal, or "".
func (v *View) Summary() string {
	if v.Compaction == nil {
		return ""
	}
	return v.Compaction.Compaction.Summary
}
