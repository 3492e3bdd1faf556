package document

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/beevik/etree"
	"github.com/xuri/excelize/v2"
)

// workbook reads an Excel file.
type workbook struct {
	*office
	styles  []cellStyle
	texts   []sharedText
	numbers *formatter

	formulas sharedFormulas // of the sheet that is being read
	at       position       // of the cell
}

// sharedText is one that cells name by its number.
type sharedText struct {
	text     string
	hasFonts bool // of its own, for all its parts, so that the cell's does not apply
}

func (o *office) readExcel(name string, root *etree.Element) string {
	related := o.relations(name)
	b := workbook{office: o, numbers: newFormatter(isTrue(child(root, "workbookPr"), "date1904"))}
	for _, part := range related.ofKind("styles") {
		b.styles = cellStylesIn(o.part(part))
	}
	for _, part := range related.ofKind("sharedStrings") {
		for text := range o.elements(part, "si") {
			b.texts = append(b.texts, sharedTextOf(text))
		}
	}
	parts := related.byID()
	var text strings.Builder
	for _, listed := range within(root, "sheet") {
		title := attribute(listed, "name")
		if state := attribute(listed, "state"); state != "" && state != "visible" {
			title += hiddenMark
		}
		text.WriteString("\n" + labelled("Sheet", title) + "\n" + b.sheet(parts[relationID(listed)]))
	}
	return text.String()
}

func (b *workbook) sheet(part string) string {
	if part == "" { // a sheet of macros may have none
		return unread("Sheet", "") + "\n"
	}
	rows, margins := b.rows(part)
	text := table(rows) + margins
	related := b.relations(part)
	for _, comments := range related.ofKind("comments") {
		for comment := range b.elements(comments, "comment") {
			text += labelled("comment on "+attribute(comment, "ref"), sharedTextOf(child(comment, "text")).text) + "\n"
		}
	}
	for _, drawing := range related.ofKind("drawing") {
		text += b.slide(drawing) // its text boxes, charts and pictures are as a slide's
	}
	return text
}

// rows returns a sheet's cells as they are shown, and its printed margins. A hidden row or column has a mark on its
// first value.
func (b *workbook) rows(part string) (rows [][]string, margins string) {
	b.formulas, b.at = sharedFormulas{}, position{}
	unmarked := map[int]bool{} // the hidden columns
	for e := range b.elements(part, "col", "row", "headerFooter") {
		switch isHidden := isTrue(e, "hidden"); {
		case e.Tag == "row":
			rows = append(rows, marked(b.row(e), isHidden, unmarked))
		case e.Tag == "headerFooter":
			margins = printedMargins(e) // the last is the sheet's own, after those of its saved views
		case isHidden:
			for column := number(e, "min", 1); column <= min(number(e, "max", 0), excelize.MaxColumns); column++ {
				unmarked[column-1] = true
			}
		}
	}
	return rows, margins
}

func marked(row []string, isHidden bool, unmarkedColumns map[int]bool) []string {
	for column, cell := range row {
		if cell == "" {
			continue
		}
		if isHidden {
			row[column] += hiddenMark
			isHidden = false
		}
		if unmarkedColumns[column] {
			row[column] += hiddenColumnMark
			delete(unmarkedColumns, column)
		}
	}
	return row
}

func (b *workbook) row(row *etree.Element) (cells []string) {
	b.at = position{row: number(row, "r", b.at.row+1)}
	for _, cell := range row.SelectElements("c") {
		b.at.column++ // a cell need not say where it is
		if named, _, err := excelize.CellNameToCoordinates(attribute(cell, "r")); err == nil {
			b.at.column = named
		}
		b.formulas.learn(child(cell, "f"), b.at)
		if text := b.cell(cell); text != "" {
			cells = append(cells, make([]string, max(b.at.column-len(cells), 0))...)
			cells[b.at.column-1] = text
		}
	}
	return cells
}

func (b *workbook) cell(cell *etree.Element) string {
	var style cellStyle
	if id := number(cell, "s", 0); id < len(b.styles) {
		style = b.styles[id]
	}
	shown := b.value(cell, style.format)
	if shown.hasFonts {
		return shown.text
	}
	return inCellFont(style.font, shown.text)
}

// value returns what a cell shows. A formula with no stored result, as scripts write them, is given as it is.
func (b *workbook) value(cell *etree.Element, format numberFormat) sharedText {
	kind, value := attribute(cell, "t"), textOf(child(cell, "v"))
	n, err := strconv.ParseFloat(strings.TrimSpace(value), 64)
	switch formula := child(cell, "f"); {
	case child(cell, "is") != nil:
		return sharedTextOf(child(cell, "is"))
	case value == "" && formula != nil && (kind != "str" || child(cell, "v") == nil): // a text may be empty
		value = b.formulas.written(formula, b.at)
	case value == "", kind == "str", kind == "e", kind == "d":
	case kind == "s" && err == nil && n >= 0 && n < float64(len(b.texts)):
		return b.texts[int(n)]
	case kind == "b":
		value = strings.ToUpper(strconv.FormatBool(n != 0 || value == "true"))
	case kind != "" && kind != "n" && kind != "inlineStr":
		value = unread("Cell", "")
	case err == nil:
		value = b.numbers.show(n, format)
	}
	return sharedText{text: value}
}

// escapedCharacter is how Excel stores one that XML cannot hold.
var escapedCharacter = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// sharedTextOf reads a text, whose parts may each have a font. The element may be nil.
func sharedTextOf(e *etree.Element) (s sharedText) {
	s.text = textOf(child(e, "t"))
	for i, run := range cmp.Or(e, etree.NewElement("")).SelectElements("r") {
		s.text += inCellFont(child(run, "rPr"), textOf(child(run, "t")))
		s.hasFonts = (i == 0 || s.hasFonts) && child(run, "rPr") != nil
	}
	s.text = escapedCharacter.ReplaceAllStringFunc(s.text, func(escape string) string {
		code, _ := strconv.ParseInt(strings.Trim(escape, "_x"), 16, 32) // the pattern has only digits
		return strings.Trim(string(rune(code)), "\r\x00")
	})
	return s
}
