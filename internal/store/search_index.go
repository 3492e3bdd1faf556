package store

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"iter"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// The limits of the index, for one message. PostgreSQL takes a megabyte of distinct words.
const (
	maxIndexed      = 4 << 20 // bytes of its text, and as many of its calls
	maxBasicBytes   = 512 << 10
	maxFurtherBytes = 384 << 10
	maxDistinct     = 50_000 // basic words, and as many further ones
	longestWord     = 200    // bytes
)

// entryWords are the distinct folded words of an entry, with spaces between them. Deleting a row of SQLite's
// contentless index takes the same words again, so a change to them needs a new format.
type entryWords struct {
	basic   string // the whole words of its text, which every format has indexed
	further string // those of its calls and files, the parts of its names, and pairs with a long vowel
}

func (w entryWords) all() string { return strings.TrimSpace(w.basic + " " + w.further) }

func wordsOf(e *chat.Entry) (w entryWords) {
	if e.Message == nil || e.Kind != chat.KindMessage && !e.Rewords {
		return w
	}
	text := chat.Head(e.Message.Text, maxIndexed)
	beside := besideText(e.Message)
	further := []iter.Seq[string]{words.Searched(beside), words.Parts(beside), words.Parts(text)}
	if strings.ContainsAny(text, words.LongVowels) {
		further = append(further, words.Searched(text))
	}
	seen := wordSet{}
	w.basic = seen.take(maxBasicBytes, words.In(text))
	w.further = seen.take(maxFurtherBytes, further...)
	return w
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

// indexRow is words for the entry whose row is id.
type indexRow struct {
	id    int64
	words string
}

// index adds rows to the search index. SQLite writes them together only if their ids ascend.
func (s *Store) index(ctx context.Context, tx *sql.Tx, rows []indexRow) error {
	statement, err := tx.PrepareContext(ctx, s.dialect.indexStatement()) // it is closed with the transaction
	if err != nil {
		return err
	}
	for _, r := range rows {
		if r.words == "" {
			continue
		}
		if _, err := statement.ExecContext(ctx, r.id, r.words); err != nil {
			return err
		}
	}
	return nil
}
