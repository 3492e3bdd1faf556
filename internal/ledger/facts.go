// Package ledger carries exact facts by code: it finds the paths, names, figures and links in a conversation, and
// lists those that have left the view and are most likely to be needed again.
package ledger

import (
	"iter"
	"strings"
	"unicode"

	"precis/internal/chat"
)

// Kind says what sort of thing a fact is.
type Kind string

// The kinds of fact.
const (
	Path   Kind = "path"
	Name   Kind = "name"
	Figure Kind = "figure"
	Link   Kind = "link"
)

const (
	shortest, longest = 4, 160   // bytes in a fact
	maxScanned        = 64 << 10 // bytes of one text
)

// Facts yields the words of text that a summary could not be trusted to spell: those with a digit, an inner capital,
// or a mark that joins parts. A fact may come more than once.
func Facts(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(chat.Head(text, maxScanned), separates) {
			if len(word) <= longest && !exact(word) {
				continue // most words, and quickly
			}
			parts := strings.SplitSeq(word, ":") // as in file.go:12, but not in a link or a time
			if KindOf(word) == Link || KindOf(word) == Figure {
				parts = strings.SplitSeq(word, " ")
			}
			for part := range parts {
				if part = strings.TrimRight(strings.TrimLeft(part, ":-@"), "./:-@"); exact(part) && !yield(part) {
					return
				}
			}
		}
	}
}

func separates(r rune) bool {
	const firstIdeograph = 0x2e80 // such scripts leave no space around a name
	return r >= firstIdeograph || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_./:-@", r)
}

func exact(word string) bool {
	if len(word) < shortest || len(word) > longest {
		return false
	}
	lower := false
	for i, r := range word {
		if unicode.IsDigit(r) || i > 0 && strings.ContainsRune("_./@", r) || lower && unicode.IsUpper(r) {
			return true
		}
		lower = unicode.IsLower(r)
	}
	return false
}

// KindOf sorts a fact.
func KindOf(fact string) Kind {
	dot := strings.LastIndexByte(fact, '.')
	switch {
	case strings.Contains(fact, "://"):
		return Link
	case !strings.ContainsFunc(fact, unicode.IsLetter):
		return Figure
	case strings.Contains(fact, "/"), dot > 0 && len(fact)-dot <= 4 && strings.Count(fact, ".") == 1:
		return Path
	}
	return Name
}

// unescaper turns the escapes of JSON arguments into the gaps that they stand for.
var unescaper = strings.NewReplacer(`\\`, " ", `\n`, " ", `\t`, " ", `\r`, " ", `\/`, "/")

// Arguments returns the text of a message's calls.
func Arguments(m *chat.Message) string {
	var all strings.Builder
	for _, call := range m.Calls {
		all.WriteString(unescaper.Replace(chat.Head(call.Arguments, maxScanned)) + "\n")
	}
	return all.String()
}
