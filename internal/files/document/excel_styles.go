package document

import "github.com/beevik/etree"

// cellStyle is as much of a cell's look as bears on its meaning.
type cellStyle struct {
	format numberFormat
	font   *etree.Element
}

const (
	isoDate     = "yyyy-mm-dd"
	bracketed   = "#,##0;(#,##0)"
	bracketed00 = "#,##0.00;(#,##0.00)"
)

// builtInFormats are those that a file names only by number. Excel shows some dates as its user's country writes them.
// A format that is not here gives the number.
var builtInFormats = map[int]string{
	1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 9: "0%", 10: "0.00%",
	14: isoDate, 15: "d-mmm-yy", 16: "d-mmm", 17: "mmm-yy",
	18: "h:mm AM/PM", 19: "h:mm:ss AM/PM", 20: "h:mm", 21: "h:mm:ss", 22: isoDate + " hh:mm",
	37: bracketed, 38: bracketed, 39: bracketed00, 40: bracketed00,
	41: bracketed, 42: bracketed, 43: bracketed00, 44: bracketed00,
	45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0",

	// East Asian. What 34, 35, 55 and 56 show depends on the language, so they get both a date and a time.
	27: isoDate, 28: isoDate, 29: isoDate, 30: isoDate, 31: isoDate, 36: isoDate, 32: "h:mm", 33: "h:mm:ss",
	50: isoDate, 51: isoDate, 52: isoDate, 53: isoDate, 54: isoDate, 57: isoDate, 58: isoDate,
	34: isoDate + " hh:mm", 35: isoDate + " hh:mm", 55: isoDate + " hh:mm", 56: isoDate + " hh:mm",
}

// cellStylesIn returns a workbook's styles, in the order by which cells name them.
func cellStylesIn(root *etree.Element) (styles []cellStyle) {
	formats := map[int]numberFormat{}
	for id, code := range builtInFormats {
		formats[id] = parseFormat(code)
	}
	for _, format := range childrenOf(child(root, "numFmts")) {
		formats[number(format, "numFmtId", -1)] = parseFormat(attribute(format, "formatCode"))
	}
	fonts := childrenOf(child(root, "fonts"))
	for _, xf := range childrenOf(child(root, "cellXfs")) {
		style := cellStyle{format: formats[number(xf, "numFmtId", 0)]}
		if font := number(xf, "fontId", 0); font < len(fonts) {
			style.font = fonts[font]
		}
		styles = append(styles, style)
	}
	return styles
}

// inCellFont marks text that a font, which may be nil, strikes through, raises or lowers.
func inCellFont(font *etree.Element, text string) string {
	text = placed(attribute(child(font, "vertAlign"), "val"), text)
	if isOn(child(font, "strike")) {
		return struckThrough(text)
	}
	return text
}
