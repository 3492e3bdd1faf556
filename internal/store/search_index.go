package store

import (
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// The limits of the index, for one entry. PostgreSQL takes a megabyte of distinct words.
const (
	maxIndexed      = 4 << 20 // bytes of its text, and as many of its calls
	maxTextBytes    = 512 << 10
	maxFurtherBytes = 384 << 10 // of the words of its calls and files, and the parts of its names
	maxDistinct     = 50_000    // words of its text, and as many further ones
	longestWord     = 200       // bytes
)

// searchable is what a search sees of an entry.
type searchable struct {
	speaker      string
	text, beside string
	seq          int // where the page shows it
}

// searchableOf returns the zero value for an entry that is not searched.
func searchableOf(e *chat.Entry) searchable {
	switch {
	case e.Message != nil && e.Kind == chat.KindMessage:
		return searchable{e.Message.Speaker(), e.Message.Text, besideText(e.Message), e.Seq}
	case e.Message != nil && e.Rewords:
		return searchable{e.Message.Speaker(), e.Message.Text, besideText(e.Message), e.Target}
	case e.Origin != 0: // it is found on the branch that it was copied from
		return searchable{}
	case e.Kind == chat.KindPin:
		return searchable{speaker: "pinned note", text: e.Note, seq: e.Seq}
	case e.Kind == chat.KindRule:
		return searchable{speaker: "rule", text: e.Note, seq: e.Seq}
	case e.Setup != nil:
		return searchable{speaker: "system prompt", text: e.Setup.System, seq: e.Seq}
	}
	return searchable{}
}

// wordsOf returns the distinct folded words of an entry, with spaces between them. Deleting a row of SQLite's
// contentless index takes the same words again, so a change to them needs a new format.
func wordsOf(e *chat.Entry) string {
	s := searchableOf(e)
	text := chat.Head(s.text, maxIndexed)
	seen := wordSet{}
	ofText := seen.take(maxTextBytes, words.Searched(text))
	further := seen.take(maxFurtherBytes, words.Searched(s.beside), words.Parts(s.beside), words.Parts(text))
	return strings.TrimSpace(ofText + " " + further)
}

type wordSet map[string]bool

// take adds words to the set, up to about so many bytes, and returns the new ones with spaces between them.
func (seen wordSet) take(maxBytes int, sources ...iter.Seq[string]) string {
	var taken strings.Builder
	full := len(seen) + maxDistinct
	for _, source := range sources {
		for word := range source {
			if len(seen) >= full || taken.Len() >= maxBytes {
				break
			}
			if len(word) <= longestWord && !seen[word] {
				seen[word] = true
				taken.WriteByte(' ')
				taken.WriteString(word)
			}
		}
	}
	return strings.TrimPrefix(taken.String(), " ")
}

// besideText returns what is searched in m beside its text: the names of the files among its media, and its calls.
func besideText(m *chat.Message) string {
	var lines []string
	for _, part := range m.Media {
		if name := gjson.GetBytes(part, "file.filename").Str; name != "" {
			lines = append(lines, name)
		}
	}
	for _, call := range m.Calls {
		lines = append(lines, call.Name+" "+unescaped(chat.Head(call.Arguments, maxIndexed)))
	}
	return chat.Head(strings.Join(lines, "\n"), maxIndexed)
}

// unescaped returns the names and values in JSON as plain text, so that an escape such as \n or \u6f6e spoils no word.
// From where arguments are no JSON, they are left as they are.
func unescaped(arguments string) string {
	if !strings.HasPrefix(strings.TrimSpace(arguments), "{") {
		return arguments
	}
	decoder := json.NewDecoder(strings.NewReader(arguments))
	decoder.UseNumber()
	var text strings.Builder
	for rest := arguments; ; {
		token, err := decoder.Token()
		if err != nil {
			return strings.TrimSpace(text.String() + rest)
		}
		rest = arguments[decoder.InputOffset():]
		if _, isBracket := token.(json.Delim); isBracket || token == nil {
			continue
		}
		fmt.Fprint(&text, token)
		if strings.HasPrefix(rest, ":") {
			text.WriteByte(':')
		}
		text.WriteByte(' ')
	}
}

// indexRow is the words of the entry whose row is id.
type indexRow struct {
	id    int64
	at    time.Time
	words string
}
