package markdown

import (
	"bytes"
	"regexp"
	"unicode"

	"github.com/yuin/goldmark/util"
)

// span is where a formula lies in the source, with its marks.
type span struct {
	marks
	start, stop int
	cutOff      bool // it lacks its closing mark
}

// marks are what a formula is written between.
type marks struct {
	opening, closing string
	display          bool // the formula has a line of its own
	areTeX           bool // the marks are part of the formula
}

var (
	dollar   = marks{opening: "$", closing: "$"}
	dollars  = marks{opening: "$$", closing: "$$", display: true}
	parens   = marks{opening: `\(`, closing: `\)`}
	brackets = marks{opening: `\[`, closing: `\]`, display: true}

	environment = regexp.MustCompile(`^\\begin(\{(?:(?:equation|align|gather)\*?|aligned|array|cases|[pbv]?matrix)\})`)
	texSign     = regexp.MustCompile(`\\[a-zA-Z]|[\^=]|_\{`)
	plainWord   = regexp.MustCompile(`\pL{3}|\p{Han}|\s\pL{2}\s`)
	// A variable or a command of a shell, or a sign that no formula starts with.
	badStart = regexp.MustCompile(`^[A-Z_]{4,}[/:]|^\{\w+\}([^_^]|$)|^\(\w{3,}\)([^_^]|$)|^[,;:)/"'?]`)
	// A sign that leads to the next variable or price.
	badEnd = regexp.MustCompile(`([^\\.][,;:/("_]|\w=|\d[-–])$`)
	// A word with no operator beside it, where TeX would have \text.
	looseWord = regexp.MustCompile(`[^-+=<>&\s]\s+[a-z]{3,}\s+[^-+=<>&\s]`)
	group     = regexp.MustCompile(`\{[^{}]*\}`)
	// A blank line, in a quote too.
	blankLine = regexp.MustCompile(`^\n[ \t\r>]*(\n|$)`)
)

// maxLead is how many bytes are searched for the start of a line or a word, so that a long one costs no more.
const maxLead = 80

// formulaAt returns the formula that starts at source[start], if one does.
func formulaAt(source []byte, start int) (span, bool) {
	m, ok := marksAt(source, start)
	if !ok {
		return span{}, false
	}
	from := start + len(m.opening)
	ownLine := m.display && beginsLine(source, start)
	to, closed := m.end(source, from, ownLine)
	tex := source[from:to]
	if !closed {
		return span{marks: m, start: start, stop: to, cutOff: true}, m.isCutOff(tex, ownLine)
	}
	found := span{marks: m, start: start, stop: to + len(m.closing)}
	if m == dollar {
		return found, isBetweenDollars(tex, source[found.stop:])
	}
	if m == dollars && !ownLine && hasLooseWord(tex) {
		return span{}, false
	}
	fillsLines := ownLine && bytes.HasPrefix(bytes.TrimLeft(tex, " \r"), []byte("\n"))
	return found, fillsLines || m.holdsFormula(tex)
}

func marksAt(source []byte, start int) (marks, bool) {
	rest := source[start:]
	previous := byte(' ')
	if start > 0 {
		previous = source[start-1]
	}
	switch {
	case hasPrefix(rest, "$$"):
		return dollars, previous != '$' && !hasPrefix(rest, "$$$")
	case hasPrefix(rest, "$"):
		return dollar, previous != '$' && !util.IsAlphaNumeric(previous)
	case hasPrefix(rest, parens.opening):
		return parens, previous != '\\'
	case hasPrefix(rest, brackets.opening):
		return brackets, previous != '\\' && !util.IsAlphaNumeric(previous)
	}
	if !hasPrefix(rest, `\begin`) {
		return marks{}, false
	}
	match := environment.FindSubmatch(rest[:min(len(rest), maxLead)])
	if match == nil {
		return marks{}, false
	}
	return marks{opening: string(match[0]), closing: `\end` + string(match[1]), display: true, areTeX: true}, true
}

// beginsLine reports whether only indentation and the marks of quotes and lists stand before source[at].
func beginsLine(source []byte, at int) bool {
	before := bytes.TrimRight(source[max(0, at-maxLead):at], " \t>-*+.)0123456789")
	return len(before) == 0 || before[len(before)-1] == '\n'
}

