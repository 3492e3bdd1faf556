package lab

import (
	"fmt"
	"strings"
)

// What a page of a PDF may draw, besides lines of text.
const (
	Scan = "q 600 0 0 800 0 0 cm BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID 00FFFF00> EI Q\n" // a picture over all of it
	Form = "/Form Do\n"                                                                  // an object that says FormText
)

// FormText is what Form says.
const FormText = "From a form object"

// Line draws text in 12-point type, at a place counted from the page's lower left corner.
func Line(x, y int, text string) string {
	return fmt.Sprintf("BT /F 12 Tf %d %d Td (%s) Tj ET\n", x, y, text)
}

// Symbols is like Line, in a font of symbols for which the file gives only the keys that were typed.
func Symbols(x, y int, keys string) string {
	return strings.Replace(Line(x, y, keys), "/F", "/Symbol", 1)
}

// Rule draws a thin line between two places.
func Rule(x, y, toX, toY int) string {
	return fmt.Sprintf("0.5 w %d %d m %d %d l S\n", x, y, toX, toY)
}

// PDF returns a file with a page of 600 by 800 points for each of the given drawings.
func PDF(pages ...string) []byte {
	stream := func(keys, content string) string {
		return fmt.Sprintf("<<%s/Length %d>>\nstream\n%s\nendstream", keys, len(content), content)
	}
	objects := []string{
		"<</Type/Catalog/Pages 2 0 R>>",
		"", // the list of pages
		"<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>" +
			"/Symbol<</Type/Font/Subtype/Type1/BaseFont/AAAAAA+OpenSymbol/Encoding/WinAnsiEncoding>>>>" +
			"/XObject<</Form 4 0 R>>>>",
		stream("/Subtype/Form/BBox[0 0 600 800]/Resources 3 0 R", Line(20, 20, FormText)),
	}
	var kids strings.Builder
	for _, drawing := range pages {
		objects = append(objects, stream("", drawing))
		objects = append(objects,
			fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources 3 0 R/Contents %d 0 R>>", len(objects)))
		fmt.Fprintf(&kids, "%d 0 R ", len(objects))
	}
	objects[1] = fmt.Sprintf("<</Type/Pages/Kids[%s]/Count %d>>", &kids, len(pages))

	file := []byte("%PDF-1.4\n")
	table := fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, body := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, body)
	}
	const ending = "%strailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n"
	return fmt.Appendf(file, ending, table, len(objects)+1, len(file))
}
