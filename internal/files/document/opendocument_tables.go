package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

func (d *openDocument) table(e *etree.Element) string {
	var rows [][]string
	shapes := "" // that are placed on a sheet, and in none of its cells
	for _, row := range within(e, "table-row", "shapes") {
		if row.Tag == "shapes" {
			shapes += d.inner(row)
		} else if cells := d.row(row); cells != nil {
			rows = append(rows, slices.Repeat([][]string{cells}, min(number(row, "number-rows-repeated", 1), MaxText))...)
		}
	}
	if e.Parent().Tag == "spreadsheet" {
		return "\n" + labelled("Sheet", cmp.Or(attribute(e, "name"), "unnamed")) + "\n" + table(rows) + shapes
	}
	return table(rows)
}

// row returns a row's cells up to the last that has something in it.
func (d *openDocument) row(row *etree.Element) (cells []string) {
	empty := 0
	for _, cell := range within(row, "table-cell", "covered-table-cell") {
		repeats := min(number(cell, "number-columns-repeated", 1), maxRepeats)
		text := d.cell(cell)
		if text == "" {
			empty += repeats
			continue
		}
		cells = append(cells, make([]string, empty)...)
		cells = append(cells, slices.Repeat([]string{text}, repeats)...)
		empty = 0
	}
	return cells
}

// cell returns what a cell shows, and after that the comment and the shapes that hang on it.
func (d *openDocument) cell(cell *etree.Element) string {
	var own, attached strings.Builder
	for _, e := range cell.ChildElements() {
		if e.Tag == "annotation" || isShape(e) {
			attached.WriteString("\n" + d.text(e))
		} else {
			own.WriteString(d.text(e))
		}
	}
	shown := strings.TrimSpace(own.String())
	if shown == "" || strings.Trim(shown, "#") == "" && storedIn(cell) != "" { // a column may be too narrow
		shown = storedIn(cell)
	}
	return strings.TrimSpace(d.inStyle(cell, withSign(cell, shown)) + attached.String())
}

// storedIn returns a cell's value, or else its formula. A script need not also write the text that it is shown as.
func storedIn(cell *etree.Element) string {
	n, err := strconv.ParseFloat(attribute(cell, "value"), 64)
	switch kind := attribute(cell, "value-type"); {
	case kind == "":
		_, formula, _ := strings.Cut(attribute(cell, "formula"), "=") // after the name of its language
		if formula != "" && child(cell, "p") == nil {
			return "=" + formula
		}
	case kind == "string", kind == "date", kind == "time", kind == "boolean":
		return attribute(cell, kind+"-value")
	case err != nil:
	case kind == "percentage":
		return plainNumber(n*100) + "%"
	default:
		return strings.TrimSpace(plainNumber(n) + " " + attribute(cell, "currency"))
	}
	return ""
}

// withSign returns a cell's text, with a minus if its number is negative and only a colour says so.
func withSign(cell *etree.Element, text string) string {
	isNegative := strings.HasPrefix(attribute(cell, "value"), "-")
	if isNegative && strings.ContainsAny(text, "123456789") && !strings.ContainsAny(text, "-−(") {
		return "-" + text
	}
	return text
}
