package document

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/bidi"
)

// A PDF has only the places of its glyphs, and PDFium's order for Arabic and Hebrew is often wrong. So such a line is
// put as it stands on the page, and the order of reading is worked out from that.

// glyph is what takes one place in a line: a letter with its marks, a ligature or a space.
type glyph struct {
	text string
	box  box
}

func (g glyph) first() rune {
	r, _ := utf8.DecodeRuneInString(g.text)
	return r
}

func (g glyph) isSpace() bool { return unicode.IsSpace(g.first()) }

func (g glyph) isLetter() bool { return unicode.IsLetter(g.first()) }

func (g glyph) isFromRight() bool { return isRightToLeft(g.first()) }

func (g glyph) isFromLeft() bool { return g.isLetter() && !g.isFromRight() }

func isRightToLeft(r rune) bool {
	class, _ := bidi.LookupRune(r)
	return unicode.IsLetter(r) && (class.Class() == bidi.R || class.Class() == bidi.AL)
}

// isMostlyFromRight reports whether most letters are of a script from the right.
func isMostlyFromRight(characters []rune) bool {
	lead := 0
	for _, r := range characters {
		if isRightToLeft(r) {
			lead++
		} else if unicode.IsLetter(r) {
			lead--
		}
	}
	return lead > 0
}

// wordsFromGlyphs returns a line's words as they are read.
func wordsFromGlyphs(characters []glyph, isPageFromRight bool) (words []pdfWord) {
	line := asTheyStand(characters)
	shapeBrackets(line)
	if goesFromRight(line, isPageFromRight) {
		readFromRight(line)
	} else {
		readQuotations(line)
	}
	for i, g := range line {
		if g.isSpace() {
			continue
		}
		if i == 0 || line[i-1].isSpace() {
			words = append(words, pdfWord{first: g.box})
		}
		word := &words[len(words)-1]
		word.text += decodeCharacters([]rune(g.text))
		word.first = around(word.first, g.box) // such letters differ in height, so none can be told as raised
		word.last = word.first
	}
	return words
}

// goesFromRight reports whether a line is read from the right. Its page decides, unless both its ends and most of its
// letters say otherwise.
func goesFromRight(line []glyph, isPageFromRight bool) bool {
	var letters []rune
	for _, g := range line {
		if g.isLetter() {
			letters = append(letters, g.first())
		}
	}
	if letters == nil {
		return isPageFromRight
	}
	left, right := isRightToLeft(letters[0]), isRightToLeft(letters[len(letters)-1])
	switch {
	case left != right:
		return isPageFromRight
	case left:
		return isPageFromRight || isMostlyFromRight(letters)
	}
	return isPageFromRight && isMostlyFromRight(letters)
}

// backwardLigatures are those that PDFium may spell backwards. No glyph has the letters in that order.
var backwardLigatures = map[string]string{"ال": "لا", "أل": "لأ", "إل": "لإ", "آل": "لآ", "هلل": "لله", "هللا": "الله"}

// asTheyStand returns a line's glyphs from the left, with a space in each gap and a tab between cells.
func asTheyStand(characters []glyph) (line []glyph) {
	glyphs := glyphsOf(characters)
	hasSpaces := slices.ContainsFunc(glyphs, glyph.isSpace)
	slices.SortStableFunc(glyphs, func(a, b glyph) int { return cmp.Compare(middleOf(a.box), middleOf(b.box)) })
	var height float32
	for _, g := range glyphs {
		height = max(height, heightOf(g.box))
	}
	for i, g := range glyphs {
		before := glyphs[max(i-1, 0)]
		var wordGap float32 = thinGap
		if hasSpaces && before.isFromRight() && g.isFromRight() {
			wordGap = spaceGap // a thinner one is beside a letter whose box is no wider than its ink
		}
		switch gap := -sharedWidth(before.box, g.box); {
		case gap > cellGap*height:
			line = append(line, glyph{text: "\t"})
		case gap > wordGap*height:
			line = append(line, glyph{text: " "})
		}
		line = append(line, glyph{cmp.Or(backwardLigatures[g.text], g.text), g.box})
	}
	return line
}

