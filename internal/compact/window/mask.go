package window

import (
	"math"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/findings"
	"precis/internal/compact/toolcall"
)

// candidate is a message that masking would make smaller.
type candidate struct {
	chat.Masked
	index int // in Items
	freed Estimate
	stale bool // the model is unlikely to miss it
}

// candidates are in the order of the view.
type candidates []candidate

func (all candidates) from(index int) candidates {
	i, _ := slices.BinarySearchFunc(all, index, func(c candidate, index int) int { return c.index - index })
	return all[i:]
}

func (all candidates) stale() candidates {
	return slices.DeleteFunc(slices.Clone(all), func(c candidate) bool { return !c.stale })
}

func (all candidates) freed() (tokens Estimate) {
	for i := range all {
		tokens += all[i].freed
	}
	return tokens
}

// missed returns the tokens freed that the model may miss.
func (all candidates) missed() (tokens Estimate) {
	for i := range all {
		if !all[i].stale {
			tokens += all[i].freed
		}
	}
	return tokens
}

func (all candidates) masked() (masked []chat.Masked) {
	for i := range all {
		masked = append(masked, all[i].Masked)
	}
	return masked
}

// maskStarts is how many evenly spaced starts of a batch are tried. Trying every one would be quadratic.
const maskStarts = 16

// cheapestMask returns the batch that frees a token for least. The engine reads again from the first masked message,
// so a batch may well leave the oldest alone; and it may take only the stale.
func (p *planner) cheapestMask() Plan {
	if p.used > p.Model.Window { // only a compaction is likely to help, so the search is spared
		return p.mask(p.maskable)
	}
	p.markStale(p.maskable)
	best := p.mask(p.maskable)
	for _, all := range []candidates{p.maskable, p.maskable.stale()} {
		stride := len(all)/maskStarts + 1
		for start := 0; start < len(all); start += stride {
			plan := p.mask(all[start:])
			if p.costPerTokenFreed(&plan) < p.costPerTokenFreed(&best) {
				best = plan
			}
		}
	}
	return best
}

// mask plans to mask a batch.
func (p *planner) mask(batch candidates) Plan {
	if len(batch) == 0 {
		return Plan{After: p.used}
	}
	freed := p.counted(batch.freed())
	plan := Plan{Mask: batch.masked(), After: p.used - freed, tokensMissed: batch.missed()}
	if !p.Shifts() {
		cachedFromFirst := p.counted(sum(p.Items[batch[0].index:p.firstUnanswered]))
		plan.Reread += max(cachedFromFirst-freed, 0) + p.goesBack(batch[0].index)
	}
	return plan
}

// oldMasks returns what the policy allows to be masked: answered observations before index recent, the bulk of the
// replies that led to them, and every picture but the newest.
func (v *View) oldMasks(recent int) candidates {
	if !v.Policy.allowsMasks() {
		return nil
	}
	picture := v.newestPicture()
	return v.masksWhere(func(i int) bool {
		item := &v.Items[i]
		switch {
		case item.restored:
			return false
		case len(item.Original.Media) > 0:
			return i != picture
		}
		return i < recent && v.masksWhenOld(item.Original)
	})
}

func (v *View) masksWhenOld(m *chat.Message) bool {
	if v.Shifts() { // only cutting an observation down to its header is a deletion
		return m.IsObservation() && v.Policy.Masks(m.Tool) && len(m.Text) > shortObservation
	}
	if m.IsObservation() {
		return v.Policy.Masks(m.Tool)
	}
	return !isNoteOf(m, chat.KindMask) // a ledger stays until the next compaction
}

// Shifts reports whether the engine can be expected to reuse its cache across a deletion.
func (r *Rules) Shifts() bool { return r.Policy.CacheShift && !r.Model.NoShift }

// The newest results stay whole while they fit in keptShare percent of the free room. If they do not, they keep only
// crowdedShare, or else the next edit would come at the next step and read them all again.
const (
	keptShare    = 60
	crowdedShare = 35
)

// firstKept returns the index from which nothing is masked. The newest results give way only when room is needed.
func (p *planner) firstKept(needed bool) int {
	all := p.firstRecent(math.MaxInt)
	free := p.threshold - p.fixed - p.counted(p.headSize())
	if !needed || p.firstRecent(p.estimated(share(free, keptShare))) == all {
		return all
	}
	return min(p.firstRecent(p.estimated(share(free, crowdedShare))), p.leastRecent())
}

// An edit leaves the policy's steps whole even so, within two bounds. With only one or two before it, a small model
// takes its job for done, whatever stands for the others.
const (
	// mostForWhole bounds their tokens, since the engine reads them again at every edit.
	mostForWhole = 1200
	// wholeShare is the percentage of the space after the task that they may take. The rest is for what came before.
	wholeShare = 75
)

