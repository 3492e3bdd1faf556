package document

import (
	"unicode"

	"github.com/klippa-app/go-pdfium/requests"
)

// PDFium joins whatever stands close together. These tell where one number ends and another starts.

// gapBefore reports whether a space or more lies between a digit and its neighbour, and whether they are on one line.
func (t pageText) gapBefore(index int, drawn direction) (isApart, isLevel bool) {
	if !unicode.IsDigit(t.characters[index]) && !unicode.IsDigit(t.characters[index-1]) {
		return false, true
	}
	a, b := drawn.upright(t.boxAt(index-1)), drawn.upright(t.boxAt(index))
	if min(heightOf(a), heightOf(b), a.Right-a.Left, b.Right-b.Left) <= 0 {
		return false, true
	}
	least := spaceGap * max(heightOf(a), heightOf(b))
	above := max(a.Bottom, b.Bottom) - min(a.Top, b.Top)
	return -sharedWidth(a, b) > least || above > least || t.startsNumber(index, drawn), above < 0
}

// startsNumber reports whether a digit is set off from the one before by less than a space, as by a tab that has little
// room. Spaced-out type is not: it is drawn in one piece, or has such gaps all along.
func (t pageText) startsNumber(index int, drawn direction) bool {
	if !unicode.IsDigit(t.characters[index]) || !unicode.IsDigit(t.characters[index-1]) {
		return false
	}
	hasGap := func(i int) bool {
		if i < 1 || i >= len(t.characters) || unicode.IsSpace(t.characters[i]) || unicode.IsSpace(t.characters[i-1]) {
			return false
		}
		a, b := drawn.upright(t.boxAt(i-1)), drawn.upright(t.boxAt(i))
		return -sharedWidth(a, b) > hairGap*max(heightOf(a), heightOf(b))
	}
	return hasGap(index) && !hasGap(index-1) && !hasGap(index+1) && t.pieceAt(index) != t.pieceAt(index-1)
}

// isPlacedAfterFigure tells the next cell from the next word. In a spreadsheet, a figure at the right of its cell is no
// farther than a space from the text at the left of the next.
func (t pageText) isPlacedAfterFigure(index int) bool {
	space, digit := index-1, index-2
	if !unicode.IsDigit(t.characters[digit]) {
		return false
	}
	got, err := t.engine.FPDFText_IsGenerated(&requests.FPDFText_IsGenerated{TextPage: t.handle, Index: space})
	if err != nil || !got.IsGenerated || t.fontAt(digit) != t.fontAt(index) { // another font takes a new piece anyway
		return false
	}
	return t.pieceAt(digit) != t.pieceAt(index)
}

// pieceAt returns the bounds of the text that was drawn in one piece with a character.
func (t pageText) pieceAt(index int) box {
	got, err := t.engine.FPDFText_GetTextObject(&requests.FPDFText_GetTextObject{TextPage: t.handle, Index: index})
	if err != nil {
		return box{}
	}
	return t.bounds(got.TextObject)
}

// spelled returns characters as text, with the digits marked that are raised or lowered.
func spelled(characters []rune, boxAt func(int) box) (text string) {
	done := 0
	for i := 0; i < len(characters); i++ {
		end, mark := i, superscript
		for end < len(characters) && isOfExponent(characters[end]) && isRaised(boxAt(end), boxAt(0)) {
			end++
		}
		if end == i {
			end, mark = loweredUntil(characters, i, boxAt), subscript
		}
		if end > i {
			text += decodeCharacters(characters[done:i]) + mark(decodeCharacters(characters[i:end]))
			done, i = end, end
		}
	}
	return text + decodeCharacters(characters[done:])
}

// loweredUntil returns the end of the lowered digits at start, if a digit on the line is before or after them. Among
// letters, as in H2O, they cannot be misread.
func loweredUntil(characters []rune, start int, boxAt func(int) box) int {
	isDigit := func(i int) bool { return i >= 0 && i < len(characters) && unicode.IsDigit(characters[i]) }
	isBelow := func(i, other int) bool { return isDigit(i) && isDigit(other) && isLowered(boxAt(i), boxAt(other)) }
	end := start
	if isDigit(start - 1) {
		for isBelow(end, start-1) {
			end++
		}
		return end
	}
	for ; isDigit(end); end++ {
		if isBelow(start, end) {
			return end
		}
	}
	return start
}

func isOfExponent(r rune) bool { return unicode.IsDigit(r) || r == '-' || r == '−' }
