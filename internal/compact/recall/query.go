package recall

import (
	"cmp"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// maxQuery is the bytes at either end of a text that it is searched by. A search runs at every keystroke.
const maxQuery = 2000

// query is what is searched for: a request, and perhaps the turn before it.
type query []part

type part struct {
	terms []string // each once, the rarest first
	gist  string   // as much of the text as is embedded

	vector, centred Vector  // nil without an embedder
	usual           float64 // the vector's cosine with the usual passage
}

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

func (x *Index) part(text string) part {
	terms := x.distinctTerms(text)
	if len(terms) > mostTerms {
		terms = slices.DeleteFunc(terms, func(term string) bool { return len(x.postings[term]) == 0 })
	}
	slices.SortStableFunc(terms, func(a, b string) int { return cmp.Compare(x.rarity(b), x.rarity(a)) })
	return part{terms: terms[:min(len(terms), mostTerms)], gist: chat.Ends(text, passageBytes)}
}

// queryFor returns the query of a request. A question such as "and when was that?" names nothing new. If the turn
// before it was about the past, it needs that turn's words.
func (x *Index) queryFor(v *window.View, request string) query {
	own := x.part(request)
	namesNothing := len(own.terms) == 0 || len(own.terms) == 1 && len(x.postings[own.terms[0]]) > 0
	if before, recalled := lastTurn(v); recalled && namesNothing && isQuestion(request) {
		return query{own, x.part(before)}
	}
	return query{own}
}

// lastTurn returns the start of the latest request and of the last reply to it, and whether it recalled anything.
func lastTurn(v *window.View) (text string, recalled bool) {
	reply := ""
	for i := range slices.Backward(v.Path) {
		switch e := &v.Path[i]; {
		case e.IsRequest():
			return chat.Head(e.Message.Text, passageBytes/2) + "\n" + reply, recalled
		case e.IsReply():
			reply = cmp.Or(reply, chat.Head(e.Message.Text, passageBytes/2))
		case e.Kind == chat.KindRecall:
			recalled = true
		}
	}
	return "", false
}

// questionMarks are those of Latin, Chinese, Arabic, Greek, Armenian and Ethiopic writing.
const questionMarks = "?？؟\u037e՞፧"

const exclamationMarks = "!！"

func isQuestion(sentence string) bool { return endsIn(sentence, questionMarks) }

// endsIn allows for a quotation mark or a bracket after the mark.
func endsIn(sentence, marks string) bool {
	const lastBytes = 6
	return strings.ContainsAny(chat.Tail(strings.TrimSpace(sentence), lastBytes), marks)
}

// form is what a request looks like, by its stops alone.
type form int

const (
	asking   form = iota // nothing but questions
	ordering             // one sentence, as an order is
	telling              // anything else, and what is exclaimed
)

func (x *Index) formOf(request string) form {
	request = chat.Ends(strings.TrimSpace(request), maxQuery)
	questions, others := 0, 0
	for start, end := range spans(request, 0) {
		switch sentence := request[start:end]; {
		case isQuestion(sentence):
			questions++
		case len(x.stems.Terms(sentence)) > 0: // "Thanks." tells nothing
			others++
		}
	}
	switch {
	case others == 0:
		return asking
	case others == 1 && questions == 0 && !endsIn(request, exclamationMarks):
		return ordering
	}
	return telling
}
