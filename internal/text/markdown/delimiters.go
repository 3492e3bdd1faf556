package markdown

import (
	"bytes"
	"regexp"
	"slices"

	"github.com/yuin/goldmark/util"
)

// formulaMark is the first and last byte of each formula in the masked text, whatever its own delimiters are.
const formulaMark = '$'

// delimiters are what a formula is written between.
type delimiters struct {
	open, close string
	display     bool // the formula has a line of its own
	environment bool // the delimiters are part of the TeX
}

var (
	dollar   = delimiters{open: "$", close: "$"}
	dollars  = delimiters{open: "$$", close: "$$", display: true}
	parens   = delimiters{open: `\(`, close: `\)`}
	brackets = delimiters{open: `\[`, close: `\]`, display: true}

	mathBegin  = regexp.MustCompile(`^\\begin(\{(?:(?:equation|align|gather)\*?|aligned|array|cases|[pbv]?matrix)\})`)
	texSyntax  = regexp.MustCompile(`\\[a-zA-Z]|[\^=]|_\{`)
	words      = regexp.MustCompile(`\pL{3}[\s,]|\s\pL{3}|\s\pL{2}\s|\p{Han}`)
	texCommand = regexp.MustCompile(`^\\[a-zA-Z]`)
	blankLine  = regexp.MustCompile(`\n[ \t\r>]*\n`)
	// What follows a dollar in a shell, or stands before the next price or variable.
	notInlineMath = regexp.MustCompile(`^[A-Z_]{4,}[/:]|^\{\w+\}([^_^]|$)|^\(\w{3,}\)([^_^]|$)|^[,;:)/"'?]|` +
		`([^\\.][,;:/("_]|\w=|\d[-–])$`)
	// A word with no operator beside it, where TeX would have \text.
	looseWord = regexp.MustCompile(`[^-+=<>&\s]\s+[a-z]{3,}\s+[^-+=<>&\s]`)
	group     = regexp.MustCompile(`\{[^{}]*\}`)
	// What is between escaped brackets, as in \[1\] and \[sic\].
	citation = regexp.MustCompile(`^(\d+|\pL{3,})$`)
)

// delimitersAt returns the delimiters of the formula that text may start with.
func delimitersAt(text []byte) (delimiters, bool) {
	for _, d := range []delimiters{dollars, dollar, parens, brackets} {
		if hasPrefix(text, d.open) {
			return d, true
		}
	}
	if match := mathBegin.FindSubmatch(text); match != nil {
		return delimiters{open: string(match[0]), close: `\end` + string(match[1]), display: true, environment: true}, true
	}
	return delimiters{}, false
}

// maskFormulas makes each formula one word between formulaMarks, so that no line of it starts a block and no bar in it
// ends a cell. It masks every other dollar, and a formula that is still unfinished as plain text.
func maskFormulas(text []byte) {
	for at := 0; at < len(text); at++ {
		if text[at] != '$' && text[at] != '\\' {
			continue
		}
		d, ok := delimitersAt(text[at:])
		if !ok {
			at++ // the escaped character
			continue
		}
		start := at + len(d.open)
		length, closed := d.scan(text[start:])
		tex := text[start : start+length]
		end := start + length + len(d.close)
		firstParagraph := blankLine.Split(string(tex), 2)[0]
		switch {
		case closed && d.encloseMath(text[:at], tex, text[end:]):
			fill(text[at:end])
			text[at], text[end-1] = formulaMark, formulaMark
			at = end - 1
		case !closed && d.startMath(firstParagraph):
			fill(bytes.TrimRight(text[at:start+len(firstParagraph)], " \t\r\n>"))
		case text[at] == '$':
			fill(text[at:start])
		}
	}
}

// scan returns the length of the TeX that text starts with, and whether the closing delimiter follows it.
// It gives up at the next opening delimiter, so that a text full of them takes linear time.
func (d delimiters) scan(text []byte) (length int, closed bool) {
	for at := 0; at < len(text); at++ {
		switch rest := text[at:]; {
		case hasPrefix(rest, d.close):
			return at, true
		case hasPrefix(rest, d.open), rest[0] == '`', rest[0] == '\n' && d == dollar:
			return at, false
		case hasPrefix(rest, `\\`), hasPrefix(rest, `\$`):
			at++
		}
	}
	return len(text), false
}

// encloseMath tells a formula from prices, shell variables and escaped brackets.
func (d delimiters) encloseMath(before, tex, after []byte) bool {
	switch {
	case util.IsBlank(tex), hasPrefix(tex, "$"), hasPrefix(tex, " | "): // $$$, and | $$ | $$ |
		return false
	case d == parens, d.environment:
		return true
	case slices.ContainsFunc(blankLine.Split(string(bytes.Trim(tex, "\r\n")), -1), isProse):
		return false
	case d == brackets:
		return !citation.Match(tex)
	case d == dollars:
		return bytes.ContainsRune(tex, '\n') || !hasLooseWord(tex) && !hasPrefix(after, "$")
	}
	// As in Pandoc, a single dollar touches no letter or digit outside, and no space inside. Spaces on both sides
	// are accepted around what is clearly TeX.
	endsWord := len(before) > 0 && util.IsAlphaNumeric(before[len(before)-1])
	opensAnother := len(after) > 0 && (util.IsAlphaNumeric(after[0]) || after[0] == '{')
	if endsWord || opensAnother {
		return false
	}
	if first, last := util.IsSpace(tex[0]), util.IsSpace(tex[len(tex)-1]); first || last {
		return first && last && texSyntax.Match(tex)
	}
	return !notInlineMath.Match(tex) && !hasLooseWord(tex)
}

// startMath tells an unfinished formula from an opening delimiter that is something else.
func (d delimiters) startMath(tex string) bool {
	if d == dollar {
		return texCommand.MatchString(tex)
	}
	return !isProse(tex)
}

// isProse reports whether text has words, and nothing that is typical of TeX.
func isProse(text string) bool { return words.MatchString(text) && !texSyntax.MatchString(text) }

func hasLooseWord(tex []byte) bool { return looseWord.Match(group.ReplaceAll(tex, []byte("+"))) }

func hasPrefix(text []byte, prefix string) bool { return bytes.HasPrefix(text, []byte(prefix)) }
