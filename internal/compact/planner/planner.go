// Package planner decides which edit makes room in a view. It does no I/O, so the server and the browser come to the
// same plan. Package ladder carries the plan out, counts the prompt again, and asks again. Start with Planner.
package planner

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// Planner lists the edits that are possible in one view, prices each, and takes the cheapest.
//
//	0                                           threshold        limit     window
//	|  fixed  |       head       |      tail      ... |              | reserve |
//	 system    preamble, summary, the messages from                   for the
//	 and tools journal            the cut on                          reply
//
// Nothing can free the fixed part. What is done depends on where the prompt ends:
//
// Below the threshold it is left alone, so that it extends the cached prompt, unless an edit costs less now than it
// would later (see editEarly). Eager masking masks at every step, whatever that costs.
//
// From the threshold on there are two options: the cheapest batch of masks, and a compaction. That is a fold where old
// steps can be listed by code, and a summary otherwise. Of the options that free enough (see freesEnough), the one with
// the lowest price wins. The price is the engine's work for each token of room that the edit makes:
//
//	cost  = read again + written × ReplyCost + RefetchRate × (old results that leave the view, and are not stale)
//	price = weight × cost / (threshold − size afterwards)
//
// The weight is 1 for masks, and FoldWeight or SummaryWeight for the others. A result is stale if a later one has
// replaced it. How much is read again depends on the kind of cache; see cache. Where tokens are billed, the first two
// terms are money, over the price of a fresh token. No edit is made while the model works on a large file that still
// fits.
//
// Past the limit the prompt cannot be sent. If no option frees enough, the first fallback that helps is taken, whatever
// it costs (see fallBack). If none does, the request is refused.
//
// The user's shares are in window.Policy, and all other numbers in package tuning.
type Planner struct {
	view   *window.View
	policy *window.Policy
	moment Moment
	cache  cache

	// These are in the engine's count of tokens.
	used      int
	fixed     int
	threshold int
	limit     int

	scale    float64      // the engine's count over our estimate
	maskable func() batch // all that the policy allows to be masked; it is worked out once, when first needed
}

// New returns the planner for a view, whose prompt the engine has counted as load.
func New(view *window.View, load window.Load, moment Moment) *Planner {
	p := &Planner{
		view:      view,
		policy:    &view.Policy,
		moment:    moment,
		used:      load.Used,
		fixed:     load.Fixed(),
		threshold: view.ThresholdInForce(load.Fixed()),
		limit:     view.Limit(load.Fixed()),
		scale:     view.Scale(load),
	}
	p.cache = cacheOf(view, p.counted)
	p.maskable = sync.OnceValue(p.findMaskable)
	return p
}

// Plan returns the next edit, or a plan whose Reason says why there is none. It costs the engine nothing.
func (p *Planner) Plan() Plan {
	plan := p.choose()
	plan.Before = p.used
	if !plan.Changes() {
		plan.After = p.used
	}
	return plan
}

// Why a plan does nothing. Each ends a sentence such as "Nothing was compacted: ".
const (
	belowThreshold       = "below the threshold"
	fileInUse            = "a large file that was just read still fits"
	tooLittleToSummarise = "there is too little before the newest messages"
)

func (p *Planner) choose() Plan {
	switch {
	case p.mustShrink() && p.smallestPrompt() > p.limit:
		return p.refuse()
	case p.policy.Masking == window.Eager && p.moment != Asked && len(p.maskable()) > 0:
		return p.mask(p.maskable()).because("masking is eager")
	case !p.roomIsDue():
		return p.editEarly()
	case p.worksOnLargeFile():
		return Plan{Reason: fileInUse}
	}

	compaction := p.compaction()
	options := p.options(compaction)
	var plan Plan
	switch best := cheapest(options); {
	case best != nil:
		plan = best.Plan
	case p.mustShrink():
		plan = p.fallBack(compaction)
	default:
		plan = Plan{Reason: p.freesTooLittle(compaction)}
	}
	return plan.because(p.describe(options))
}

// compaction returns the fold if there can be one, and else the summary. It changes nothing if neither is possible.
func (p *Planner) compaction() Plan {
	if fold := p.fold(); fold.Changes() {
		return fold
	}
	return p.summary()
}

