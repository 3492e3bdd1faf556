package words

import "iter"

// Marker finds the words of a search in a text, as Passage does, or in any stretch of it.
type Marker struct{ matcher matcher }

// NewMarker returns the marker of a query for one text.
func NewMarker(text, query string) Marker { return Marker{newMatcher(text, query)} }

// Matches yields the start and the end, in bytes, of each match in a stretch of the text.
func (m Marker) Matches(stretch string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for from, to := range m.matcher.pieces(stretch) {
			if m.matcher.matches(stretch[from:to]) && !yield(from, to) {
				return
			}
		}
	}
}
