package document

import (
	"math"
	"slices"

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
	drawing := p.drawing()
	words, err := p.words(drawing)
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
	return p.words(drawing)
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