// option is an edit with its price.
type option struct {
	Plan
	price       float64 // infinite if the prompt would still be over the threshold
	freesEnough bool
}

// options returns the edits to choose from. Masks come first, and so win a tie.
func (p *Planner) options(compaction Plan) (options []option) {
	compacts := p.freesEnough(&compaction)
	if p.moment != Asked { // the Compact button always summarises
		masks := p.cheapestMasks()
		enough := p.freesEnough(&masks)
		if compacts {
			enough = p.canReplace(&masks, &compaction)
		}
		options = append(options, option{masks, p.price(&masks), enough})
	}
	options = append(options, option{compaction, p.price(&compaction), compacts})
	return slices.DeleteFunc(options, func(o option) bool { return !o.Changes() })
}

// freesEnough reports whether an edit is worth making: it frees the policy's minimum gain. One for which the model
// writes nothing is also worth making if the prompt then fits.
func (p *Planner) freesEnough(plan *Plan) bool {
	if !plan.Changes() {
		return false
	}
	freed := p.used - plan.After
	makesItFit := p.moment == BeforeCall && p.used > p.limit && plan.After <= p.limit
	switch {
	case plan.Summarises():
		return p.view.Gains(p.used, plan.After, p.fixed)
	case plan.Folds():
		return makesItFit || plan.After <= p.limit && p.view.Gains(p.used, p.used-tuning.FoldGainFactor*freed, p.fixed)
	}
	return makesItFit || p.view.Gains(p.used, plan.After, p.fixed)
}

// canReplace reports whether masks may be made in place of a compaction that frees enough. An edit is made in any case,
// so they need no minimum gain, but must bring the prompt under the threshold. In place of a fold it will do if the
// prompt then fits, because a small model goes on with its job more surely after masks.
func (p *Planner) canReplace(masks, compaction *Plan) bool {
	fits := masks.After <= p.limit && p.moment != Rescue // after a refusal, our idea of what fits is in doubt
	return masks.After < p.threshold || compaction.Folds() && fits
}

// cheapest returns the option with the lowest price among those that free enough, or nil.
func cheapest(options []option) (best *option) {
	for i := range options {
		if o := &options[i]; o.freesEnough && (best == nil || o.price < best.price) {
			best = o
		}
	}
	return best
}

// describe words options for the server's log.
func (p *Planner) describe(options []option) string {
	var phrases []string
	for _, o := range options {
		verdict := fmt.Sprintf("cost %.0f, price %.2f", p.cost(&o.Plan), o.price)
		switch {
		case !o.freesEnough:
			verdict = "frees too little"
		case math.IsInf(o.price, 1):
			verdict = "still over the threshold"
		}
		sizes := fmt.Sprintf("leaves %d, rereads %d", o.After, o.Reread)
		if o.Summarises() {
			sizes += fmt.Sprintf(", writes %d", o.Written)
		}
		phrases = append(phrases, o.Edit()+": "+sizes+", "+verdict)
	}
	return strings.Join(phrases, "; ")
}

// because returns p with an explanation put before any that it has.
func (p Plan) because(why string) Plan {
	p.Why = strings.Trim(why+"; "+p.Why, "; ")
	return p
}

// roomIsDue reports whether the prompt has reached the threshold, or room is wanted whatever its size.
func (p *Planner) roomIsDue() bool {
	return p.used >= p.threshold || p.moment == Asked || p.moment == Rescue
}

// mustShrink reports whether the prompt cannot be sent as it is.
func (p *Planner) mustShrink() bool {
	return p.moment == BeforeCall && p.used > p.limit || p.moment == Rescue
}

// space returns the tokens that the conversation may take.
func (p *Planner) space() int { return p.limit - p.fixed }

// counted returns what the engine would count for an estimate.
func (p *Planner) counted(tokens window.Estimate) int {
	return int(math.Round(float64(tokens) * p.scale))
}

// estimated is the reverse of counted. It rounds up.
func (p *Planner) estimated(tokens int) window.Estimate {
	return window.Estimate(math.Ceil(float64(tokens) / p.scale))
}
