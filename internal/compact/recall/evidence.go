package recall

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// "How do I train a puppy?" fits an old chat about a puppy as well as "What is my dog's name?" does. What tells them
// apart is that the second is about someone. These lists only choose what to show: in a language that they lack, a
// request needs a closer match, or a name.
var (
	// possessives are "my" and "our" in English, German, Dutch, French, Spanish, Portuguese, Italian and Russian.
	possessives = words.Set(words.Fold(`my our mein meine meinem meinen meiner meines unser unsere unserem unseren unserer
		mijn onze mon ma mes notre mi mis nuestro nuestra nuestros meu minha meus nosso nossa mio mia miei nostro nostra
		мой моя мое мои моего моей наш наша наше наши 我的 私の`))
	// ownPast are other words, and pairs of them, with which people ask about themselves or an earlier talk.
	ownPast = words.Set(words.Fold(`we remember remind am_i was_i did_i do_i have_i i_told i_said i_mentioned about_me
		you_said you_told did_you last_time wir erinnerst habe_ich bin_ich nous souviens recuerdas lembra ricordi
		мы помнишь у_меня 我们 记得 覚え`))
	// englishOpeners are how an order or a question starts, which often has no question mark. Its words are no facts.
	englishOpeners = words.Set(`what how why who when where which is are can could would should write explain give tell
		describe list make create suggest translate summarize summarise act imagine pretend provide compose draft please`)
)

// isPersonal reports whether a request is about its user. In a long one, "my" mostly belongs to a task.
func isPersonal(request string) bool {
	if len(request) > maxPersonalBytes {
		return false
	}
	last := ""
	for word := range words.In(request) {
		if last == "how" && word == "do" { // "How do I" is how anyone asks
			continue
		}
		if possessives[word] || ownPast[word] || ownPast[last+"_"+word] {
			return true
		}
		last = word
	}
	return false
}

// setsTask reports whether a message of the user's asks for something, as far as its form shows.
func setsTask(text string) bool {
	for word := range words.In(chat.Head(text, passageBytes)) {
		return englishOpeners[word]
	}
	return false
}

// namesIn returns the terms of the names in a text: the words with a capital that open no sentence. The closest are
// those that follow a possessive and one word, as in "my daughter Ines".
func (x *Index) namesIn(text string) (all, closest []string) {
	fields := strings.Fields(text)
	for i := 1; i < len(fields); i++ {
		if first, _ := utf8.DecodeRuneInString(fields[i]); !unicode.IsUpper(first) || endsIn(fields[i-1], sentenceMarks) {
			continue
		}
		all = append(all, x.stems.Terms(fields[i])...)
		if i > 1 && possessives[words.Fold(fields[i-2])] {
			closest = append(closest, x.stems.Terms(fields[i])...)
		}
	}
	return all, closest
}

// evidence returns the hit that is the best reason to think that a request needs another conversation, and how good
// that is: its fit, weighted by whom the two are about.
func (s *search) evidence() (best hit, strength float32) {
	request := s.subject()
	all := s.x.distinctTerms(s.text)
	isAboutUser := isPersonal(s.text) && s.form() != remark || s.before != ""
	best = s.hits[0]
	for _, h := range s.hits {
		m := s.x.match(request, h.id)
		if len(all) > maxQueryTerms { // the query has only those that occur, which would make it match anything
			m = m.diluted(float32(len(request.terms)) / float32(len(all)))
		}
		if weighted := m.fit() * s.evidenceWeight(&s.x.passages[h.id], request.terms, isAboutUser); weighted > strength {
			best, strength = h, weighted
		}
	}
	return best, strength
}

// subject returns what the request is about, which for a follow-up is the turn before it.
func (s *search) subject() *queryText { return &s.query[len(s.query)-1] }

// form is the request's. A short one that opens with a question counts as that, whatever follows.
func (s *search) form() form {
	if len(s.text) <= maxPersonalBytes && endsIn(s.text[:min(sentence(s.text), len(s.text))], questionMarks) {
		return question
	}
	return s.x.formOf(s.text)
}

// diluted returns m for a text of which the query has only a share.
func (m match) diluted(share float32) match {
	m.coverage *= share
	if !m.hasVectors {
		m.closeness = m.coverage
	}
	return m
}

func (s *search) evidenceWeight(p *passage, terms []string, isAboutUser bool) float32 {
	isAsked := func(term string) bool { return slices.Contains(terms, term) }
	var names, closest []string
	tells := p.message.IsRequest() && !setsTask(p.text())
	if p.message.IsRequest() {
		names, closest = s.x.namesIn(p.text())
	}
	switch {
	case tells && isAboutUser, len(terms) <= maxAboutTerms && slices.ContainsFunc(append(closest, p.speaker), isAsked):
		return aboutWeight
	case p.from.file != "", isAboutUser && p.message.Role != chat.Assistant:
		return materialWeight
	case tells && len(terms) <= maxNamingTerms && slices.ContainsFunc(names, isAsked):
		return materialWeight
	case isAboutUser:
		return 1
	case len(terms) <= 1, p.isQuestion, !tells && !p.message.IsObservation(): // one word matches by chance
		return weakWeight
	}
	return 1
}
