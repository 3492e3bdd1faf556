package reading

// A lead is a word of a request that points to a place in a text: the text has it, in under half of its stretches.

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/text/words"
)

const (
	// maxBlindWindows is the size, in windows, up to which a document is read whole for want of a passage.
	maxBlindWindows = 4
	// stretch is the bytes of a text in which a term is counted once.
	stretch = 1 << 10
)

// leads knows how widely each term of a request is spread over some texts.
type leads struct {
	stems     words.Stems
	having    map[string]int // stretches, by term
	stretches int
}

func newLeads(request string, texts ...string) *leads {
	l := &leads{stems: words.Stems{}, having: map[string]int{}}
	for _, term := range l.stems.Terms(chat.Ends(request, maxRequest)) {
		l.having[term] = 0
	}
	for _, text := range texts {
		for ; text != ""; l.stretches++ {
			next := chat.Head(text, stretch)
			for _, term := range l.askedIn(next) {
				l.having[term]++
			}
			text = text[max(len(next), 1):]
		}
	}
	return l
}

// askedIn returns the request's terms that a text has, once each.
func (l *leads) askedIn(text string) []string {
	terms := slices.DeleteFunc(l.stems.Terms(text), func(term string) bool {
		_, isAsked := l.having[term]
		return !isAsked
	})
	return slices.Compact(slices.Sorted(slices.Values(terms)))
}

func (l *leads) isLead(term string) bool { return l.having[term] > 0 && 2*l.having[term] < l.stretches }

// bestSentence returns the first sentence in a part of a text that has the most leads. It is empty if none has any.
func (l *leads) bestSentence(text string, part chat.Span) (best chat.Span) {
	most, start := 0, part.Start
	for line := range strings.Lines(part.In(text)) {
		for _, sentence := range chat.Sentences(line) {
			found := slices.DeleteFunc(l.askedIn(sentence), func(term string) bool { return !l.isLead(term) })
			if len(found) > most {
				best, most = chat.Span{Start: start, End: start + len(sentence)}, len(found)
			}
			start += len(sentence)
		}
	}
	return best
}

// wordsFindNothing reports whether a request has just brought small documents, has no lead into them, and asks in a
// word that they lack. They have no vectors yet, so any passage would be a blind guess.
func wordsFindNothing(v *window.View, r *chat.Reading) bool {
	var texts []string
	size := 0
	for _, d := range v.Documents() {
		isNew := d.Seq >= chat.TurnStart(v.Path) && !d.Message.IsResult()
		if !isNew {
			continue
		}
		text := d.Message.Text
		if d.Message.IsRequest() {
			text = besides(r.Question, text).In(text)
		}
		texts = append(texts, text)
		size += len(text)
	}
	if size == 0 || size > maxBlindWindows*v.Model.Window*chat.RoughBytesPerToken {
		return false
	}
	l := newLeads(v.QuestionAt(r.Question), texts...)
	lacksOne := false
	for term, stretches := range l.having {
		if l.isLead(term) {
			return false
		}
		lacksOne = lacksOne || stretches == 0
	}
	return lacksOne
}
