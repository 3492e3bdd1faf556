package window

import (
	"strings"

	"precis/internal/chat"
)

// Basis is what, with the log, lets a browser work out the gauge and the plan of a draft as the server will.
type Basis struct {
	Seq   int   `json:"seq"` // the end of the path that was counted
	Rules Rules `json:"rules"`
	Load  Load  `json:"load"`
	Seam  *Seam `json:"seam,omitempty"` // nil while a turn runs
	// Embeds says that the server also recalls by meaning, so a browser must ask it what a draft would recall.
	Embeds bool `json:"embeds,omitempty"`
	// WordsAlone tells the user why the server does not, when it should.
	WordsAlone string `json:"words_alone,omitempty"`
	// RejectedAt is what the ladder remembers of a summary that did not pay.
	RejectedAt int `json:"rejected_at,omitempty"`
}

// Seam is the place in the rendered prompt where the next request will stand. A draft is counted between its
// neighbours, because tokens may form across its ends.
type Seam struct {
	Rest   int    `json:"rest"` // tokens in the prompt outside Before, the draft and After
	Before string `json:"before"`
	After  string `json:"after"`
	Trim   bool   `json:"trim"` // the template trims white space from a message
}

// Count returns the tokens in the whole prompt, with a request as RequestText gives it in the seam.
// The function raw counts text with its control tokens live.
func (s *Seam) Count(request string, raw func(string) int) int {
	if s.Trim {
		request = strings.Trim(request, " \t\n\v\f\r")
	}
	return s.Rest + raw(s.Before+request+s.After)
}

// WithOffer returns the text of a request with the tools that are offered for it, which may be nil.
func (r *Rules) WithOffer(offer *chat.Offer, request string) string {
	return join(r.Model.Template.Defuse(r.OfferText(offer)), request)
}

// RequestText returns a request, with the passages recalled for it, as the engine gets them.
func (r *Rules) RequestText(request string, recalled []chat.Passage) string {
	text := escapeMarkers(request)
	if recalled != nil {
		text = join(Quote(recalled), text)
	}
	return r.Model.Template.Defuse(text)
}
