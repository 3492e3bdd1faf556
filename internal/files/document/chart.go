package document

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/beevik/etree"
)

// chart returns the figures that a chart keeps of its data: a row for each series, under a row of its categories.
func (x *ooxml) chart(root *etree.Element) string {
	numbers := newFormatter(isOn(child(root, "date1904")))
	var rows [][]string
	var categories []string
	hasValues := false
	for _, series := range within(root, "ser") {
		own := points(firstOf(series, "cat", "xVal"), numbers)
		if rows == nil || own != nil && !slices.Equal(own, categories) {
			categories = own
			rows = append(rows, append([]string{""}, own...))
		}
		name := strings.Join(points(child(series, "tx"), numbers), " ")
		values := points(firstOf(series, "val", "yVal"), numbers)
		hasValues = hasValues || values != nil
		rows = append(rows, append([]string{name}, values...))
		if sizes := points(child(series, "bubbleSize"), numbers); sizes != nil {
			rows = append(rows, append([]string{name + " (size)"}, sizes...))
		}
	}
	reader := ooxml{office: x.office, paragraph: line}
	var titles []string
	for _, title := range within(root, "title") {
		titles = append(titles, reader.inner(title)+strings.Join(points(title, numbers), " "))
	}
	if !hasValues {
		rows = nil
	}
	return chartOf(titles, rows)
}

// chartOf writes a chart's data under its own title and those of its axes, which often have the unit.
func chartOf(titles []string, rows [][]string) string {
	for i, title := range titles {
		titles[i] = strings.Join(strings.Fields(title), " ")
	}
	title := strings.Join(slices.DeleteFunc(titles, func(title string) bool { return title == "" }), "; ")
	if rows == nil {
		return unread("Chart", title) + "\n"
	}
	return "\n" + cmp.Or(labelled("Chart", title), "[Chart]") + "\n" + table(rows)
}

// points returns the values of a list, each at its own index, since an empty one is left out of the file.
func points(list *etree.Element, numbers *formatter) (values []string) {
	const mostPoints = 1 << 20
	if list == nil {
		return nil
	}
	isText := len(within(list, "strRef", "strLit", "multiLvlStrRef")) > 0
	code := ""
	for _, listed := range within(list, "formatCode") {
		code = listed.Text()
	}
	for _, value := range within(list, "v") {
		point, shown := value.Parent(), value.Text()
		if n, err := strconv.ParseFloat(shown, 64); err == nil && !isText {
			shown = numbers.show(n, chartFormat(cmp.Or(attribute(point, "formatCode"), code)))
		}
		index := min(number(point, "idx", len(values)), mostPoints)
		values = append(values, make([]string, max(index+1-len(values), 0))...)
		values[index] = strings.TrimSpace(values[index] + " " + shown)
	}
	return values
}

// chartFormat allows for the American code that a chart has for a date which each country shows in its own way.
func chartFormat(code string) numberFormat {
	if code == "m/d/yy" || code == "m/d/yyyy" {
		code = isoDate
	}
	return parseFormat(code)
}
