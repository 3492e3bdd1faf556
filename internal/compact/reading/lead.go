package reading

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/text/words"
)

const (
	// maxBlindWindows is the size, in windows, up to which a document is read whole for want of a passage.
	maxBlindWindows = 4
	// stretch is the bytes of a document in which a term is counted once.
	stretch = 1 << 10
)

// wordsFindNothing reports whether a request has just brought small documents, and has no word that points to a place
// in them. They have no vectors yet, so any passage would be a blind guess.
func wordsFindNothing(v *window.View, r *chat.Reading) bool {
	stems := words.Stems{}
	asked := stems.Terms(chat.Ends(v.QuestionAt(r.Question), maxRequest))
	having := map[string]int{} // stretches, by term
	stretches := 0
	for _, d := range v.Documents() {
		isNew := d.Seq >= chat.TurnStart(v.Path) && !d.Message.IsResult()
		if !isNew {
			continue
		}
		text := d.Message.Text
		if d.Message.IsRequest() {
			text = besides(r.Question, text).In(text)
		}
		if stretches*stretch+len(text) > maxBlindWindows*v.Model.Window*chat.RoughBytesPerToken {
			return false
		}
		for ; text != ""; stretches++ {
			next := chat.Head(text, stretch)
			for _, term := range slices.Compact(slices.Sorted(slices.Values(stems.Terms(next)))) {
				having[term]++
			}
			text = text[max(len(next), 1):]
		}
	}
	points := func(term string) bool { return having[term] > 0 && 2*having[term] < stretches }
	return stretches > 0 && !slices.ContainsFunc(asked, points)
}
