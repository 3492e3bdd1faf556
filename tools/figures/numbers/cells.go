package numbers

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// cell is one of the reference's that has something in it.
type cell struct {
	column int
	shown  string
	value  *float64 // what a sheet has stored, if that is a number
	date   string   // the same for a date, as in 2026-03-04T12:00:00
}

func (c cell) hasNumber() bool { return strings.ContainsAny(c.shown, "0123456789") }

// isSaidBy reports whether a cell of the reading has this one's numbers, or says that it has none to give.
func (c cell) isSaidBy(text string) bool {
	text = strings.TrimSpace(text)
	if !c.hasNumber() {
		words := tokensIn(c.shown)
		return len(words) > 0 && slices.Contains(tokensIn(text), words[0])
	}
	if strings.HasPrefix(text, "=") || strings.HasPrefix(text, "[Cell, not read") {
		return true
	}
	switch {
	case c.value != nil: // LibreOffice shows it in the way of its own country, and the file may be from another
		return c.isValueOf(text) || c.isValueOf(otherSeparators.Replace(text))
	case c.date != "":
		return c.isDateOf(text)
	}
	return isWithin(numbersIn(c.shown), numbersIn(withoutLabels(text)))
}

var otherSeparators = strings.NewReplacer(",", ".", ".", ",")

var digits = regexp.MustCompile(`\d+`)

// isDateOf reports whether text has the digits that are shown, or is the stored day: as ISO writes it, as a count of
// days, or as the file's own country does.
func (c cell) isDateOf(text string) bool {
	text = strings.Trim(remark.ReplaceAllString(text, ""), "~ ")
	shown, said := sizes(digits.FindAllString(c.shown, -1)), sizes(digits.FindAllString(text, -1))
	stored := sizes(digits.FindAllString(c.date+"T00:00:00", -1))
	count, err := strconv.ParseFloat(text, 64)
	switch {
	case isWithin(shown, said), err == nil && math.Floor(count) == daysTo(c.date):
		return true
	case isoDay.MatchString(text):
		return slices.Equal(said, stored[:min(len(said), len(stored))])
	}
	const dayMonthYear = 3
	year := stored[0]
	stored = append(stored, sizes([]string{year[len(year)/2:]})...)
	isOther := func(part string) bool { return !slices.Contains(stored, part) }
	return len(said) >= min(len(shown), dayMonthYear) && !slices.ContainsFunc(said, isOther)
}

// isValueOf reports whether text is the stored number, or has the digits that are shown and the stored sign.
func (c cell) isValueOf(text string) bool {
	said := numbersIn(withoutLabels(text))
	if len(said) == 0 {
		return text == "TRUE" && *c.value == 1 || text == "FALSE" && *c.value == 0
	}
	first, _, _ := strings.Cut(strings.Trim(text, "~"), " ")
	if plain, err := strconv.ParseFloat(first, 64); err == nil && isSame(plain, *c.value) {
		return true
	}
	hasSign := func(shown string) bool { return strings.ContainsAny(remark.ReplaceAllString(shown, ""), "-−(") }
	isZero := !strings.ContainsAny(c.shown, "123456789")
	isSigned := isZero || hasSign(text) == (math.Signbit(*c.value) || hasSign(c.shown))
	return isSigned && isWithin(sizes(numbersIn(c.shown)), sizes(said))
}

// remark matches what Précis says of a cell.
var remark = regexp.MustCompile(`\(hidden[^)]*\)|\[comment.*|\]\(.*`)

// sizes returns numbers without their signs and leading zeros.
func sizes(numbers []string) (bare []string) {
	for _, number := range numbers {
		bare = append(bare, strings.TrimLeft(number, "-0"))
	}
	return bare
}

// isWithin reports whether all of some numbers are among others, in their order.
func isWithin(some, others []string) bool {
	for _, number := range some {
		at := slices.Index(others, number)
		if at < 0 {
			return false
		}
		others = others[at+1:]
	}
	return true
}
