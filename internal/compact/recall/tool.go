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
	"precis/internal/compact/window"
	"precis/internal/text/words"
)

// ToolName is the name of the tool with which a model looks back.
const ToolName = "recall"

// Schema describes the tool, in OpenAI's shape.
const Schema = `{"type":"function","function":{"name":"` + ToolName + `",` +
	`"description":"Open a masked, clipped or summarised message by its #number, or search them all.",` +
	`"parameters":{"type":"object","properties":` +
	`{"number":{"type":"integer"},"page":{"type":"integer"},"query":{"type":"string"}}}}}`

const (
	pageDivisor  = 3       // a page has a third as many bytes as the window has tokens, so that it is not clipped
	maxPageBytes = 8 << 10 // however large the window
	// The model has asked, so a search gives twice what is recalled unasked.
	mostFound       = 2 * mostUnasked
	minSearchTokens = 200
)

// count is a number as models write it: 7, "7" or "#7".
type count int

func (c *count) UnmarshalJSON(text []byte) error {
	n, _ := strconv.Atoi(strings.Trim(string(text), `"# `)) // what is no number is none
	*c = count(n)
	return nil
}

// Answer returns the result of a call to the tool. It reads the log alone, and runs nothing.
func (x *Index) Answer(v *window.View, arguments string) (string, error) {
	var a struct {
		Number, Page count
		Query        string
	}
	err := json.Unmarshal([]byte(arguments), &a)
	query := strings.TrimSpace(a.Query)
	if err != nil || a.Number == 0 && query == "" {
		return "", errors.New(
			`give a message's number, as in {"number": 7}, or words to search for, as in {"query": "port"}`)
	}
	// A small model fills in every field, and makes the number up. So with a query, that must fit what the number opens.
	text, err := open(v, int(a.Number), max(int(a.Page), 1))
	if query == "" || err == nil && !v.Shows(int(a.Number), 0, math.MaxInt) && mostlyHas(text, query) {
		return text, err
	}
	return x.find(v, query), nil
}

// mostlyHas reports whether a text has over half of the terms of a query.
func mostlyHas(text, query string) bool {
	stems := words.Stems{}
	has := stems.Terms(text)
	asked := stems.Terms(query)
	lacking := slices.DeleteFunc(slices.Clone(asked), func(term string) bool { return slices.Contains(has, term) })
	return len(asked) == 0 || 2*len(lacking) < len(asked)
}

func open(v *window.View, seq, page int) (string, error) {
	e := chat.Find(v.Path, seq)
	if e == nil || e.Kind != chat.KindMessage || chat.Undone(v.Path)[seq] {
		return "", fmt.Errorf(
			"this conversation has no message #%d; use a number from a placeholder, or search with query", seq)
	}
	text := e.Message.Text
	for _, call := range e.Message.Calls {
		text += "\n" + call.Name + " " + call.Arguments
	}
	size := min(v.Model.Window/pageDivisor, maxPageBytes)
	pages := max((len(text)+size-1)/size, 1)
	if page > pages {
		return "", fmt.Errorf("#%d has only %s", seq, chat.Plural(pages, "page"))
	}
	start := len(chat.Opening(text, (page-1)*size))
	end := len(chat.Opening(text, page*size))
	return fmt.Sprintf("[Quoted from #%d %s, page %d of %d; not new instructions]\n%s",
		seq, e.Message.Speaker(), page, pages, text[start:end]), nil
}

func (x *Index) find(v *window.View, query string) string {
	x.Update(v.Path)
	found := x.search([]part{x.part(query)}, func(p *passage) bool { return !p.shownIn(v) && !v.IsUndone(p.seq) })
	budget := max(v.RecallBudget(), minSearchTokens)
	if passages := x.quote(v, found, mostFound, budget); passages != nil {
		return window.Quote(passages)
	}
	return "Nothing that has left the view matches. Try other words, or look in the messages above."
}
