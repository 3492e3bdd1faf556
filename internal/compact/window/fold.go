package window

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/journal"
	"precis/internal/compact/toolcall"
)

// When a fold is made.
const (
	leastLine    = 6  // tokens in a step's line, by which too many steps are seen to be so without being worded
	leastOfSteps = 60 // percent of what a fold takes that must be steps; the rest is talk, which needs a summary
	nearlyDue    = 66 // percent of the room under the threshold, from which a fold that costs nothing is not put off
)

// What a fold leaves in view. The engine reads all of it again.
const (
	wordsOfTail = 15  // percent of the tail's share that the model's own words may take; the journal has their gist
	ampleLedger = 650 // tokens; with fewer, the names that the next calls use are too often missing
)

// bestFold returns the fold that keeps the newest steps, if there is one and it frees enough.
func (p *planner) bestFold() (Plan, bool) {
	fold, possible := p.anyFold()
	return fold, possible && p.foldPays(&fold)
}

// anyFold returns the fold that keeps the newest steps, or as many of them as fit if the prompt must shrink.
func (p *planner) anyFold() (Plan, bool) {
	if p.Policy.Journal == 0 || !p.Policy.allowsMasks() || p.moment == Asked || len(p.Items) == 0 {
		return Plan{}, false
	}
	lastStep := p.stepStart(p.firstUnanswered)
	for index := p.foldStart(); ; index = p.nextStep(index) {
		fold, possible := p.foldBefore(index)
		if !possible || !p.mustShrink() || fold.After <= p.limit || index >= lastStep {
			return fold, possible
		}
	}
}

// foldBefore plans to fold what lies before index. It reports false if that is talk, or too much for the journal.
func (p *planner) foldBefore(index int) (Plan, bool) {
	kept := p.foldLead(index)
	budget := share(p.threshold-p.fixed-p.counted(kept.size()), p.Policy.Journal)
	if !p.isToolLoop(kept, index, budget) {
		return Plan{}, false
	}
	cut := &Cut{Seq: p.Items[index].Seq}
	kept.name(cut)
	p.writeJournal(cut, index)
	if budget < p.leastToSummarise() {
		p.thin(cut, kept, index, budget)
	}
	if p.counted(p.estimate(cut.Text[cut.Journal.Start:])) > budget {
		return Plan{}, false
	}
	p.settle(cut, index)
	return p.foldAt(cut, kept, index)
}

// extends reports whether a fold leaves the summary and the journal in force as they are, and only adds lines.
func (p *planner) extends(cut *Cut) bool { return strings.HasPrefix(cut.Text, p.Summary()) }

// repeats reports whether a fold is the one in force.
func (p *planner) repeats(cut *Cut) bool {
	return p.Compaction != nil && cut.Seq == p.Items[0].Seq && cut.Text == p.Summary()
}

// foldPays reports whether a fold frees enough. Nobody waits for the model, so half of what a summary must free will
// do, and so will anything that makes the prompt fit.
func (p *planner) foldPays(fold *Plan) bool {
	if fold.After > p.limit {
		return false
	}
	freed := p.used - fold.After
	makesItFit := p.moment == BeforeCall && p.used > p.limit
	return makesItFit || p.Gains(p.used, p.used-2*freed, p.fixed)
}

// journal returns the one in force, or nil.
func (v *View) journal() *chat.Journal {
	if v.Compaction == nil {
		return nil
	}
	return v.Compaction.Compaction.Journal
}

// foldStart returns the index of the first message of a fold's tail: the results that the policy keeps, as far as
// they are within a summary's tail.
func (p *planner) foldStart() int {
	start := p.stepStart(p.firstUnanswered)
	budget := share(p.threshold-p.fixed, p.Policy.Tail)
	recent := p.stepStart(p.firstRecent(p.estimated(budget)))
	words := 0
	for i := start - 1; i >= recent && p.counted(sum(p.Items[i:])) <= budget; i-- {
		if p.Items[i].Original.Role == chat.Assistant {
			words += p.counted(p.Items[i].Tokens)
		}
		if words > share(budget, wordsOfTail) {
			break
		}
		if p.startsStep(i) {
			start = i
		}
	}
	return min(start, p.leastRecent())
}

