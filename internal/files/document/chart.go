package document

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/beevik/etree"
	"github.com/xuri/excelize/v2"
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
	return "\n" + cmp.Or(labelled("Chart", title), "[Chart]") + "\n" + table(rows)
}

// points returns the values of a list, each at its own index, since an empty one is left out of the file.
func points(list *etree.Element) (values []string) {
	const mostPoints = 1 << 20
	if list == nil {
		return nil
	}
	format := ""
	for _, code := range within(list, "formatCode") {
		format = code.Text()
	}
	for _, value := range within(list, "v") {
		index := min(number(value.Parent(), "idx", len(values)), mostPoints)
		values = append(values, make([]string, max(index+1-len(values), 0))...)
		values[index] = strings.TrimSpace(values[index] + " " + formatted(value.Text(), format))
	}
	return values
}

var dateFormat = regexp.MustCompile(`(?i)yy|mmm|d[-/.]m|m[-/.]d`)

// formatted writes a date as a date, and a share in percent. A chart keeps both as plain numbers.
func formatted(value, format string) string {
	const digits = 10 // fewer than would show the error of a binary fraction
	n, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return value
	}
	if strings.Contains(format, "%") && !strings.Contains(format, `"%`) {
		return strconv.FormatFloat(n*100, 'g', digits, 64) + "%"
	}
	if day, err := excelize.ExcelDateToTime(n, false); err == nil && dateFormat.MatchString(format) {
		return day.Format(time.DateOnly)
	}
	return value
}
