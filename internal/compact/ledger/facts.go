// Package ledger carries exact facts by code: it finds the paths, names, figures and links in a conversation, and
// lists those that have left the view and are most likely to be needed again.
package ledger

import (
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/compact/toolcall"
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
// or a mark that joins parts. A number counts as one word, whatever is between its digits. A fact may come more than
// once.
func Facts(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text = chat.Opening(text, maxScanned)
		// In a result that is JSON, "£5" may stand as \u00a35.
		if strings.Contains(text, `\u`) && characterEscape.MatchString(text) {
			text = chat.Unescaped(text)
		}
		for start, word := range wordsOf(text) {
			if exact(word) && !isLineNumber(text[:start], word, text[start+len(word):]) && !yield(word) {
				return
			}
		}
	}
}

var characterEscape = regexp.MustCompile(`\\u[[:xdigit:]]{4}`)

// isLineNumber reports whether word stands in the margin of a listing, as cat -n writes it. Hundreds of those would
// crowd out the facts.
func isLineNumber(before, word, after string) bool {
	if !strings.HasPrefix(after, "\t") || !strings.HasSuffix(before, " ") || strings.Trim(word, "0123456789") != "" {
		return false
	}
	before = strings.TrimRight(before, " ")
	return before == "" || strings.HasSuffix(before, "\n")
}

// wordsOf yields the words of text, each after its start. Nothing inside a number parts two.
func wordsOf(text string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		w := wordScanner{text: text, yield: yield}
		for start, end := range chat.Numbers(text) {
			if !w.readTo(start) {
				return
			}
			w.takeNumber(start, end)
		}
		if w.readTo(len(text)) {
			w.endWord(len(text))
		}
	}
}

// wordScanner finds the words between numbers. A word may hold several of those, as a path does.
type wordScanner struct {
	text  string
	yield func(int, string) bool

	start, read int // of the word so far, and how far the text has been read
}

func (w *wordScanner) readTo(end int) (more bool) {
	for w.read < end {
		r, width := utf8.DecodeRuneInString(w.text[w.read:])
		opens := w.read == w.start && (r == '-' || r == '@')
		if separates(r) || opens || r == ':' && !w.inLink() { // a colon parts two in file.go:12
			if !w.endWord(w.read) {
				return false
			}
			w.start = w.read + width
		}
		w.read += width
	}
	return true
}

func (w *wordScanner) inLink() bool {
	word := chat.Head(w.text[w.start:w.read], longest)
	return word != "" && strings.HasPrefix(w.text[w.read:], "://") || strings.Contains(word, "://")
}

func (w *wordScanner) takeNumber(start, end int) {
	if strings.Trim(w.text[w.start:start], ".") == "" { // an ellipsis, or the stop of the sentence before
		w.start = start
	}
	w.read = end
}

func (w *wordScanner) endWord(end int) (more bool) {
	word := strings.TrimRight(w.text[w.start:end], "./:-@")
	return word == "" || w.yield(w.start, word)
}

func separates(r rune) bool { return !inWord(r) && !strings.ContainsRune("./:-@", r) }

func inWord(r rune) bool {
	const firstIdeograph = 0x2e80 // such scripts leave no space around a name
	return r < firstIdeograph && (unicode.IsLetter(r) || unicode.IsDigit(r) || r == '_')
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
	case isFigure(fact):
		return Figure
	case strings.Contains(fact, "/"), hasExtension(fact):
		return Path
	}
	return Name
}

// isFigure reports whether fact has no letters, or else marks that only a number brings into a word.
func isFigure(fact string) bool {
	return !strings.ContainsFunc(fact, unicode.IsLetter) || strings.ContainsFunc(fact, separates)
}

// find returns where text first has fact with no more of a number on either side, or -1.
func find(text, fact string) int { return findWhere(text, fact, func(_, _ int) bool { return true }) }

// findWhere is find among the places that suit.
func findWhere(text, fact string, suits func(start, end int) bool) int {
	hasDigit := strings.ContainsFunc(fact, unicode.IsNumber)
	for from := 0; ; from++ {
		at := strings.Index(text[from:], fact)
		if at < 0 {
			return -1
		}
		from += at
		end := from + len(fact)
		if suits(from, end) && (!hasDigit || !chat.SplitsNumber(text, from) && !chat.SplitsNumber(text, end)) {
			return from
		}
	}
}

func hasExtension(fact string) bool {
	dot := strings.LastIndexByte(fact, '.')
	return dot > 0 && len(fact)-dot <= extension && strings.Count(fact, ".") == 1
}

// Arguments returns the text of a message's calls, or of the action that a reply ends in.
func Arguments(m *chat.Message) string {
	if m.Role != chat.Assistant {
		return ""
	}
	var all strings.Builder
	for _, call := range toolcall.Calls(m) {
		all.WriteString(chat.Unescaped(chat.Opening(call.Arguments, maxScanned)) + "\n")
	}
	return all.String()
}
