package document

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

func (d *openDocument) table(e *etree.Element) string {
	var rows [][]string
	shapes := "" // that are placed on a sheet, and in none of its cells
	unmarked := hiddenColumns(e)
	for _, row := range within(e, "table-row", "shapes") {
		if row.Tag == "shapes" {
			shapes += d.inner(row)
		} else if cells := d.row(row); cells != nil {
			cells = marked(cells, isCollapsed(row), unmarked)
			rows = append(rows, slices.Repeat([][]string{cells}, min(number(row, "number-rows-repeated", 1), MaxText))...)
		}
	}
	if e.Parent().Tag == "spreadsheet" {
		title := cmp.Or(attribute(e, "name"), "unnamed") + d.markIfHidden(e)
		return "\n" + labelled("Sheet", title) + "\n" + table(rows) + shapes
	}
	return table(rows)
}

// isCollapsed reports whether a row or a column is hidden, by hand or by a filter.
func isCollapsed(e *etree.Element) bool {
	return cmp.Or(attribute(e, "visibility"), "visible") != "visible"
}

func hiddenColumns(table *etree.Element) map[int]bool {
	hidden := map[int]bool{}
	next := 0
	for _, e := range within(table, "table-column", "table-row") { // a row may hold a table, with columns of its own
		if e.Tag == "table-row" {
			break
		}
		for end := min(next+number(e, "number-columns-repeated", 1), maxRepeats); next < end; next++ {
			hidden[next] = isCollapsed(e)
		}
	}
	return hidden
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

var (
	// plainlyNegative matches a minus or a bracket that is the number's, and no part of a word beside it.
	plainlyNegative = regexp.MustCompile(`^[^\pL\d]*[-−]|^\D*\s[-−]\W*\d|\d\s?[-−]$|^\D*\([^()]*\d[^()]*\)\D*$`)
	// bareAmount matches a number with no words or marks that could stand for a sign.
	bareAmount = regexp.MustCompile(`^[\d\pZ.,'’%\p{Sc}]*$`)
)

// withSign returns a cell's text with the sign of its number, for which there may be only a colour on the screen.
func withSign(cell *etree.Element, text string) string {
	n, err := strconv.ParseFloat(attribute(cell, "value"), 64)
	switch {
	case err != nil || n >= 0 || !strings.ContainsAny(text, "123456789") || plainlyNegative.MatchString(text):
		return text
	case bareAmount.MatchString(text):
		return "-" + text
	}
	return withValue(text, n)
}
