package planner

import (
	"math"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// candidate is a message that masking would make smaller.
type candidate struct {
	chat.Masked
	index int // in the view's Items
	freed window.Estimate
	stale bool // the model is unlikely to fetch it again; see markStale
}

// batch is candidates that are masked in one edit, in the order of the view.
type batch []candidate

// from returns the candidates from the item at index on.
func (b batch) from(index int) batch {
	i, _ := slices.BinarySearchFunc(b, index, func(c candidate, index int) int { return c.index - index })
	return b[i:]
}

func (b batch) stale() batch {
	return slices.DeleteFunc(slices.Clone(b), func(c candidate) bool { return !c.stale })
}

func (b batch) freed() (tokens window.Estimate) {
	for i := range b {
		tokens += b[i].freed
	}
	return tokens
}

// refetchable returns the tokens freed that the model may fetch again.
func (b batch) refetchable() (tokens window.Estimate) {
	for i := range b {
		if !b[i].stale {
			tokens += b[i].freed
		}
	}
	return tokens
}

func (b batch) masked() (masked []chat.Masked) {
	for i := range b {
		masked = append(masked, b[i].Masked)
	}
	return masked
}

// cheapestMasks returns the batch with the lowest price. The engine reads again from the first masked message, so that
// batch may well leave the oldest alone; and it may take only the stale.
func (p *Planner) cheapestMasks() Plan {
	all := p.maskable()
	if p.used > p.view.Model.Window { // only a compaction is likely to help, so the search is spared
		return p.mask(all)
	}
	best, lowest := all, math.Inf(1)
	for _, candidates := range []batch{all, all.stale()} {
		for start := range candidates {
			plan := p.sizeMasks(candidates[start:])
			if price := p.price(&plan); price < lowest {
				best, lowest = candidates[start:], price
			}
		}
	}
	return p.mask(best)
}

// mask plans to mask a batch.
func (p *Planner) mask(b batch) Plan {
	if len(b) == 0 {
		return Plan{After: p.used}
	}
	plan := p.sizeMasks(b)
	plan.Mask = b.masked()
	return plan
}

// sizeMasks returns a plan with only the sizes of masking a batch, which is all that its price needs.
func (p *Planner) sizeMasks(b batch) Plan {
	v := p.view
	first := b[0].index
	freed := p.counted(b.freed())
	reread := p.cache.reread(change{
		at:       inTail,
		index:    first,
		before:   p.fixed + p.counted(v.HeadSize()+window.Sum(v.Items[:first])),
		after:    max(p.counted(window.Sum(v.Items[first:v.FirstUnanswered]))-freed, 0),
		deletion: true, // where the cache shifts, a mask leaves only the header that a result always had
	})
	return Plan{After: p.used - freed, Reread: reread, refetchable: b.refetchable()}
}

// findMaskable returns what the policy allows to be masked: answered observations but the newest, the bulk of the
// replies that led to them, and every picture but the newest.
func (p *Planner) findMaskable() batch {
	if !p.policy.AllowsMasks() {
		return nil
	}
	v := p.view
	recent := p.firstKeptWhole()
	newestPicture := window.Nowhere
	for i := range v.Items {
		if len(v.Items[i].Original.Media) > 0 {
			newestPicture = i
		}
	}
	all := p.masksWhere(func(i int) bool {
		item := &v.Items[i]
		switch {
		case item.Restored:
			return false
		case len(item.Original.Media) > 0:
			return i != newestPicture
		}
		return i < recent && v.MasksWhenOld(item)
	})
	markStale(v, all)
	return all
}

// masksWhere returns the chosen messages that the model has answered and that masking would make smaller.
func (p *Planner) masksWhere(chosen func(index int) bool) (found batch) {
	for i := range p.view.FirstUnanswered {
		if item := &p.view.Items[i]; item.Masked != nil || item.Pinned || !chosen(i) {
			continue
		}
		if masked, freed := p.view.TryMask(i); freed > 0 {
			found = append(found, candidate{Masked: masked, index: i, freed: freed})
		}
	}
	return found
}