// glyphsOf joins the characters that share a place, and those to which PDFium gives a share of one each.
func glyphsOf(characters []glyph) (glyphs []glyph) {
	const abutting = 0.01 // points
	var marks []glyph
	for _, c := range characters {
		isMark, last := unicode.Is(unicode.Mn, c.first()), len(glyphs)-1
		isShare := isMark && last >= 0 && c.box.Right > c.box.Left &&
			math.Abs(float64(sharedWidth(glyphs[last].box, c.box))) < abutting
		switch {
		case c.isSpace() && c.box.Right <= c.box.Left: // PDFium's guess
		case isShare, last >= 0 && glyphs[last].box == c.box:
			glyphs[last] = glyph{glyphs[last].text + c.text, around(glyphs[last].box, c.box)}
		case isMark:
			marks = append(marks, c)
		default:
			glyphs = append(glyphs, c)
		}
	}
	for _, mark := range marks {
		attach(mark, glyphs)
	}
	return glyphs
}

func middleOf(b box) float32 { return (b.Left + b.Right) / 2 }

// attach adds a vowel sign or an accent to the letter that it is nearest to.
func attach(mark glyph, line []glyph) {
	distance := func(g glyph) float32 {
		return max(middleOf(g.box)-middleOf(mark.box), middleOf(mark.box)-middleOf(g.box))
	}
	nearest := -1
	for i, g := range line {
		if g.isLetter() && (nearest < 0 || distance(g) < distance(line[nearest])) {
			nearest = i
		}
	}
	if nearest >= 0 {
		line[nearest].text += mark.text
	}
}

// shapeBrackets turns each bracket towards the word that it touches, since a PDF may name either of a pair for it.
func shapeBrackets(line []glyph) {
	isWord := func(i int) bool {
		return i >= 0 && i < len(line) && (line[i].isLetter() || unicode.IsDigit(line[i].first()))
	}
	isSpace := func(i int) bool { return i < 0 || i >= len(line) || line[i].isSpace() }
	for _, pair := range []string{"()", "[]", "{}"} {
		depth := 0
		for i, g := range line {
			if len(g.text) != 1 || !strings.Contains(pair, g.text) {
				continue
			}
			opens := depth == 0
			if isWord(i-1) != isWord(i+1) {
				opens = isWord(i + 1)
			} else if isSpace(i-1) != isSpace(i+1) {
				opens = isSpace(i - 1)
			}
			if opens {
				line[i].text, depth = pair[:1], depth+1
			} else {
				line[i].text, depth = pair[1:], max(depth-1, 0)
			}
		}
	}
}

// readQuotations puts each stretch of words from the right in order, in a line that goes from the left.
func readQuotations(line []glyph) {
	for start := 0; start < len(line); start++ {
		if !line[start].isFromRight() {
			continue
		}
		last := start
		for i := start; i < len(line) && !line[i].isFromLeft() && line[i].text != "\t"; i++ {
			if line[i].isFromRight() {
				last = i
			}
		}
		readFromRight(line[start : last+1])
		start = last
	}
}

// readFromRight reverses a line, but for the runs in it that go from the left: numbers and Latin words.
func readFromRight(line []glyph) {
	script := slices.IndexFunc(line, glyph.isFromRight)
	if script < 0 {
		return
	}
	standIns := []rune{line[script].first()} // by which Arabic and Hebrew differ in what belongs to a number
	for i := range line {
		standIns = append(standIns, standIn(line, i))
	}
	var paragraph bidi.Paragraph
	_, invalid := paragraph.SetString(string(standIns), bidi.DefaultDirection(bidi.RightToLeft))
	order, err := paragraph.Order()
	if cmp.Or(invalid, err) != nil {
		return
	}
	for i := range order.NumRuns() {
		run := order.Run(i)
		first, last := run.Pos()
		glyphs := line[max(first-1, 0):last]
		if run.Direction() == bidi.LeftToRight {
			slices.Reverse(glyphs) // so that it ends up as it was
			continue
		}
		for i, g := range glyphs {
			if len(g.text) == 1 {
				glyphs[i].text = bidi.ReverseString(g.text) // which mirrors a bracket
			}
		}
	}
	slices.Reverse(line)
}

// standIn returns the character by which a glyph is ordered. A minus that stands before a number is a part of it.
func standIn(line []glyph, i int) rune {
	r := line[i].first()
	isSign := (r == '-' || r == '−') && (i == 0 || line[i-1].isSpace())
	if isSign && i+1 < len(line) && unicode.IsDigit(line[i+1].first()) {
		return line[i+1].first()
	}
	return r
}
