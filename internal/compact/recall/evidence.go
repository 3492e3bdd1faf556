package recall

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// "How do I train a puppy?" fits an old chat about a puppy as well as "What is my dog's name?" does. What tells them apart
// is that the second is about someone. These lists only choose what to show: in a language that they lack, a request
// needs a closer match, or a name.
var (
	// possessives are "my" and "our" in English, German, Dutch, French, Spanish, Portuguese, Italian and Russian.
	possessives = words.Set(words.Fold(`my our mein meine meinem meinen meiner meines unser unsere unserem unseren unserer
		mijn onze mon ma mes notre mi mis nuestro nuestra nuestros meu minha meus nosso nossa mio mia miei nostro nostra
		мой моя мое мои моего моей наш наша наше наши`))
	// ownPast are other words, and pairs of them, with which people ask about themselves or an earlier talk.
	ownPast = words.Set(words.Fold(`we remember remind am_i was_i did_i have_i i_have i_told i_said i_mentioned i_live i_work
		about_me you_said you_told did_you last_time wir erinnerst habe_ich bin_ich nous souviens recuerdas lembra ricordi
		мы помнишь у_меня 我的 我们 记得 私の 覚え`))
)

// isPersonal reports whether a request is about its user.
func isPersonal(request string) bool {
	last := ""
	for word := range words.In(chat.Ends(request, maxQueryBytes)) {
		if possessives[word] || ownPast[word] || ownPast[last+"_"+word] {
			return true
		}
		last = word
	}
	return false
}

// namesIn returns the terms of the words in a text that start with a capital.
func (x *Index) namesIn(text string) (terms []string) {
	for field := range strings.FieldsSeq(chat.Ends(text, maxQueryBytes)) {
		if first, _ := utf8.DecodeRuneInString(field); unicode.IsUpper(first) {
			terms = append(terms, x.stems.Terms(field)...)
		}
	}
	return terms
}

// ownNames returns those of them that follow a possessive and one word, as in "my daughter Ines".
func (x *Index) ownNames(text string) (terms []string) {
	fields := strings.Fields(text)
	for i := 2; i < len(fields); i++ {
		if possessives[words.Fold(fields[i-2])] {
			terms = append(terms, x.namesIn(fields[i])...)
		}
	}
	return terms
}

// evidence returns the hit that is the best reason to think that a request needs another conversation, and how good
// that is: its fit, weighted by whom the two are about.
func (s *search) evidence() (best hit, strength float32) {
	request := &s.query[len(s.query)-1] // a follow-up goes by the turn before it
	all := s.x.distinctTerms(s.text)
	about := subject{terms: request.terms, names: s.x.namesIn(s.text)}
	about.isUser = len(all) <= maxPersonalTerms && s.x.formOf(s.text) != remark && isPersonal(s.text)
	best = s.hits[0]
	for _, h := range s.hits {
		m := s.x.match(request, h.id)
		if len(all) > maxQueryTerms { // the query has only those that occur, which would make it match anything
			m = m.diluted(float32(len(request.terms)) / float32(len(all)))
		}
		if weighted := m.fit() * s.evidenceWeight(&s.x.passages[h.id], about); weighted > strength {
			best, strength = h, weighted
		}
	}
	return best, strength
}

// diluted returns m for a text of which the query has only a share.
func (m match) diluted(share float32) match {
	m.coverage *= share
	if !m.hasVectors {
		m.closeness = m.coverage
	}
	return m
}

// subject is what a request is about.
type subject struct {
	terms  []string
	names  []string // those of them that it writes with a capital
	isUser bool
}

func (s *search) evidenceWeight(p *passage, about subject) float32 {
	isNamed := func(name string) bool { return slices.Contains(about.names, name) }
	isUsers := p.message.IsRequest()
	switch {
	case p.speaker != "" && slices.Contains(about.terms, p.speaker):
		return aboutWeight
	case isUsers && (about.isUser || slices.ContainsFunc(s.x.ownNames(p.text()), isNamed)):
		return aboutWeight
	case about.isUser && p.message.Role != chat.Assistant, p.from.file != "":
		return materialWeight
	case about.isUser:
		return 1
	case len(about.terms) <= 1, p.isQuestion, p.message.Role == chat.Assistant: // one word matches by chance
		return weakWeight
	}
	return 1
}
