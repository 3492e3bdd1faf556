package recall

import (
	"cmp"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/window"
)

// maxQuery is the bytes at either end of a text that it is searched by. A search runs at every keystroke.
const maxQuery = 2000

// query is what is searched for: a request, and perhaps the turn before it.
type query []part

type part struct {
	terms  []string // each once, the rarest first
	gist   string   // as much of the text as is embedded
	weight float32
}

func (q query) own() part { return q[0] }

func (q query) followsUp() bool { return len(q) > 1 }

func (q query) terms() (all []string) {
	for _, part := range q {
		all = append(all, part.terms...)
	}
	return all
}

func (x *Index) distinctTerms(text string) []string {
	terms := x.stems.Terms(chat.Ends(text, maxQuery))
	slices.Sort(terms)
	return slices.Compact(terms)
}

func (x *Index) part(text string, weight float32) part {
	terms := x.distinctTerms(text)
	if len(terms) > mostTerms {
		terms = slices.DeleteFunc(terms, func(term string) bool { return len(x.postings[term]) == 0 })
	}
	slices.SortStableFunc(terms, func(a, b string) int { return cmp.Compare(x.rarity(b), x.rarity(a)) })
	return part{terms: terms[:min(len(terms), mostTerms)], gist: chat.Ends(text, passageBytes), weight: weight}
}

// earlierWeights is what the turn before a question weighs, by the number of terms that the question has of its own.
var earlierWeights = []float32{1, 0.5, 0.3}

// earlierTerms is the most terms that the turn before weighs as, or a long one would drown the question.
const earlierTerms = 4

// queryFor returns the query of a request. A short question, such as "and when was that?", needs the turn before it.
func (x *Index) queryFor(v *window.View, request string) query {
	own := x.part(request, 1)
	if len(own.terms) >= len(earlierWeights) || !isQuestion(request) {
		return query{own}
	}
	before := lastTurn(v)
	earlier := x.part(before.request+"\n"+before.reply, earlierWeights[len(own.terms)])
	if len(earlier.terms) == 0 {
		return query{own}
	}
	if len(own.terms) == 0 {
		own.weight = 0 // such words mean nothing either
	} else {
		earlier.weight *= min(1, earlierTerms/float32(len(earlier.terms)))
	}
	return query{own, earlier}
}

// turn is the start of a request, and of the last reply to it.
type turn struct {
	request, reply string
	recalled       bool // it needed something from out of view
}

func lastTurn(v *window.View) (t turn) {
	for i := range slices.Backward(v.Path) {
		e := &v.Path[i]
		switch {
		case e.IsRequest():
			t.request = chat.Head(e.Message.Text, passageBytes/2)
			return t
		case e.IsReply() && t.reply == "":
			t.reply = chat.Head(e.Message.Text, passageBytes/2)
		case e.Kind == chat.KindRecall:
			t.recalled = true
		}
	}
	return turn{}
}

// questionMarks are those of Latin, Chinese, Arabic, Greek, Armenian and Ethiopic writing.
const questionMarks = "?？؟\u037e՞፧"

func isQuestion(sentence string) bool {
	return strings.ContainsAny(chat.Tail(strings.TrimSpace(sentence), 6), questionMarks)
}

// asked returns the terms of a request's questions, and their share of all its terms. A lone sentence without a stop is
// a question too, as many people type one.
func (x *Index) asked(request string) (terms []string, share float32) {
	request = chat.Ends(strings.TrimSpace(request), maxQuery)
	var questions strings.Builder
	for start, end := range spans(request, 0) {
		sentence := request[start:end]
		isOpen := sentence == request && !strings.ContainsAny(chat.Tail(sentence, len("。")), ".!。！")
		if isOpen || isQuestion(sentence) {
			questions.WriteString(sentence + "\n")
		}
	}
	terms = x.distinctTerms(questions.String())
	all := len(x.distinctTerms(request))
	switch {
	case all > 0:
		return terms, float32(len(terms)) / float32(all)
	case questions.Len() > 0:
		return nil, 1
	}
	return nil, 0
}