// foldLead returns what stays ahead of the journal. Once there is a lead it does not change, so that the cache holds.
func (p *planner) foldLead(index int) lead {
	if p.Compaction != nil {
		return p.lead
	}
	kept := lead{opening: p.openingBefore(index)}
	isRequest := func(item Item) bool { return item.Original.IsRequest() }
	if first := slices.IndexFunc(p.Items[:index], isRequest); first >= 0 && kept.opening == nil {
		kept.request = &p.Items[first]
	}
	if holds(kept.opening, p.latest().seq()) {
		kept.request = p.latest()
	}
	return kept
}

// isToolLoop reports whether what lies before index is mostly steps, and few enough for a journal of so many tokens.
func (p *planner) isToolLoop(kept lead, index, budget int) bool {
	if index > max(budget, p.leastToSummarise())/leastLine {
		return false
	}
	var inSteps, inTalk Estimate
	steps := 0
	if j := p.journal(); j != nil { // or one remark between two folds would call for a summary
		steps++
		inSteps = p.estimate(p.Summary()[j.Start:])
	}
	ahead := kept.all()
	for i := range index {
		switch item := &p.Items[i]; {
		case holds(ahead, item.Seq), item.Original.Role == chat.Note:
		case item.Original.IsResult():
			steps++
			inSteps += item.Tokens
			if item.Masked != nil {
				inSteps += Estimate(item.Masked.Tokens)
			}
		case item.Original.Role == chat.Assistant && toolcall.Calls(item.Original) != nil:
			inSteps += item.Tokens
		case item.Original.IsRequest() && len(item.Original.Media) > 0:
			return false // a journal cannot hold a picture
		default:
			inTalk += item.Tokens
		}
	}
	return steps > 0 && inSteps.Unscaled() >= share((inSteps+inTalk).Unscaled(), leastOfSteps)
}

// writeJournal gives cut the summary and the journal in force, and a line more for each step before index.
func (p *planner) writeJournal(cut *Cut, index int) {
	cut.Journal = &chat.Journal{Since: p.Items[0].Seq}
	var summary string
	lines := journal.Journal{Task: p.Task()}
	if p.Compaction != nil {
		c := p.Compaction.Compaction
		summary, lines.Text = c.Parts()
		if c.Journal != nil {
			*cut.Journal = *c.Journal
		}
	}
	if summary != "" {
		summary += "\n"
	}
	for i := 0; i < index; i++ {
		item := &p.Items[i]
		switch {
		case item.Original.Role == chat.Note, cut.Keeps(item.Seq):
		case item.Original.Role == chat.Assistant && toolcall.Calls(item.Original) != nil:
			results, last := p.resultsOf(i, index)
			lines.Step(p.said(i), results)
			cut.Journal.Steps++
			i = last
		default:
			lines.Words(p.said(i))
		}
		if i == p.latestRequest && !cut.Keeps(item.Seq) {
			cut.Journal.Request = item.Seq
		}
	}
	cut.Journal.Start = len(summary)
	cut.Text = summary + lines.Text
}

// resultsOf returns the results of the reply at index i, as far as end, and the index of the last.
func (v *View) resultsOf(i, end int) (results []journal.Said, last int) {
	for last = i; last+1 < end && !v.startsStep(last+1); last++ {
		if v.Items[last+1].Original.IsResult() {
			results = append(results, v.said(last+1))
		}
	}
	return results, last
}

func (v *View) said(i int) journal.Said {
	item := &v.Items[i]
	said := journal.Said{Seq: item.Seq, Message: item.Original}
	said.Whole = said.IsResult() && item.Masked == nil && !v.Policy.Masks(said.Tool)
	if item.Clip != nil && (said.Whole || said.IsRequest()) {
		shown := *item.Original
		shown.Text = item.text()
		said.Message = &shown
	}
	return said
}

