package document

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/klippa-app/go-pdfium"
	"github.com/klippa-app/go-pdfium/enums"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
)

const (
	longestStamp   = 100  // characters that a scanner may print on a page: a number, a date, its own name
	scanShare      = 0.5  // of a page, which a scanned picture covers at least
	scrambledShare = 0.5  // of a page's words, that have a character which is none
	pictureSide    = 1400 // pixels; enough for ordinary print
	pictureQuality = 80
)

type pdfPage struct {
	engine pdfium.Pdfium
	page   requests.Page
}

func openPage(engine pdfium.Pdfium, document references.FPDF_DOCUMENT, index int) (pdfPage, error) {
	loaded, err := engine.FPDF_LoadPage(&requests.FPDF_LoadPage{Document: document, Index: index})
	if err != nil {
		return pdfPage{}, err
	}
	return pdfPage{engine: engine, page: requests.Page{ByReference: &loaded.Page}}, nil
}

func (p pdfPage) close() {
	_, _ = p.engine.FPDF_ClosePage(&requests.FPDF_ClosePage{Page: *p.page.ByReference}) // only memory is at stake
}

// isScrambled reports whether text consists of glyph ids, as from a font with no Unicode mapping.
func isScrambled(text string) bool {
	isNoLetter := func(r rune) bool { return r == utf8.RuneError || unicode.In(r, unicode.Cc, unicode.Co) }
	words, flawed := 0, 0
	for word := range strings.FieldsSeq(text) {
		words++
		if strings.ContainsFunc(word, isNoLetter) {
			flawed++
		}
	}
	return float64(flawed) > scrambledShare*float64(words)
}

// isPicture reports whether a page has content that its text does not cover, as a scan does. A blank page has none.
func (p pdfPage) isPicture(text string) bool {
	if utf8.RuneCountInString(text) > longestStamp {
		return false
	}
	objects, err := p.engine.FPDFPage_CountObjects(&requests.FPDFPage_CountObjects{Page: p.page})
	if err != nil {
		return false
	}
	size, err := p.engine.GetPageSize(&requests.GetPageSize{Page: p.page})
	if err != nil {
		return false
	}
	covered := 0.0
	for index := range objects.Count {
		kind, area := p.object(index)
		if text == "" && kind != enums.FPDF_PAGEOBJ_TEXT {
			return true
		}
		if kind == enums.FPDF_PAGEOBJ_IMAGE {
			covered += area
		}
	}
	return covered > scanShare*size.Width*size.Height
}

// object returns the type and the area of one of the page's objects, or zero values where PDFium fails.
func (p pdfPage) object(index int) (enums.FPDF_PAGEOBJ, float64) {
	got, err := p.engine.FPDFPage_GetObject(&requests.FPDFPage_GetObject{Page: p.page, Index: index})
	if err != nil {
		return enums.FPDF_PAGEOBJ_UNKNOWN, 0
	}
	kind, err := p.engine.FPDFPageObj_GetType(&requests.FPDFPageObj_GetType{PageObject: got.PageObject})
	if err != nil {
		return enums.FPDF_PAGEOBJ_UNKNOWN, 0
	}
	bounds := p.bounds(got.PageObject)
	return kind.Type, float64(widthOf(bounds) * heightOf(bounds))
}

func (p pdfPage) picture() ([]byte, error) {
	rendered, err := p.engine.RenderToFile(&requests.RenderToFile{
		RenderPageInPixels: &requests.RenderPageInPixels{
			Page:        p.page,
			Width:       pictureSide,
			Height:      pictureSide,
			RenderFlags: enums.FPDF_RENDER_FLAG_ANNOT,
		},
		OutputFormat:  requests.RenderToFileOutputFormatJPG,
		OutputTarget:  requests.RenderToFileOutputTargetBytes,
		OutputQuality: pictureQuality,
	})
	if err != nil {
		return nil, err
	}
	return *rendered.ImageBytes, nil
}