// end returns where the TeX that starts at from ends, and whether its closing mark is there.
// Only a formula that begins a line may hold a blank one.
func (m marks) end(source []byte, from int, ownLine bool) (int, bool) {
	firstBlank := len(source)
	for at := from; at < len(source); at++ {
		rest := source[at:]
		switch {
		case hasPrefix(rest, m.closing):
			if firstBlank < at && isProse(source[firstBlank:at]) {
				return firstBlank, false // the mark opens another formula
			}
			return at, true
		case hasPrefix(rest, m.opening), rest[0] == '`':
			return min(at, firstBlank), false
		case hasPrefix(rest, `\\`), hasPrefix(rest, `\$`):
			at++
		case rest[0] == '\n' && m == dollar:
			return at, false
		case rest[0] == '\n' && blankLine.Match(rest):
			firstBlank = min(at, firstBlank)
			if !ownLine {
				return at, false
			}
		}
	}
	return firstBlank, false
}

// isCutOff tells a formula that lacks its end from a sign that opens none.
func (m marks) isCutOff(tex []byte, ownLine bool) bool {
	if m == dollar {
		return len(tex) > 1 && tex[0] == '\\' && unicode.IsLetter(rune(tex[1]))
	}
	if isProse(tex) {
		return false
	}
	if m == dollars && !ownLine {
		return texSign.Match(tex) && !hasLooseWord(tex)
	}
	return ownLine || m == parens || texSign.Match(tex)
}

// holdsFormula tells \[x\] from the escaped brackets of \[sic\] and \[1\], and $$x$$ from two price ratings.
func (m marks) holdsFormula(tex []byte) bool {
	switch {
	case util.IsBlank(tex), hasPrefix(tex, " | "):
		return false
	case m == parens, m.areTeX:
		return true
	case m == brackets && len(bytes.Trim(tex, "0123456789")) == 0:
		return false
	}
	return !isProse(tex) && bytes.ContainsFunc(tex, isLetterOrDigit)
}

// isBetweenDollars tells $x$ from "$5 to $6" and $HOME/bin:$PATH.
func isBetweenDollars(tex, after []byte) bool {
	if len(tex) == 0 || hasLooseWord(tex) {
		return false
	}
	if len(after) > 0 && opensAnother(after[0]) {
		return false
	}
	padded := util.IsSpace(tex[0])
	if padded != util.IsSpace(tex[len(tex)-1]) {
		return false
	}
	if padded {
		return texSign.Match(tex) && !hasPrefix(tex, " | ")
	}
	if bytes.ContainsRune(tex, ' ') && isProse(tex) {
		return false
	}
	return !badStart.Match(tex) && !badEnd.Match(tex)
}

func hasLooseWord(tex []byte) bool {
	return looseWord.Match(group.ReplaceAll(tex, []byte("+")))
}

// opensAnother reports whether a dollar before next starts a price or a variable.
func opensAnother(next byte) bool {
	return util.IsAlphaNumeric(next) || next == '{'
}

// isProse reports whether text has words, and nothing that is typical of TeX.
func isProse(text []byte) bool {
	return plainWord.Match(text) && !texSign.Match(text)
}

// walkLine calls visit with each formula and each piece of code that starts in source[from:to].
// For code, the span has no marks.
func walkLine(source []byte, from, to int, visit func(span)) {
	for at := from; at < to; {
		found, ok := spanAt(source, at, to)
		switch {
		case ok:
			visit(found)
			at = found.stop
		case source[at] == '\\':
			at += len(`\$`)
		default:
			at++
		}
	}
}

func spanAt(source []byte, at, lineEnd int) (span, bool) {
	switch source[at] {
	case '$', '\\':
		return formulaAt(source, at)
	case '`':
		ticks := source[at : at+runLength(source[at:lineEnd])]
		code := span{start: at, stop: at + len(ticks)}
		if length := bytes.Index(source[code.stop:lineEnd], ticks); length >= 0 {
			code.stop += length + len(ticks)
		}
		return code, true
	}
	return span{}, false
}

// runLength counts how often the first byte of text is repeated at its start.
func runLength(text []byte) int {
	return len(text) - len(bytes.TrimLeft(text, string(text[:1])))
}

func hasPrefix(text []byte, prefix string) bool {
	return len(text) >= len(prefix) && string(text[:len(prefix)]) == prefix
}

func isLetterOrDigit(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
