package document

import (
	"cmp"
	"strings"

	"github.com/beevik/etree"
)

// chart returns the figures that a chart keeps of its data: a row of categories, and a row for each series.
func (x *ooxml) chart(root *etree.Element) string {
	titles := ooxml{office: x.office, paragraph: line}
	title := strings.TrimSpace(titles.inner(child(root, "chart", "title")))
	var rows [][]string
	for _, series := range within(root, "ser") {
		if rows == nil || child(series, "xVal") != nil {
			rows = append(rows, append([]string{""}, points(cmp.Or(child(series, "cat"), child(series, "xVal")))...))
		}
		name := strings.Join(points(child(series, "tx")), " ")
		rows = append(rows, append([]string{name}, points(cmp.Or(child(series, "val"), child(series, "yVal")))...))
	}
	if rows == nil {
		return unread("Chart", title) + "\n"
	}
	return "\n" + cmp.Or(aside("Chart", title), "[Chart]") + "\n" + table(rows)
}

// points returns the values of a list, each at its own index, since an empty one is left out of the file.
func points(list *etree.Element) (values []string) {
	const mostPoints = 1 << 20
	if list == nil {
		return nil
	}
	for _, value := range within(list, "v") {
		index := min(number(value.Parent(), "idx", len(values)), mostPoints)
		values = append(values, make([]string, max(index+1-len(values), 0))...)
		values[index] = strings.TrimSpace(values[index] + " " + value.Text())
	}
	return values
}
