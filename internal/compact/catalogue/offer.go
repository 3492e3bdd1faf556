package catalogue

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// Offer returns what the view lacks of the deferred tools for its next reply, or nil.
func (c *Catalogue) Offer(v *window.View, meaning Meaning) *chat.Offer {
	if v.FirstUnanswered == len(v.Items) { // a reply is being continued
		return nil
	}
	opens := v.OpeningOffer() == nil && !slices.ContainsFunc(v.Path, isGenerated)
	wanted := c.wanted(v)
	o := newOffering(v, v.Offered(), opens)
	o.add(wanted, mostFor(v)-v.OpeningOfferSize())
	if slices.ContainsFunc(wanted, o.lacks) && v.OpeningOfferSize() > 0 {
		// The cache is worth less than the tool that the model has asked for.
		if instead := newOffering(v, v.OfferedLater(), true); instead.add(wanted, mostFor(v)) > o.tokens {
			return &instead.Offer
		}
	}
	if request := unserved(v); request != nil || opens && v.Request() != nil {
		c.addLikely(o, meaning)
	}
	o.Resumes = !opens && c.awaitsResuming(v)
	if o.Tools == nil && o.Names == nil && !o.Resumes {
		return nil
	}
	return &o.Offer
}

func isGenerated(e chat.Entry) bool { return e.IsReply() && e.Message.Generated }

// unserved returns the latest request, if it has had neither a reply nor an offer.
func unserved(v *window.View) *window.Item {
	if v.LatestRequest < v.FirstUnanswered {
		return nil
	}
	request := v.Request()
	served := func(e chat.Entry) bool { return e.Kind == chat.KindOffer && e.Seq > request.Seq }
	if slices.ContainsFunc(v.Path, served) {
		return nil
	}
	return request
}

func (c *Catalogue) addLikely(o *offering, meaning Meaning) {
	v := o.view
	budget := laterBudget(v)
	if o.Opens {
		budget = min(window.Share(v.Deferral.Room, openingShare), maxOpening)
	}
	beside := v.OpeningOfferSize() + (v.Unanswered() + v.Pinned()).Unscaled()
	budget = min(budget, mostFor(v)-beside)
	if o.Opens {
		o.add(c.inUse(v), budget) // the history may have come whole
	}
	o.add(c.likely(v.Request().Original.Text, v.Setup.System, o.Opens, meaning), budget)
}

func laterBudget(v *window.View) int { return min(window.Share(v.Deferral.Room, laterShare), maxLater) }

// mostFor returns the most tokens that the opening offer and one more may take together.
func mostFor(v *window.View) int { return window.Share(v.Deferral.Room, mostShare) }

// Kept returns the opening offer that is to go with a compaction, given the view with that, or nil if the last one will
// do. It has the tools that are in use and that no later offer shows, those that have been there longest first, so that
// the engine's cache holds as far as can be.
func (c *Catalogue) Kept(v *window.View) *chat.Offer {
	last := v.OpeningOffer()
	if last != nil && chat.LastSeq(v.Path[:repliedUpTo(v.Path)]) < last.Seq {
		return nil // the model has yet to see it
	}
	o := newOffering(v, v.OfferedLater(), true)
	o.add(c.wanted(v), mostFor(v))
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

// repliedUpTo returns how many entries a path has up to its last reply.
func repliedUpTo(path []chat.Entry) int {
	for i := range slices.Backward(path) {
		if path[i].IsReply() {
			return i + 1
		}
	}
	return 0
}

// offering is an offer while it is put together.
type offering struct {
	chat.Offer
	view   *window.View
	shown  map[string]bool // the tools that are in view with it
	tokens int
}

// newOffering starts an offer that is to stand beside others. It names the unlisted tools that those do not.
func newOffering(v *window.View, beside *chat.Offer, opens bool) *offering {
	o := &offering{Offer: chat.Offer{Opens: opens}, view: v, shown: map[string]bool{}}
	for _, tool := range beside.Tools {
		o.shown[tool.Name] = true
	}
	for _, name := range v.Deferral.Unlisted {
		if !slices.Contains(beside.Names, name) {
			o.Names = append(o.Names, name)
		}
	}
	o.tokens = v.Count(v.OfferText(&o.Offer))
	return o
}

func (o *offering) lacks(t *tool) bool { return !o.shown[t.Name] && o.view.Deferral.Defers(t.Name) }

// add adds each of some tools that is not in view and still fits a budget for the whole offer, and returns its size.
func (o *offering) add(tools []*tool, budget int) int {
	const mostBytesPerToken = 8 // so that what is far too large is not counted
	for _, t := range tools {
		if !o.lacks(t) || o.tokens+len(t.Text)/mostBytesPerToken > budget {
			continue
		}
		if tokens := o.tokens + o.view.Count(t.Text); tokens <= budget {
			o.Tools = append(o.Tools, t.Schema)
			o.shown[t.Name] = true
			o.tokens = tokens
		}
	}
	return o.tokens
}
