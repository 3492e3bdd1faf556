package reading

import (
	"strings"
	"sync"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// maxQuote is the bytes of a sentence that stands in for a note.
const maxQuote = 400

// notesOn returns the model's notes on the parts of some texts. Each stands under its heading, which the model may not
// repeat, and under the name of its document if there are several.
//
// A small model overlooks some finds even in a short section. So if there is room, a part in which it has found nothing
// is given by its own sentence that has the request's leads, if it has one.
func notesOn(v *window.View, texts sources, parts []chat.Part) string {
	entry := func(s *source, about chat.Span, note string) (lines string) {
		if len(texts) > 1 {
			lines = "From " + s.title + ":\n"
		}
		if heading := s.heading(about); heading != "" && !v.Reading.Audit {
			lines += heading + "\n"
		}
		return lines + note + "\n\n"
	}
	// Finding them goes through every word, and only a search needs them.
	leadsOnce := sync.OnceValue(func() *leads { return newLeads(v.Question(), texts.contents()...) })
	var alone, withQuotes strings.Builder
	for _, part := range parts {
		s, start := texts.at(part.Start)
		span := chat.Span{Start: start, End: start + part.Len()}
		switch {
		case part.Nothing:
			if sentence := leadsOnce().bestSentence(s.text, span); sentence.Len() > 0 {
				withQuotes.WriteString(entry(s, sentence, "> "+chat.Line(sentence.In(s.text), maxQuote)))
			}
		case part.Text != "":
			alone.WriteString(entry(s, span, part.Text))
			withQuotes.WriteString(entry(s, span, part.Text))
		}
	}
	if v.Count(withQuotes.String()) <= v.DocumentBudget() {
		return withQuotes.String()
	}
	return alone.String()
}
