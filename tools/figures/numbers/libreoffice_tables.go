package numbers

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// mostRepeats of a row or a cell are checked.
const mostRepeats = 1000

func (f *flatFile) readChart(object *etree.Element) {
	for _, c := range object.FindElements("document/body/chart//table-cell[@value]") {
		if value := storedIn(c); value != nil && !math.IsNaN(*value) {
			f.into.charted = append(f.into.charted, *value)
		}
	}
}

func storedIn(c *etree.Element) *float64 {
	value, err := strconv.ParseFloat(c.SelectAttrValue("value", ""), 64)
	if err != nil {
		return nil
	}
	return &value
}

func (f *flatFile) readTable(e *etree.Element) {
	f.inCell = true
	defer func() { f.inCell = false }()
	if t := f.rows(e); !f.pivoted[e.SelectAttrValue("name", "")] {
		f.into.tables = append(f.into.tables, t)
	}
}

func (f *flatFile) rows(e *etree.Element) (rows table) {
	for _, inner := range e.ChildElements() {
		switch inner.Tag {
		case "table-row":
			if row := f.row(inner); row != nil {
				rows = append(rows, slices.Repeat(table{row}, min(repeats(inner, "rows"), mostRepeats))...)
			}
		case "shapes":
			f.into.passages = append(f.into.passages, strings.Split(f.inner(inner), apart)...)
		default:
			rows = append(rows, f.rows(inner)...)
		}
	}
	return rows
}

// volatile matches a formula whose result differs each time.
var volatile = regexp.MustCompile(`\b(NOW|TODAY|RAND|RANDBETWEEN|CELL|INFO)\(`)

func (f *flatFile) row(row *etree.Element) (cells []cell) {
	column := 0
	for _, e := range row.ChildElements() {
		c := cell{value: storedIn(e), date: e.SelectAttrValue("date-value", "")}
		c.shown = strings.Join(strings.Fields(f.inner(e)), " ")
		isChecked := c.shown != "" && e.Tag == "table-cell" && !volatile.MatchString(e.SelectAttrValue("formula", "")) &&
			e.SelectAttrValue("calcext:value-type", "") != "error"
		for i := 0; isChecked && i < min(repeats(e, "columns"), mostRepeats); i++ {
			c.column = column + i
			cells = append(cells, c)
		}
		column += repeats(e, "columns")
	}
	return cells
}

func repeats(e *etree.Element, of string) int {
	n, _ := strconv.Atoi(e.SelectAttrValue("number-"+of+"-repeated", "")) // it is mostly left out
	return cmp.Or(n, 1)
}
