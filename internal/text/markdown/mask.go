package markdown

import (
	"bytes"
	"regexp"
	"strings"
)

// filler replaces each byte that goldmark must not take for markup.
const filler = 'x'

// In each of these patterns, the groups are masked. An alternative without a group is an exception to those after it.
var (
	lineRules = compile(
		`^\s*(>)(?:>>|[^\s>\pL*"])`, // >= 5, >>> print(x)
		`^(\+) `,                    // + 30, in a sum or a diff
		`^\s*(==?|--?|[+*])\s*$`,    // an operator on a line of its own
		// Blocks nested over 64 deep, which take quadratic time.
		`^(?:[ \t>]|[-+*][ \t]|\d+[.)][ \t]){64,}?([-+*>\d])`,
		// Code with a bar, which would end a table's cell.
		"`+(?:(?:[^`|]|\\\\\\|)+|([^`]+))`+",
	)
	wordRules = compile(
		// Arithmetic: 2*3*4, (a+b)*(c+d), 2**3.
		`[\pL\pN)]((?:\*\(?[\pL\pN]+\)?)+)`,
		`[\w)]((?:\*\*\d+)+)`,
		// Globs: **/vendor/**, *.*, src/**/*.go, a/*.
		`(\*\*/[^*]+/\*\*|\*\.\*|/\*\*/\*?|\*\.\w)|/(\*)(?:[^*]|$)`,
		// Stars in code: COUNT(*), f(*args), the end of a comment, -*- coding -*-, .*?
		`\((\*\*?)\w*[,)]`,
		`^(\*)[.,;:/)=]|(-\*-|\.\*\?)`,
		// Double underscores, as in __init__, unless they are a horizontal rule.
		`^_+$|(__+)`,
		// A single tilde: 10~20.
		`~~|(~)`,
		// HTML, and what looks like it: <think>, List<T>.
		`(?i)<(?:`+webScheme+`)|(<)`,
		// Links and their definitions: handlers[0](event), [1]: a note. Links to the web are restored afterwards.
		`\]([(:])`,
		// Backslashes in a path or a regular expression, as in C:\Users\_me, and any other that escapes no markup.
		`(?:\b[A-Za-z]:|[.%]|\\[\pL\d.]+)((?:\\.[\pL\d.]*)+)`,
		`\\[`+escapable+`]|(\\\\?)`,
		// Punctuation just inside bold text, which CommonMark accepts only beside a space: **Note:**text.
		`([:.,!?]|[^\PP[:ascii:]])\*\*\pL|\pL\*\*([^\PP[:ascii:]])`,
	)
)

const (
	webScheme = `https?://|mailto:`
	// escapable are the characters that a model escapes with a backslash, as the inside of a character class.
	escapable = "*_`~$#|\\[\\]<>"
	// special are the characters of which a word needs one for any of wordRules to match it.
	special = `*_~<]\`
)

var (
	// Web addresses, in a link and bare, which goldmark has to see unmasked.
	addresses = compile(
		`\]\(<?(?i:`+webScheme+`)(?:[^()\[\]\n]|\([^()\[\]\n]*\))*\)`,
		`://[\w.~/?#@$&=+%:,;-]+`,
	)
	lineBreak    = regexp.MustCompile(`<(?i:br) ?/?>`)
	delimiterRow = regexp.MustCompile(`^[\s>|:]*-[\s|:-]*$`)
)

func compile(patterns ...string) (compiled []*regexp.Regexp) {
	for _, pattern := range patterns {
		compiled = append(compiled, regexp.MustCompile(pattern))
	}
	return compiled
}

// mask returns a copy of source, of the same length, in which only the characters that are meant as markup are left
// as such. A mask inside code does no harm, since all text is rendered from the source.
func mask(source []byte) []byte {
	masked := bytes.Clone(source)
	maskFormulas(masked)
	for line := range bytes.Lines(masked) {
		maskGroups(line, lineRules)
	}
	for word := range bytes.FieldsSeq(masked) {
		if bytes.ContainsAny(word, special) {
			maskGroups(word, wordRules)
		}
	}
	for _, address := range addresses {
		unmask(masked, source, address)
	}
	maskTables(masked, source)
	for paragraph := range bytes.SplitSeq(masked, []byte("\n\n")) {
		limitDelimiters(paragraph)
		limitCells(paragraph)
	}
	return masked
}

func maskGroups(text []byte, rules []*regexp.Regexp) {
	for _, rule := range rules {
		for _, match := range rule.FindAllSubmatch(text, -1) {
			for _, group := range match[1:] {
				fill(group)
			}
		}
	}
}

func fill(text []byte) {
	for i := range text {
		text[i] = filler
	}
}

// unmask restores the matches of pattern.
func unmask(masked, source []byte, pattern *regexp.Regexp) {
	for _, match := range pattern.FindAllIndex(source, -1) {
		copy(masked[match[0]:], source[match[0]:match[1]])
	}
}

// maskTables joins a row's surplus cells, which goldmark would drop, to its last one.
// It also restores <br>, which is a cell's only way to break a line.
func maskTables(masked, source []byte) {
	columns := 0 // of the table that the line is in
	for line := range bytes.Lines(masked) {
		original := source[:len(line)]
		source = source[len(line):]
		if !bytes.ContainsRune(line, '|') {
			columns = 0
			continue
		}
		if columns > 0 || line[0] == '|' {
			unmask(line, original, lineBreak)
		}
		bars := innerBars(line)
		if columns == 0 && delimiterRow.Match(line) {
			columns = len(bars) + 1
		}
		for i, bar := range bars {
			if columns > 0 && i+1 >= columns {
				line[bar] = filler
			}
		}
	}
}

// innerBars returns the offsets of the bars between a row's cells.
func innerBars(row []byte) (offsets []int) {
	first := len(row) - len(bytes.TrimLeft(row, " \t>"))
	last := len(bytes.TrimRight(row, " \t\r\n")) - 1
	for i := first + 1; i < last; i++ {
		if row[i] == '|' && row[i-1] != '\\' {
			offsets = append(offsets, i)
		}
	}
	return offsets
}

// limitDelimiters masks a paragraph's brackets, backslashes and emphasis past the first few thousand, since goldmark
// takes quadratic time over those that find no partner.
func limitDelimiters(paragraph []byte) {
	const limit = 4096
	count := 0
	for i, c := range paragraph {
		if strings.IndexByte(`*_~[\`, c) < 0 {
			continue
		}
		count++
		if count > limit {
			paragraph[i] = filler
		}
	}
}

// limitCells turns a table into text if it would have more cells than bytes, since goldmark pads every short row.
func limitCells(paragraph []byte) {
	rows := bytes.Count(paragraph, []byte("\n"))
	for line := range bytes.Lines(paragraph) {
		if rows*bytes.Count(line, []byte("|")) > len(paragraph) {
			copy(line, bytes.ReplaceAll(line, []byte("|"), []byte{filler}))
		}
	}
}
