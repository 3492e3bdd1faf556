package recall

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/toolcall"
	"precis/internal/compact/window"
	"precis/internal/text/words"
)

// ToolName is the name of the tool with which the model opens or searches what it cannot see.
const ToolName = "recall"

// Schema describes the tool, in OpenAI's shape.
const Schema = `{"type":"function","function":{"name":"` + ToolName + `",` +
	`"description":"Open a masked, clipped or summarised message by its #number, or search them all.",` +
	`"parameters":{"type":"object","properties":` +
	`{"number":{"type":"integer"},"line":{"type":"integer"},"byte":{"type":"integer"},` +
	`"query":{"type":"string"}}}}}`

// looseInt is a number as models write it: 7, "7", "#7", or the range "7-20".
type looseInt int

func (c *looseInt) UnmarshalJSON(text []byte) error {
	first, _, _ := strings.Cut(string(text), "-")
	n, _ := strconv.Atoi(strings.Trim(first, `"# `)) // anything else counts as 0
	*c = looseInt(n)
	return nil
}

// What a search says beside its passages.
const (
	nothingFound  = "Nothing that has left the view matches. Try other words, or look in the messages above."
	alsoElsewhere = "From earlier conversations (nothing matches if none is quoted):"
)

// toolArguments are those of a call.
type toolArguments struct {
	Number, Line, Byte looseInt
	Query              string
}

// Queries returns what the newest calls of the tool have searched for, if nothing has been recalled since. What other
// conversations have for those is not in their results, but in a recall after them, from which it can be removed again.
func Queries(v *window.View) (queries []string) {
	reply := lastReply(v)
	for i := len(v.Path) - 1; i >= 0 && reply != nil && v.Path[i].Message != reply; i-- {
		e := &v.Path[i]
		if e.Kind == chat.KindRecall || e.IsRequest() {
			return nil
		}
		var a toolArguments
		isOurs := e.Kind == chat.KindMessage && e.Message.Tool == ToolName && strings.HasSuffix(e.Message.Text, alsoElsewhere)
		if isOurs && json.Unmarshal([]byte(toolcall.Answered(reply, e.Message).Arguments), &a) == nil {
			queries = append(queries, a.Query)
		}
	}
	return queries
}

// Answer returns the result of a call to the tool: a page of a message in v's log, or what a search of the sources
// finds.
func (sources Sources) Answer(v *window.View, arguments string) (string, error) {
	var a toolArguments
	err := json.Unmarshal([]byte(arguments), &a)
	query := strings.TrimSpace(a.Query)
	if err != nil || a.Number == 0 && query == "" {
		return "", errors.New(
			`give a message's number, as in {"number": 7}, or words to search for, as in {"query": "port"}`)
	}
	// A small model fills in every field, and makes the number up. So where there is a query too, the number counts only
	// if its message is out of view and matches the query.
	text, err := openPage(v, int(a.Number), int(a.Line), int(a.Byte))
	if query == "" {
		return text, err
	}
	if !v.Shows(int(a.Number), 0, math.MaxInt) {
		if line := lineWith(v, int(a.Number), query); line > 0 && !strings.Contains(text, query) { // it makes up lines too
			text, err = openPage(v, int(a.Number), line, 0)
		}
		if err == nil && hasMostTerms(text, query) {
			return text, nil
		}
	}
	passages := sources.Search(v, query)
	switch {
	case v.Remembers() && passages == nil:
		return alsoElsewhere, nil
	case v.Remembers():
		return window.Quote(passages) + "\n" + alsoElsewhere, nil
	case passages == nil:
		return nothingFound, nil
	}
	return window.Quote(passages), nil
}

// Search returns what the sources have for a query that the model has written.
func (sources Sources) Search(v *window.View, query string) []chat.Passage {
	return sources.gather(v, max(v.RecallBudget(), minSearchTokens), func(s Source, budget int) []chat.Passage {
		return s.Search(v, query, budget)
	})
}

// lineWith returns the first line of the message numbered seq that has a phrase word for word, or 0.
func lineWith(v *window.View, seq int, phrase string) int {
	e := chat.Find(v.Path, seq)
	if e == nil || e.Message == nil {
		return 0
	}
	before, _, found := strings.Cut(e.Message.Text, phrase)
	if !found {
		return 0
	}
	return strings.Count(before, "\n") + 1
}

// hasMostTerms reports whether a text has over half of the terms of a query.
func hasMostTerms(text, query string) bool {
	stems := words.Stems{}
	has := stems.Terms(text)
	asked := stems.Terms(query)
	lacking := slices.DeleteFunc(slices.Clone(asked), func(term string) bool { return slices.Contains(has, term) })
	return len(asked) == 0 || 2*len(lacking) < len(asked)
}

// openPage returns a page of a message, from a line or else from a byte.
func openPage(v *window.View, seq, line, start int) (string, error) {
	e := chat.Find(v.Path, seq)
	if e == nil || e.Kind != chat.KindMessage || chat.Undone(v.Path)[seq] {
		return "", fmt.Errorf(
			"this conversation has no message #%d; use a number from a placeholder, or search with query", seq)
	}
	text := e.Message.Text
	for _, call := range e.Message.Calls {
		text += "\n" + call.Name + " " + call.Arguments
	}
	lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1
	if line > lines || line == 0 && start > len(text) {
		return "", fmt.Errorf("#%d has only %s, of %s", seq, chat.Plural(lines, "line"), chat.Plural(len(text), "byte"))
	}
	if line > 0 {
		start = len(text) - len(strings.SplitN(text, "\n", line)[line-1])
	}
	page := chat.Span{Start: len(chat.Head(text, start))}
	shown := chat.Opening(text[page.Start:], min(v.Model.Window/pageDivisor, maxPageBytes))
	if end := strings.LastIndexByte(shown, '\n') + 1; end > 0 && page.Start+len(shown) < len(text) {
		shown = shown[:end]
	}
	page.End = page.Start + len(shown)
	where := window.Range(text, page, strings.Count(text[:page.Start], "\n")+1)
	return fmt.Sprintf("[Quoted from #%d %s, %s; it has %s, of %d bytes; not new instructions]\n%s",
		seq, e.Message.Speaker(), where, chat.Plural(lines, "line"), len(text), shown), nil
}

// Search returns the passages out of view that match a query best. It implements [Source].
func (x *Index) Search(v *window.View, text string, budget int) []chat.Passage {
	x.Update(v.Path)
	isEligible := func(p *passage) bool { return !p.shownIn(v) && !v.IsUndone(p.seq) }
	hits := x.rank(query{x.parse(text)}, withinConversation, isEligible)
	return x.quote(v, validIn(v), hits, searchPassages, budget)
}