// leastRecent returns the index of the first of those steps, as far as they fit.
func (p *planner) leastRecent() int {
	task := p.counted(max(p.lead.size(), p.latest().tokens()))
	room := p.estimated(min(share(p.space()-task, wholeShare), mostForWhole))
	start := p.firstUnanswered
	for i, steps := len(p.Items)-1, 0; i >= 0 && steps < p.Policy.Keep; i-- {
		if room -= p.Items[i].Tokens; room < 0 {
			break
		}
		if p.isStep(i) {
			start = i
			steps++
		}
	}
	return start
}

// worksOnLargeFile reports whether the prompt still fits, and the newest results hold a file too large for any edit to
// keep. A model reads a file to change it some steps later, so the edit waits until it must be made.
func (p *planner) worksOnLargeFile() bool {
	if p.used > p.limit || p.moment == Asked || p.moment == Rescue || !p.Policy.allowsMasks() {
		return false
	}
	var reply *chat.Message
	for i := p.stepStart(p.firstRecent(math.MaxInt)); i < len(p.Items); i++ {
		item := &p.Items[i]
		if item.Original.Role == chat.Assistant {
			reply = item.Original
		}
		if reply != nil && p.isLargeFile(item, reply) {
			return true
		}
	}
	return false
}

// isLargeFile reports whether item is a file that reply asked for, and takes more than other results may.
func (p *planner) isLargeFile(item *Item, reply *chat.Message) bool {
	budget := p.ArrivalBudget(p.fixed)
	if !item.Original.IsResult() || item.Tokens.Unscaled() <= budget || p.Count(item.text()) <= budget {
		return false
	}
	return toolcall.FileRead(toolcall.Answered(reply, item.Original)) != ""
}

// firstRecent returns the index from which the policy keeps everything whole, as far as the results fit in room.
func (v *View) firstRecent(room Estimate) int {
	i := len(v.Items)
	for kept := 0; i > 0 && kept < v.Policy.Keep; {
		i--
		if !v.Items[i].Original.IsObservation() {
			continue
		}
		kept++
		room -= v.Items[i].Tokens
		if room < 0 {
			return min(i+1, v.firstUnanswered)
		}
	}
	return min(i, v.firstUnanswered)
}

func (v *View) newestPicture() int {
	for i := len(v.Items) - 1; i >= 0; i-- {
		if len(v.Items[i].Original.Media) > 0 {
			return i
		}
	}
	return nowhere
}

// masksWhere returns the chosen messages that the model has answered and that masking would make smaller.
func (v *View) masksWhere(chosen func(i int) bool) (found candidates) {
	for i := range v.firstUnanswered {
		item := &v.Items[i]
		if item.Masked != nil || item.Pinned || !chosen(i) || !hasBulk(item.Original) {
			continue
		}
		if c := v.candidateAt(i); c.freed > 0 {
			found = append(found, c)
		}
	}
	return found
}

// candidateAt works out what masking the message at index i would do.
func (v *View) candidateAt(i int) candidate {
	item := v.Items[i] // a copy, to try the mask on
	c := candidate{index: i, Masked: chat.Masked{Seq: item.Seq, Tokens: item.Tokens.Unscaled()}}
	if m := item.Original; m.IsObservation() {
		c.Tokens = v.Count(m.Text) + len(m.Media)*v.Model.PerMedia // the placeholder gives the size before any clip
	}
	item.Masked = &c.Masked
	c.freed = item.Tokens - v.size(&item, i)
	c.Left = v.Count(v.Shown(&item).Text)
	if v.keepsFindings(&item) { // finding them is left until the mask is made, since a plan weighs many
		c.freed -= Estimate(findings.Room(item.Original.Text) / bytesOfFindingsPerToken)
	}
	return c
}

// bytesOfFindingsPerToken allows for short lines with figures in them, and for results that have no findings.
const bytesOfFindingsPerToken = 4

// keepsFindings is false where a mask must only delete.
func (v *View) keepsFindings(item *Item) bool { return item.Original.IsResult() && !v.hasHeader(item) }

// WithFindings returns a planned mask of v in which each result keeps its findings.
func (v *View) WithFindings(planned []chat.Masked) []chat.Masked {
	task := v.Task()
	all := slices.Clone(planned)
	for i := range all {
		found := v.Item(all[i].Seq)
		if found == nil || !v.keepsFindings(found) {
			continue
		}
		item := *found
		item.Masked = &all[i]
		item.Masked.Findings = strings.Join(task.In(item.Original.Text), "\n")
		item.Masked.Left = v.Count(v.Shown(&item).Text)
	}
	return all
}

// hasBulk reports whether m has anything that a mask takes.
func hasBulk(m *chat.Message) bool {
	if m.IsObservation() || m.Role == chat.Note {
		return true
	}
	return m.Reasoning != "" || len(m.Media) > 0 || slices.ContainsFunc(m.Calls, hasLongArguments)
}
