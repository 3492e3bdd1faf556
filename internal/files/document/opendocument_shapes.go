package document

import (
	"cmp"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/beevik/etree"
)

var shapeTags = strings.Fields(
	"frame custom-shape g rect circle ellipse line polyline polygon regular-polygon path connector caption measure")

func isShape(e *etree.Element) bool { return slices.Contains(shapeTags, e.Tag) }

// shape returns a shape's text, apart from that of a paragraph on which it hangs.
func (d *openDocument) shape(e *etree.Element) string {
	var text string
	if e.Tag == "frame" {
		text = d.frame(e)
	} else {
		text = d.inner(e)
	}
	if text != "" && slices.Contains(textElements, e.Parent().Tag) && !strings.HasPrefix(text, "[") {
		return "\n" + text
	}
	return text
}

// frame returns the first of a frame's contents. The others stand in for it in programs that cannot show it.
func (d *openDocument) frame(e *etree.Element) string {
	contents := e.ChildElements()
	if len(contents) == 0 {
		return ""
	}
	description := textOf(firstOf(e, "desc", "title"))
	switch first := contents[0]; first.Tag {
	case "image":
		return unread("Picture", description) + "\n" + strings.TrimLeft(d.inner(first), "\n")
	case "object", "object-ole":
		return cmp.Or(d.chart(first), unread("Chart or formula", description)+"\n")
	default:
		return d.text(first)
	}
}

// chart returns the copy that a chart keeps of its data, or "" if the object is something else or has none.
func (d *openDocument) chart(object *etree.Element) string {
	name := path.Join(attribute(object, "href"), "content.xml")
	if name == "content.xml" || !d.has(name) {
		return ""
	}
	chart := child(d.part(name), "body", "chart", "chart")
	if child(chart, "table") == nil {
		return ""
	}
	var titles []string
	for _, title := range within(chart, "title", "subtitle") {
		titles = append(titles, d.inner(title))
	}
	var rows [][]string
	hasDates := slices.ContainsFunc(within(chart, "axis"), func(axis *etree.Element) bool {
		return attribute(axis, "axis-type") == "date"
	})
	for _, row := range within(chart, "table-row") {
		rows = append(rows, chartRow(d.row(row), hasDates))
	}
	return chartOf(titles, rows)
}

// chartRow returns a row of a chart's data as it is shown. The data has NaN for a gap, and a date as its number.
func chartRow(cells []string, startsWithDate bool) []string {
	for i, cell := range cells {
		if cell == "NaN" {
			cells[i] = ""
		}
	}
	if !startsWithDate || len(cells) == 0 {
		return cells
	}
	if days, err := strconv.Atoi(cells[0]); err == nil {
		cells[0] = dayZero.AddDate(0, 0, days).Format(time.DateOnly)
	}
	return cells
}

// dayZero is that from which a chart counts days.
var dayZero = time.Date(1899, time.December, 30, 0, 0, 0, 0, time.UTC)

// control returns what was entered in a field of a form. The field itself stands elsewhere in the file.
func (d *openDocument) control(e *etree.Element) string {
	field := d.controls[attribute(e, "control")]
	if field == nil {
		return ""
	}
	value := cmp.Or(attribute(field, "current-value"), attribute(field, "value"))
	switch field.Tag {
	case "checkbox", "radio":
		isTicked := attribute(field, "current-state") == "checked" || isTrue(field, "current-selected")
		return checkBox(isTicked) + " " + attribute(field, "label") + " "
	case "fixed-text":
		return " " + attribute(field, "label") + " "
	case "password":
		return ""
	}
	for _, option := range field.SelectElements("option") {
		if isTrue(option, "current-selected") {
			value += " " + attribute(option, "label")
		}
	}
	return labelled("Field "+attribute(field, "name"), value)
}
