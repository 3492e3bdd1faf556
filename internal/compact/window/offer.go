package window

// Where tools would crowd the window, they are deferred: the engine is told only of two that find and call the others,
// and offers in the conversation show those. Package catalogue decides on the offers.

import (
	"slices"
	"strings"

	"precis/internal/chat"
)

// The labels of an offer.
const (
	namesOpening = "[More tools that you can load with "
	toolsOpening = "[Loaded tools, to call with "
	toolsClosing = "[End of tools]"
)

// Deferral says how the model reaches the tools that are not declared to the engine.
type Deferral struct {
	Finder   string   `json:"finder"`        // the tool that brings deferred ones into view
	Caller   string   `json:"caller"`        // the tool through which they are called
	Declared []string `json:"declared"`      // the tools that are called directly, those two among them
	Deferred int      `json:"deferred"`      // how many others the chat or the client has
	Own      []string `json:"own,omitempty"` // the server's tools that are deferred with them
	// Room is the tokens that a prompt has beside the system prompt and the declared tools.
	Room int `json:"-"`
	// Unlisted names the tools that have come since the Finder's list was made, and that offers must therefore name.
	Unlisted []string `json:"-"`
	// Schemas has the text of each deferred tool, by name. A browser has none, and trusts the log.
	Schemas map[string]string `json:"-"`
}

// Defers reports whether a tool of that name can only be called through the Caller. The deferral may be nil.
func (d *Deferral) Defers(name string) bool { return d != nil && !slices.Contains(d.Declared, name) }

// current returns an offer without the tools that have been removed or changed since it was made.
func (d *Deferral) current(offer *chat.Offer) *chat.Offer {
	switch {
	case d == nil || offer == nil:
		return new(chat.Offer)
	case d.Schemas == nil:
		return offer
	}
	isStale := func(tool chat.Schema) bool { return d.Schemas[tool.Name] != tool.Text }
	isGone := func(name string) bool { return d.Schemas[name] == "" }
	return &chat.Offer{
		Tools: slices.DeleteFunc(slices.Clone(offer.Tools), isStale),
		Names: slices.DeleteFunc(slices.Clone(offer.Names), isGone),
	}
}

// OfferText returns an offer, which may be nil, as the model gets it.
func (r *Rules) OfferText(offer *chat.Offer) string {
	offer = r.Deferral.current(offer)
	var lines []string
	if len(offer.Names) > 0 {
		lines = append(lines, namesOpening+r.Deferral.Finder+"]", oneLine(strings.Join(offer.Names, ", ")))
	}
	if len(offer.Tools) > 0 {
		lines = append(lines, toolsOpening+r.Deferral.Caller+"]")
	}
	for _, tool := range offer.Tools {
		lines = append(lines, escapeMarkers(tool.Text))
	}
	if lines == nil {
		return ""
	}
	return strings.Join(append(lines, toolsClosing), "\n")
}

// laterOfferText returns an offer that stands among the messages. After a search, a small model would explain the tools
// in place of calling one. It does call one if the request comes last, with no label over it.
func (v *View) laterOfferText(e *chat.Entry) string {
	const longestRepeated = 1000 // bytes
	text := v.OfferText(e.Offer)
	if !e.Offer.Resumes || v.Deferral == nil {
		return text
	}
	if names := e.Offer.LeftOut; names != nil {
		text = join(text, "There was no room to load these too: "+oneLine(strings.Join(names, ", "))+". Load one at a time.")
	}
	at := slices.IndexFunc(v.Path, func(other chat.Entry) bool { return other.Seq == e.Seq })
	for _, earlier := range slices.Backward(v.Path[:at]) {
		if !earlier.IsRequest() || v.undone[earlier.Seq] {
			continue
		}
		if request := earlier.Message; len(request.Text) <= longestRepeated && request.Media == nil {
			return join(text, escapeMarkers(request.Text))
		}
		break
	}
	if e.Offer.Tools == nil {
		return text
	}
	return join(text, "If one of these tools serves the user's request, call it now with "+v.Deferral.Caller+".")
}

// OpeningOffer returns the entry of the opening offer, or nil. It may be a compaction's.
func (v *View) OpeningOffer() *chat.Entry {
	if v.Deferral == nil {
		return nil
	}
	for i := range slices.Backward(v.Path) {
		if e := &v.Path[i]; e.Offer != nil && e.Offer.Opens && !v.undone[e.Seq] {
			return e
		}
	}
	return nil
}

// HasDeferred reports whether tools are deferred, or were earlier, so that the model may copy calls from then.
func (v *View) HasDeferred() bool {
	return v.Deferral != nil || slices.ContainsFunc(v.Path, func(e chat.Entry) bool { return e.Offer != nil })
}

// placeOpeningOffer makes an item of the opening offer, if that has anything to show.
func (v *View) placeOpeningOffer() {
	e := v.OpeningOffer()
	if e == nil {
		return
	}
	if text := v.OfferText(e.Offer); text != "" {
		v.opening = &Item{Seq: e.Seq, Original: offerNote(text), Tokens: v.Estimate(text)}
	}
}

func offerNote(text string) *chat.Message {
	return &chat.Message{Role: chat.Note, Name: string(chat.KindOffer), Text: text}
}

// IsOffer reports whether the item shows deferred tools.
func (item *Item) IsOffer() bool { return isNoteOf(item.Original, chat.KindOffer) }

// OpeningOfferSize returns the tokens of the opening offer. They count as fixed, since no plan frees them.
func (v *View) OpeningOfferSize() int { return v.opening.Size().Unscaled() }

// laterOffers yields the items of the other offers that are in view.
func (v *View) laterOffers(yield func(*Item) bool) {
	for i := range v.Items {
		if item := &v.Items[i]; item.IsOffer() && item.Masked == nil && !yield(item) {
			return
		}
	}
}

// Offered returns all the offers in view as one.
func (v *View) Offered() *chat.Offer {
	all := v.OfferedLater()
	if v.opening != nil {
		opening := v.offerOf(v.opening)
		all.Tools = slices.Concat(opening.Tools, all.Tools)
		all.Names = slices.Concat(opening.Names, all.Names)
	}
	return all
}

// OfferedLater is Offered without the opening offer.
func (v *View) OfferedLater() *chat.Offer {
	all := new(chat.Offer)
	for item := range v.laterOffers {
		offer := v.offerOf(item)
		all.Tools = append(all.Tools, offer.Tools...)
		all.Names = append(all.Names, offer.Names...)
	}
	return all
}

func (v *View) offerOf(item *Item) *chat.Offer {
	return v.Deferral.current(chat.Find(v.Path, item.Seq).Offer)
}