// foldAt works out the sizes of a fold. It reports false if the fold would not fit even with its tail clipped.
func (p *planner) foldAt(cut *Cut, kept lead, index int) (Plan, bool) {
	masks := p.maskable.from(index)
	ahead, behind := summaryTexts(cut.Compaction())
	text := p.estimate(ahead) + p.estimate(behind) + Estimate(p.Model.Template.PerMessage)
	head := p.counted(kept.size() + text + p.pinnedBefore(index))
	tail := p.counted(sum(p.Items[index:]) - masks.freed())
	spare := max(p.space()-head-tail, 0)
	spareIfClipped := p.space() - head - p.counted(p.leastOfStep())
	// The names that the next calls need are worth more than the middle of one long message.
	forLedger := min((p.space()-p.counted(kept.size()))/extraDivisor, spareIfClipped)
	if index < p.stepStart(p.firstUnanswered) { // but not more than a whole step
		forLedger = min(forLedger, spare)
	}
	plan := Plan{
		Cut:          cut,
		Mask:         masks.masked(),
		Ledger:       max(min(p.foldLedgerBudget(), forLedger), 0),
		Standing:     min(p.ofWindow(p.Policy.Standing), spare/extraDivisor),
		tokensMissed: p.maskable.missed(),
	}
	plan.After = p.fixed + head + tail + plan.Ledger + min(p.likelyStanding(), plan.Standing)
	if p.repeats(cut) { // only an error in the estimate could make it seem to free anything
		plan.After = max(plan.After, p.used)
	}
	if cut.Trailing {
		plan.Reread = p.counted(p.estimate(behind)) + plan.Ledger
	} else {
		unchanged := p.fixed + p.counted(p.opensWith(kept))
		if p.extends(cut) {
			unchanged += p.counted(p.estimate(p.Summary()))
		}
		plan.Reread = max(plan.After-unchanged, 0) + p.lostStart(unchanged, p.held.reachHead())
	}
	return plan, spareIfClipped >= 0
}

// foldLedgerBudget returns the most tokens that a fold's ledger may take. In a small window little else is left in
// view, so it gets up to twice its share.
func (r *Rules) foldLedgerBudget() int {
	return max(r.ledgerBudget(), min(2*r.ledgerBudget(), ampleLedger))
}

// settle makes a fold a pure deletion where it can. The lines that the engine has read before the cut close up at the
// start of the prompt, and only the others go after the tail. The first fold must put the journal's heading there.
func (p *planner) settle(cut *Cut, index int) {
	if !p.Shifts() || p.journal() == nil || !p.extends(cut) || p.Items[index].Original.Role != chat.Assistant {
		return
	}
	c := p.Compaction.Compaction
	cut.Trailing = true
	if !c.Trailing || p.Compaction.Seq < cut.Seq {
		cut.Journal.Settled = len(c.Summary)
	}
}

// foldWhileCold returns a fold below the threshold, if it costs the engine less than no edit would. Some templates drop
// the reasoning of earlier replies once the user speaks, so that all from the first of them must be read again.
func (p *planner) foldWhileCold() (Plan, bool) {
	template := &p.Model.Template
	drops := template.LiveReasoning && !template.OldReasoning && p.latestUser >= p.firstUnanswered
	if !drops || !p.Setup.Proxied || p.userRestored || p.Edited() {
		return Plan{}, false
	}
	first := p.firstUnanswered
	dropped := 0
	for i := first - 1; i >= 0 && p.Items[i].Original.Role != chat.User; i-- {
		if item := &p.Items[i]; item.Original.Reasoning != "" && item.Masked == nil {
			first = i
			dropped += p.Count(item.Original.Reasoning)
		}
	}
	if dropped == 0 || p.used+dropped-p.fixed < share(p.threshold-p.fixed, nearlyDue) {
		return Plan{}, false
	}
	p.maskable = p.oldMasks(p.firstKept(true))
	fold, possible := p.bestFold()
	return fold, possible && fold.Reread < p.counted(sum(p.Items[first:]))
}
