package attachment

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/ledongthuc/pdf"
)

func pdfText(data []byte) (_ string, err error) {
	defer func() {
		if recover() != nil { // the library panics on a damaged file
			err = errors.New("the PDF is damaged; print it to a new one")
		}
	}()
	document, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", fmt.Errorf("the PDF is damaged or has a password (%w); print it to a new one", err)
	}
	var all strings.Builder
	for i := 1; i <= document.NumPage(); i++ {
		if document.NumPage() > MaxPages || all.Len() > MaxText {
			return "", fmt.Errorf("a PDF may have %d pages and %d MB of text; split it", MaxPages, MaxText>>20)
		}
		if text := strings.TrimSpace(pageText(document.Page(i))); text != "" {
			fmt.Fprintf(&all, "[Page %d]\n%s\n", i, text)
		}
	}
	if all.Len() == 0 {
		return "", errors.New("the PDF has no text, as a scan has none; run OCR on it, or attach its pages as pictures")
	}
	return strings.ToValidUTF8(all.String(), ""), nil
}

// pageText puts a page's glyphs in lines, with a space wherever the page leaves a gap.
func pageText(page pdf.Page) string {
	var text strings.Builder
	var last pdf.Text
	for _, glyph := range page.Content().Text {
		gap := max(glyph.FontSize, 1) / 5 // a little less than the width of a space
		apart := last.W > 0 && glyph.X > last.X+last.W+gap
		if math.Abs(glyph.Y-last.Y) > 2*gap {
			text.WriteByte('\n')
		} else if apart && last.S != " " && glyph.S != " " {
			text.WriteByte(' ')
		}
		text.WriteString(strings.Trim(glyph.S, "\n\ufffd"))
		last = glyph
	}
	return text.String()
}
