package window

import (
	"fmt"
	"math"

	"precis/internal/chat"
)

// Moment says why room is being made.
type Moment string

// The moments at which a plan is made.
const (
	BeforeCall Moment = "call"   // a turn starts, or its tool loop takes a step
	TurnEnd    Moment = "end"    // no request is waiting, so nothing must fit yet
	Asked      Moment = "asked"  // the user pressed Compact
	Rescue     Moment = "rescue" // the engine refused a prompt that seemed to fit
)

// Plan is the next rung of the ladder. At most one of Mask, Clips and Refused is set, and a Cut may go with a Mask.
type Plan struct {
	Mask    []chat.Masked `json:"mask,omitempty"`
	Cut     *Cut          `json:"cut,omitempty"`
	Clips   []chat.Clip   `json:"clips,omitempty"`
	Forced  bool          `json:"forced,omitempty"`  // Mask is the last rung
	Refused bool          `json:"refused,omitempty"` // the prompt cannot be made to fit
	Reason  string        `json:"reason,omitempty"`  // why it does nothing, or refuses

	Before   int `json:"before"`   // tokens in the prompt
	After    int `json:"after"`    // an estimate
	Reread   int `json:"reread"`   // tokens that the engine would read again
	Written  int `json:"written"`  // tokens that the model would write for a summary
	Ledger   int `json:"ledger"`   // tokens that the ledger may take
	Standing int `json:"standing"` // and the user's standing instructions

	lost int // tokens that leave the view and are not stale
}

// Changes reports whether the plan edits the view.
func (p *Plan) Changes() bool { return len(p.Mask) > 0 || p.Cut != nil || len(p.Clips) > 0 }

// planner weighs the options for one view under one load.
type planner struct {
	*View
	load                    Load
	moment                  Moment
	fixed, threshold, limit int
	scale                   float64 // the engine's count over the view's estimate
	old                     candidates
}

// Plan decides how to make room in v, whose prompt the engine has counted as load. It costs the engine nothing.
// Once the plan is carried out, count and plan again until the plan changes nothing.
func (v *View) Plan(load Load, moment Moment) Plan {
	fixed := load.Fixed()
	p := &planner{View: v, load: load, moment: moment, fixed: fixed, threshold: v.Threshold(fixed), limit: v.Limit(fixed), scale: 1}
	if size := v.Size(); size > 0 && load.Used > fixed {
		p.scale = float64(load.Used-fixed) / float64(size)
	}
	if v.Policy.Audit || v.held {
		p.threshold = p.limit // the user wants nothing taken out, so only need makes room
	}
	plan := p.choose()
	plan.Before = load.Used
	if !plan.Changes() {
		plan.After = load.Used
	}
	return plan
}

func (p *planner) choose() Plan {
	pressed := p.load.Used >= p.threshold || p.moment == Asked || p.moment == Rescue
	if !pressed && p.Policy.Masking == Batched && p.Model.Prices.Fresh > 0 && !p.held {
		return p.thrifty()
	}
	if !pressed && p.Policy.Masking != Eager {
		return Plan{Reason: "below the threshold"}
	}
	if p.forced() && p.floor() > p.limit {
		return p.refuse()
	}
	if p.old = p.oldMasks(); p.Policy.Masking == Eager && len(p.old) > 0 && p.moment != Asked {
		return p.mask(p.old)
	}
	if !pressed {
		return Plan{Reason: "below the threshold"}
	}
	if p.load.Used <= p.Model.Window { // far past it, only a compaction helps
		p.markStale(p.old)
	}
	masks := p.cheapestMask()
	cut, possible := p.bestCut()
	worthwhile := possible && p.Gains(p.load.Used, cut.After)
	switch {
	case p.moment != Asked && p.prefers(&masks, &cut, worthwhile):
		return masks
	case worthwhile || possible && p.forced() && p.shrinks(&cut):
		return cut
	case p.forced():
		return p.squeeze()
	case possible && cut.After < p.load.Used:
		return Plan{Reason: fmt.Sprintf("a summary would free only %s of %s tokens, less than the %d%% that makes it worth the wait",
			chat.Number(p.load.Used-cut.After), chat.Number(p.load.Used), p.Policy.MinGain)}
	}
	return Plan{Reason: "there is too little before the newest messages to summarise"}
}

// Gains reports whether going from before to after tokens is worth a compaction.
func (r *Rules) Gains(before, after int) bool {
	return before-after >= share(before, r.Policy.MinGain) && after < before
}

// forced reports whether the prompt cannot be sent as it is.
func (p *planner) forced() bool {
	return p.moment == Rescue || p.moment == BeforeCall && p.load.Used > p.limit
}

// shrinks reports whether a cut helps even if its summary takes all that it may.
func (p *planner) shrinks(cut *Plan) bool {
	return cut.After-cut.Written+cut.Cut.SummaryTokens < p.load.Used-MinSummary/2
}

