package document

import (
	"math"
	"slices"
	"unicode"

	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

// direction is how many quarter turns clockwise a word is drawn by, or slanted.
type direction int

// slanted is the direction of a word that follows no edge of the page, such as a watermark.
const slanted direction = -1

const quarters = 4

// uprightWords returns the page's words as they are read when most of them are upright. PDFium orders them by how the
// page is held, so it is turned first if need be.
func (p pdfPage) uprightWords() ([]pdfWord, error) {
	words, err := p.words()
	var counts [quarters]int
	for _, word := range words {
		if word.direction != slanted {
			counts[word.direction]++
		}
	}
	most := slices.Index(counts[:], slices.Max(counts[:]))
	wanted := enums.FPDF_PAGE_ROTATION((quarters - most) % quarters)
	held, unknown := p.engine.FPDFPage_GetRotation(&requests.FPDFPage_GetRotation{Page: p.page})
	if err != nil || unknown != nil || counts[most] == 0 || held.PageRotation == wanted {
		return words, err
	}
	if _, err := p.engine.FPDFPage_SetRotation(&requests.FPDFPage_SetRotation{Page: p.page, Rotate: wanted}); err != nil {
		return nil, err
	}
	return p.words()
}

func (p pdfPage) direction(text references.FPDF_TEXTPAGE, index int) direction {
	const tolerance = 0.06 // of a quarter turn; a scanned page is never quite straight
	got, err := p.engine.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: text, Index: index})
	if err != nil {
		return 0
	}
	turns := math.Atan2(float64(-got.Matrix.B), float64(got.Matrix.A)) / (math.Pi / 2)
	if math.Abs(turns-math.Round(turns)) > tolerance {
		return slanted
	}
	return direction(int(math.Round(turns))+quarters) % quarters
}

// upright returns a box as it is when the page is held so that the text is upright. A slanted one tells nothing.
func (d direction) upright(b box) box {
	if d == slanted {
		return box{}
	}
	for range d {
		b = box{Left: -b.Top, Right: -b.Bottom, Bottom: b.Left, Top: b.Right}
	}
	return b
}

func isRightToLeft(r rune) bool {
	return unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew, unicode.Syriac, unicode.Thaana)
}

// inReadingOrder returns a word of a script from the right as it is read. PDFium gives some as they stand.
func inReadingOrder(characters []rune, boxAt func(int) box) (read []rune) {
	first, last := slices.IndexFunc(characters, isRightToLeft), len(characters)-1
	for last > first && !isRightToLeft(characters[last]) {
		last--
	}
	if boxAt(first).Right >= boxAt(last).Right {
		return characters
	}
	// What goes from the left stays together: a number or a Latin word, and the letters that share one glyph.
	fromLeft := func(i int) bool {
		r := characters[i]
		isInNumber := unicode.IsPunct(r) && i > 0 && i+1 < len(characters) &&
			unicode.IsDigit(characters[i-1]) && unicode.IsDigit(characters[i+1])
		return isInNumber || unicode.IsDigit(r) || unicode.Is(unicode.Latin, r)
	}
	for end := len(characters); end > 0; {
		start := end - 1
		for start > 0 && (fromLeft(start) && fromLeft(start-1) || boxAt(start) == boxAt(start-1)) {
			start--
		}
		read, end = append(read, characters[start:end]...), start
	}
	return read
}
