package document

import (
	"regexp"
	"strings"
)

// Distances, as shares of the height of a line.
const (
	cellGap   = 0.9  // wider than any space between words
	narrowGap = 0.4  // wider than most
	spaceGap  = 0.24 // about a space
	thinGap   = 0.17 // narrower than most
	touching  = 0.12 // narrower than any
	hairGap   = 0.08 // wider than kerning
	raisedBy  = 0.24 // the least that a raised character is
	smallType = 0.85 // the most that it is high
)

// pdfLine is words that stand side by side: a line, or one of its cells. It is never empty.
type pdfLine []pdfWord

// layOut returns a page's words as lines of text. A table's row is a line too, unless that would hide to which column
// a figure belongs.
func layOut(words []pdfWord) string {
	var text strings.Builder
	lines := inRows(withTopTicksApart(linesOf(words)))
	wide, narrow := splitLines(lines, cellGap), splitLines(lines, narrowGap)
	for at := 0; at < len(lines); {
		rows, needsColumns := tableAt(wide[at:], narrow[at:])
		count := max(len(rows), 1)
		if needsColumns {
			text.WriteString(table(rows))
		} else {
			for _, line := range lines[at : at+count] {
				text.WriteString(line.String() + "\n")
			}
		}
		at += count
	}
	return strings.TrimSpace(text.String())
}

// linesOf groups words into lines. It ignores the line breaks that PDFium puts around a superscript.
func linesOf(words []pdfWord) (lines []pdfLine) {
	start := 0
	for i := 1; i <= len(words); i++ {
		if i == len(words) || !words[i].continues(words[i-1]) {
			lines, start = append(lines, words[start:i]), i
		}
	}
	return lines
}

func (w pdfWord) continues(before pdfWord) bool {
	if !w.startsLine {
		return !w.isFigureUnder(before)
	}
	return w.isLevelWith(before) && w.first.Left > before.last.Right-touching*w.heightWith(before)
}

// isFigureUnder reports whether a figure stands wholly below a word. PDFium may take a column of digits for a line.
func (w pdfWord) isFigureUnder(other pdfWord) bool {
	return w.direction == other.direction && w.extent().Top < other.extent().Bottom && bareFigure.MatchString(w.text)
}

func (w pdfWord) isLevelWith(other pdfWord) bool {
	a, b := w.extent(), other.extent()
	shared := min(a.Top, b.Top) - max(a.Bottom, b.Bottom)
	return w.direction == other.direction && shared > min(heightOf(a), heightOf(b))/2
}

func (l pdfLine) String() string {
	var text strings.Builder
	for i, word := range l {
		if i+1 < len(l) && word.endsLoweredBefore(l[i+1]) {
			word.text = lastDigits.ReplaceAllStringFunc(word.text, subscript)
		}
		if i > 0 {
			before := l[i-1]
			touches := word.touches(before)
			if touches && word.direction == before.direction && isRaised(word.first, before.last) {
				word.text = superscript(word.text)
			} else if !touches || !word.startsLine {
				text.WriteByte(' ')
			}
		}
		text.WriteString(word.text)
	}
	return strings.ReplaceAll(text.String(), "~~ ~~", " ") // words that are struck one by one
}

var (
	firstDigit = regexp.MustCompile(`^\d`)
	lastDigits = regexp.MustCompile(`\d+$`)
)

// endsLoweredBefore reports whether a word's end is lowered, and would read as one number with the next, as in log₂8.
func (w pdfWord) endsLoweredBefore(next pdfWord) bool {
	return next.touches(w) && isLowered(w.last, next.first) && firstDigit.MatchString(next.text)
}

func (w pdfWord) touches(other pdfWord) bool {
	return -sharedWidth(w.extent(), other.extent()) < touching*w.heightWith(other)
}

// cells splits the line at each rule, and at each gap that is wider than a share of its height.
func (l pdfLine) cells(gap float32) (cells []pdfLine) {
	start := 0
	for i := 1; i <= len(l); i++ {
		if i == len(l) || l[i].startsCell(l[i-1], gap) {
			cells, start = append(cells, l[start:i]), i
		}
	}
	return cells
}

func (w pdfWord) startsCell(before pdfWord, gap float32) bool {
	distance := -sharedWidth(w.extent(), before.extent()) / w.heightWith(before)
	isSignOfNext := distance > narrowGap && currencySign.MatchString(w.text) // an accountant's, at the cell's very edge
	isAfterFigure := w.isPlaced && isAmount(before.text) && !isRaised(w.first, before.last)
	return distance > gap || isSignOfNext || isAfterFigure || before.isWalledFrom(w)
}

func (l pdfLine) extent() box { return around(l[0].extent(), l[len(l)-1].extent()) }

func (w pdfWord) extent() box { return around(w.first, w.last) }

func (w pdfWord) heightWith(other pdfWord) float32 {
	return max(heightOf(w.extent()), heightOf(other.extent()))
}

func heightOf(b box) float32 { return b.Top - b.Bottom }

func widthOf(b box) float32 { return b.Right - b.Left }

func midHeightOf(b box) float32 { return (b.Top + b.Bottom) / 2 }

func around(a, b box) box {
	return box{
		Left: min(a.Left, b.Left), Right: max(a.Right, b.Right), Top: max(a.Top, b.Top), Bottom: min(a.Bottom, b.Bottom),
	}
}

// sharedWidth returns the width that two boxes share, or the negative distance between them.
func sharedWidth(a, b box) float32 { return min(a.Right, b.Right) - max(a.Left, b.Left) }

func isRaised(character, ordinary box) bool {
	height := heightOf(ordinary)
	return heightOf(character) < smallType*height && character.Bottom > ordinary.Bottom+raisedBy*height
}

func isLowered(character, ordinary box) bool {
	return heightOf(character) < smallType*heightOf(ordinary) && character.Bottom < ordinary.Bottom
}