// prefers reports whether masks should go before cut.
func (p *planner) prefers(masks, cut *Plan, worthwhile bool) bool {
	switch {
	case masks.Mask == nil:
		return false
	case !worthwhile:
		return p.Gains(p.load.Used, masks.After) || p.forced() && masks.After <= p.limit && p.moment != Rescue
	}
	const denser = 0.85 // masks leave a fuller tail, which the compaction that they put off must read again
	return masks.After < p.threshold && p.price(masks) <= denser*p.price(cut)
}

// squeeze is the last rung before a refusal: it masks whatever has been answered, then clips all but the request.
func (p *planner) squeeze() Plan {
	if m := p.masksWhere(func(int) bool { return !p.Policy.Audit && p.Policy.Masking != Off }); len(m) > 0 {
		return p.mask(m)
	}
	var items []*Item
	texts := 0
	for i := range p.Items {
		if item := &p.Items[i]; i != p.request && !item.Pinned && (item.Masked == nil || item.Original.Role == chat.Assistant) && item.Original.Role != chat.Note {
			items, texts = append(items, item), texts+p.Count(item.text())
		}
	}
	excess := max(p.load.Used-p.limit, 0)
	if p.moment == Rescue {
		excess = max(excess, texts/4)
	}
	budget := texts - int(math.Ceil(float64(excess)/p.scale)) - len(items)
	if clips := p.clipTo(items, budget, 0); len(clips) > 0 {
		return Plan{Clips: clips, After: p.load.Used - excess}
	}
	if m := p.masksWhere(func(int) bool { return true }); len(m) > 0 {
		plan := p.mask(m)
		plan.Forced = true
		return plan
	}
	return p.refuse()
}

// floor returns the size of the prompt with nothing in it but the fixed part and the latest request.
func (p *planner) floor() int { return p.fixed + p.scaled(p.latest().tokens()+p.Pinned()) }

func (p *planner) refuse() Plan {
	if p.floor() > p.limit {
		return Plan{Refused: true, Reason: p.TooLarge(p.scaled(p.latest().tokens()), p.fixed).Text}
	}
	return Plan{Refused: true, Reason: fmt.Sprintf(
		"This step cannot fit: shortened as far as it goes, it takes %s tokens, and the window of %s allows %s. Send a new message to go on, or start the engine with a larger window.",
		chat.Number(p.load.Used), chat.Number(p.Model.Window), chat.Number(p.limit))}
}

// Room returns the size of the largest request that can always be answered: one that fits beside the least
// that a compaction leaves of the conversation before it.
func (v *View) Room(fixed int) int {
	room := v.Limit(fixed) - fixed - v.Pinned()
	if len(v.Items) > 0 {
		room -= v.Count(summaryOpening+summaryClosing) + v.Model.Template.PerMessage + MinSummary
	}
	return max(room, 0)
}

// TooLarge returns the refusal of a request of the given size, with the numbers.
func (v *View) TooLarge(request, fixed int) *chat.Error {
	if pinned := v.Pinned(); pinned > 0 && request <= v.Room(fixed)+pinned {
		return chat.Errorf(chat.CodeTooLarge, "This message takes %s tokens, and at most %s can fit beside pins of %s. Shorten it, or unpin something.",
			chat.Number(request), chat.Number(v.Room(fixed)), chat.Number(pinned))
	}
	if v.Room(fixed) == 0 {
		return chat.Errorf(chat.CodeTooLarge,
			"The system prompt and tools take %s tokens, which leaves no room in a window of %s. Offer fewer tools, shorten the system prompt, or start the engine with a larger window.",
			chat.Number(fixed), chat.Number(v.Model.Window))
	}
	return chat.Errorf(chat.CodeTooLarge,
		"This message takes %s tokens, and at most %s can fit: the window is %s, of which the system prompt and tools take %s and the reply needs %s. Shorten it, or start the engine with a larger window.",
		chat.Number(request), chat.Number(v.Room(fixed)), chat.Number(v.Model.Window), chat.Number(fixed), chat.Number(v.Reserve(fixed)))
}

func (p *planner) scaled(tokens int) int { return int(math.Round(float64(tokens) * p.scale)) }

// Entry returns the entry that carries the plan out, still without its summary, ledger and sizes.
func (p *Plan) Entry() chat.Entry {
	e := chat.Entry{Kind: chat.KindClip, Clips: p.Clips}
	if p.Mask != nil {
		e.Kind, e.Mask = chat.KindMask, &chat.Mask{Masked: p.Mask, Forced: p.Forced}
	}
	if p.Cut != nil {
		e.Kind, e.Compaction = chat.KindCompaction, p.Cut.Compaction()
	}
	return e
}
