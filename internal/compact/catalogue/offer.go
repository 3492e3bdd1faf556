package catalogue

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// Offer returns what the view lacks of the deferred tools for its next reply, or nil. Ask again after an opening offer.
func (c *Catalogue) Offer(v *window.View, meaning Meaning) *chat.Offer {
	if v.FirstUnanswered == len(v.Items) { // a reply is being continued
		return nil
	}
	opens := v.OpeningOffer() == nil && !slices.ContainsFunc(v.Path, isGenerated)
	wanted := c.wanted(v)
	o := newOffering(v, v.Offered(), opens)
	o.add(slices.Concat(wanted, c.ownOfUse(v)), mostFor(v)-v.OpeningOfferSize())
	if instead := o.insteadOfOpening(wanted); instead != nil {
		return instead
	}
	if awaitsOffer(v) || opens && v.Request() != nil {
		c.addLikely(o, meaning)
	}
	if o.Resumes = !opens && c.awaitsResuming(v); o.Resumes {
		o.LeftOut = o.leftOut(wanted)
		o.repeatFirst(wanted, mostFor(v)-v.OpeningOfferSize())
	}
	if o.Tools == nil && o.Names == nil && !o.Resumes {
		return nil
	}
	return &o.Offer
}

func isGenerated(e chat.Entry) bool { return e.IsReply() && e.Message.Generated }

// hasSeen reports whether the model has replied since an entry.
func hasSeen(v *window.View, entry *chat.Entry) bool {
	return slices.ContainsFunc(v.Path, func(e chat.Entry) bool { return e.IsReply() && e.Seq > entry.Seq })
}

// awaitsOffer reports whether the latest request has had neither a reply nor an offer.
func awaitsOffer(v *window.View) bool {
	if v.LatestRequest < v.FirstUnanswered {
		return false
	}
	isForIt := func(e chat.Entry) bool { return e.Kind == chat.KindOffer && e.Seq > v.Request().Seq }
	return !slices.ContainsFunc(v.Path, isForIt)
}

func (c *Catalogue) addLikely(o *offering, meaning Meaning) {
	v := o.view
	budget := laterBudget(v)
	if o.Opens {
		budget = min(window.Share(v.Deferral.Room, openingShare), maxOpening)
	}
	arrived := max(v.Unanswered()-v.Request().Size(), 0) // files, mostly
	budget = min(budget, mostFor(v)-v.OpeningOfferSize()-arrived.Unscaled())
	if o.Opens {
		o.add(c.inUse(v), budget) // the history may have come whole
	}
	o.add(c.likely(v.Request().Original.Text, v.Setup.System, o.Opens, meaning), budget)
}

func laterBudget(v *window.View) int { return min(window.Share(v.Deferral.Room, laterShare), maxLater) }

// mostFor returns the most tokens that the opening offer and one more may take together.
func mostFor(v *window.View) int {
	stays := v.Request().Size() + v.Pinned()
	return window.Share(v.Deferral.Room-stays.Unscaled()-stepRoom, mostShare)
}

// Kept returns the opening offer that is to go with a compaction, given the view with that, or nil if the last one will
// do. It has the tools that are in use and that no later offer shows, those that have been there longest first, so that
// the engine's cache holds as far as can be.
func (c *Catalogue) Kept(v *window.View) *chat.Offer {
	last := v.OpeningOffer()
	if last != nil && !hasSeen(v, last) {
		return nil
	}
	o := newOffering(v, v.OfferedLater(), true)
	o.add(slices.Concat(c.wanted(v), c.ownOfUse(v)), mostFor(v))
	o.add(c.inUse(v), window.Share(v.Deferral.Room, keptShare))
	if last == nil {
		return &o.Offer
	}
	before := last.Offer.ToolNames()
	place := func(tool chat.Schema) int { return slices.Index(append(before, tool.Name), tool.Name) }
	slices.SortStableFunc(o.Tools, func(a, b chat.Schema) int { return place(a) - place(b) })
	if v.OfferText(&o.Offer) == v.OfferText(last.Offer) {
		return nil
	}
	return &o.Offer
}
