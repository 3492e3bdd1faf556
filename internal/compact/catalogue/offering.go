package catalogue

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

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

// leftOut names the wanted tools that o lacks, although each could be shown alone.
func (o *offering) leftOut(wanted []*tool) (names []string) {
	for _, t := range wanted {
		if o.lacks(t) && canShow(o.view, t) && !slices.Contains(names, t.Name) {
			names = append(names, t.Name)
		}
	}
	return names
}

// add adds each of some tools that is not in view and still fits a budget for the whole offer.
func (o *offering) add(tools []*tool, budget int) {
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
}

// repeatFirst shows the first wanted tool again, if o has no other and only the opening offer has that. A small model
// that has asked for a tool calls it if its schema is near, and else asks again or describes the call.
func (o *offering) repeatFirst(wanted []*tool, budget int) {
	if o.Tools == nil && wanted != nil && !slices.Contains(o.view.OfferedLater().ToolNames(), wanted[0].Name) {
		delete(o.shown, wanted[0].Name)
		o.add(wanted[:1], budget)
	}
}

// insteadOfOpening returns a new opening offer of the wanted tools, if o lacks one for which only that makes room.
// The cache is worth less than a tool that the model has asked for.
func (o *offering) insteadOfOpening(wanted []*tool) *chat.Offer {
	lacking := slices.DeleteFunc(slices.Clone(wanted), func(t *tool) bool { return !o.lacks(t) })
	if len(lacking) == 0 || o.view.OpeningOfferSize() == 0 || !hasSeen(o.view, o.view.OpeningOffer()) {
		return nil
	}
	instead := newOffering(o.view, o.view.OfferedLater(), true)
	instead.add(slices.Concat(lacking, wanted), mostFor(o.view))
	if !slices.ContainsFunc(lacking, func(t *tool) bool { return instead.shown[t.Name] }) {
		return nil
	}
	return &instead.Offer
}
