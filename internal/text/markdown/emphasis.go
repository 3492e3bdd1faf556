package markdown

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	extended "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// run is a row of stars, underscores or tildes, with what stands around it.
type run struct {
	sign          byte
	length        int
	before, after rune
	word          []byte
}

// parseEmphasis is stricter than CommonMark, which takes the signs out of 2*3*4, __init__, src/**/*.go and 10~20.
func parseEmphasis(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	r := run{
		sign:   line[0],
		length: runLength(line),
		before: block.PrecendingCharacter(),
		after:  ' ',
		word:   wordAround(block.Source(), segment.Start),
	}
	if r.length < len(line) {
		r.after, _ = utf8.DecodeRune(line[r.length:])
	}
	if !r.isMark() {
		return literal(block, r.length)
	}
	delimiter := parser.NewDelimiter(r.opens(), r.closes(), r.length, r.sign, emphasis(r.sign))
	delimiter.Segment = segment.WithStop(segment.Start + r.length)
	block.Advance(r.length)
	pc.PushDelimiter(delimiter)
	return delimiter
}

func (r run) isMark() bool {
	switch r.sign {
	case '~':
		return r.length == len("~~")
	case '_':
		return r.length == 1 && !bytes.Contains(r.word, []byte("__"))
	}
	return r.length <= len("***") && !r.isGlob()
}

func (r run) isGlob() bool {
	if r.length == 1 && bytes.Contains(r.word, []byte("*.*")) {
		return true
	}
	if r.before == '/' {
		endsPath := !isLetterOrDigit(r.after) && bytes.Contains(r.word, []byte("*/"))
		return endsPath || r.length == 1 || isAny(r.after, "/.")
	}
	startsPath := r.after == '/' && !isLetterOrDigit(r.before)
	return startsPath && bytes.Contains(r.word, []byte("/*"))
}

// opens reports whether the run stands at the start of a word.
func (r run) opens() bool {
	if unicode.IsSpace(r.after) {
		return false
	}
	if r.length == 1 && isAny(r.after, ".,;:/)]}=_-") {
		return false
	}
	if r.length > 1 && isAny(r.before, "/:-") {
		return true
	}
	return unicode.IsSpace(r.before) || isAny(r.before, `([{"'|>*_~`) || r.isBorder(r.before)
}

// closes reports whether the run stands at the end of a word, or after the initial in **S**ingle.
func (r run) closes() bool {
	if unicode.IsSpace(r.before) || isAny(r.before, "([{") {
		return false
	}
	if r.length > 1 {
		return !unicode.IsDigit(r.after) || !unicode.IsDigit(r.before)
	}
	return unicode.IsSpace(r.after) || isAny(r.after, `.,;:!?)]}"'|<*_~-`) || r.isBorder(r.after)
}

// isBorder reports whether a word may end at c with no space: at a dash, a quote or an emoji, and for a double
// mark anywhere in a script that is written without spaces.
func (r run) isBorder(c rune) bool {
	if c <= unicode.MaxASCII {
		return false
	}
	unspaced := unicode.In(c, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
	if unspaced {
		return r.length > 1
	}
	return unicode.In(c, unicode.P, unicode.So, unicode.Variation_Selector)
}

func isAny(c rune, of string) bool { return strings.ContainsRune(of, c) }

// emphasis pairs the runs of one sign.
type emphasis byte

func (e emphasis) IsDelimiter(sign byte) bool { return sign == byte(e) }

// CanOpenCloser keeps the star of *args from pairing with one of two.
func (emphasis) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	hasBoth := max(opener.OriginalLength, closer.OriginalLength) == len("***")
	fits := hasBoth || opener.Length == closer.Length
	return opener.Char == closer.Char && fits
}

func (e emphasis) OnMatch(length int) ast.Node {
	if e == '~' {
		return extended.NewStrikethrough()
	}
	return ast.NewEmphasis(length)
}
