// Package ledger carries exact facts by code: it finds the paths, names, figures and links in a conversation, and
// lists those that have left the view and are most likely to be needed again.
package ledger

import (
	"iter"
	"strings"
	"unicode"

	"precis/internal/action"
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
	shortest   = 4        // bytes in a fact; a summary spells shorter ones well enough
	longest    = 160      // longer ones are data, such as base64
	maxScanned = 64 << 10 // bytes of one text
	extension  = 4        // bytes in a file's, with its dot
)

// Facts yields the words of text that a summary could not be trusted to spell: those with a digit, an inner capital,
// or a mark that joins parts. A fact may come more than once.
func Facts(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for word := range strings.FieldsFuncSeq(chat.Head(text, maxScanned), separates) {
			if len(word) <= longest && !exact(word) {
				continue // most words, and quickly
			}
			if !yieldParts(word, yield) {
				return
			}
		}
	}
}

// yieldParts yields the facts in one word. A colon parts two, as in file.go:12, but not in a link or a time.
func yieldParts(word string, yield func(string) bool) (more bool) {
	parts := []string{word}
	if kind := KindOf(word); kind != Link && kind != Figure {
		parts = strings.Split(word, ":")
	}
	for _, part := range parts {
		part = strings.TrimRight(strings.TrimLeft(part, ":-@"), "./:-@")
		if exact(part) && !yield(part) {
			return false
		}
	}
	return true
}

func separates(r rune) bool {
	const firstIdeograph = 0x2e80 // such scripts leave no space around a name
	inWord := unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_./:-@", r)
	return !inWord || r >= firstIdeograph
}

func exact(word string) bool {
	if len(word) < shortest || len(word) > longest {
		return false
	}
	afterLower := false
	for i, r := range word {
		joins := i > 0 && strings.ContainsRune("_./@", r)
		innerCapital := afterLower && unicode.IsUpper(r)
		if unicode.IsDigit(r) || joins || innerCapital {
			return true
		}
		afterLower = unicode.IsLower(r)
	}
	return false
}

// KindOf sorts a fact.
func KindOf(fact string) Kind {
	switch {
	case strings.Contains(fact, "://"):
		return Link
	case !strings.ContainsFunc(fact, unicode.IsLetter):
		return Figure
	case strings.Contains(fact, "/"), hasExtension(fact):
		return Path
	}
	return Name
}

func hasExtension(fact string) bool {
	dot := strings.LastIndexByte(fact, '.')
	return dot > 0 && len(fact)-dot <= extension && strings.Count(fact, ".") == 1
}

// unescaper turns the escapes of JSON arguments into the gaps that they stand for.
var unescaper = strings.NewReplacer(`\\`, " ", `\n`, " ", `\t`, " ", `\r`, " ", `\/`, "/")

// Arguments returns the text of a message's calls, or of the action that a reply ends in.
func Arguments(m *chat.Message) string {
	if m.Role != chat.Assistant {
		return ""
	}
	var all strings.Builder
	for _, call := range action.Calls(m) {
		all.WriteString(unescaper.Replace(chat.Head(call.Arguments, maxScanned)) + "\n")
	}
	return all.String()
}
