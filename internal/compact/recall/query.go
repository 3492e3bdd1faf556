package recall

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// query is what is searched for: a request and, if that is a follow-up, the turn before it.
type query []queryText

type queryText struct {
	terms   []string // each once, the rarest first
	excerpt string   // the part of the text that is embedded

	vector   Vector  // nil without an embedder
	baseline float64 // the vector's mean cosine with the conversation's passages
}

func (q query) terms() (all []string) {
	for _, text := range q {
		all = append(all, text.terms...)
	}
	return all
}

func (x *Index) distinctTerms(text string) []string {
	terms := x.stems.Terms(chat.Ends(text, maxQueryBytes))
	slices.Sort(terms)
	return slices.Compact(terms)
}

func (x *Index) parse(text string) queryText {
	terms := x.distinctTerms(text)
	if len(terms) > maxQueryTerms { // terms that no passage has are the rarest of all, and would take every place
		terms = slices.DeleteFunc(terms, func(term string) bool { return len(x.postings[term]) == 0 })
	}
	slices.SortStableFunc(terms, func(a, b string) int { return cmp.Compare(x.idf(b), x.idf(a)) })
	return queryText{terms: terms[:min(len(terms), maxQueryTerms)], excerpt: chat.Ends(text, passageBytes)}
}

// queryFor returns the query for a request. A follow-up is a question that names nothing new, such as "and when was
// that?", after a turn that recalled something. It needs that turn's words too.
func (x *Index) queryFor(v *window.View, request string) query {
	own := x.parse(request)
	namesNothing := len(own.terms) == 0 || len(own.terms) == 1 && len(x.postings[own.terms[0]]) > 0
	if before, recalled := lastTurn(v); recalled && namesNothing && endsIn(request, questionMarks) {
		return query{own, x.parse(before)}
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

// The marks that end a sentence.
const (
	questionMarks    = "?？؟\u037e፧" // Latin, Chinese, Arabic, Greek and Ethiopic
	exclamationMarks = "!！"
	sentenceMarks    = ".。" + questionMarks + exclamationMarks
)

// endsIn reports whether the last character of text, apart from white space, is one of marks.
func endsIn(text, marks string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimSpace(text))
	return strings.ContainsRune(marks, last)
}

// form is the kind of a request, judged by its punctuation alone, so that it works in any language.
type form int

const (
	question form = iota // nothing but questions
	command              // one sentence that is neither asked nor exclaimed
	remark               // anything else: the user is mostly telling something
)

func (x *Index) formOf(request string) form {
	request = chat.Ends(strings.TrimSpace(request), maxQueryBytes)
	questions, others := 0, 0
	for start, end := range spans(request, 0) {
		switch sentence := request[start:end]; {
		case endsIn(sentence, questionMarks):
			questions++
		case len(x.stems.Terms(sentence)) > 0: // one of stop words alone, such as "Thanks.", does not count
			others++
		}
	}
	switch {
	case others == 0:
		return question
	case others == 1 && questions == 0 && !endsIn(request, exclamationMarks):
		return command
	}
	return remark
}
