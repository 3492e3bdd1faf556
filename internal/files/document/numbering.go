package document

import (
	"strconv"
	"strings"
)

// numeral formats a list item's number in the style that starts with "a", "A", "i" or "I", and else in digits.
func numeral(n int, first string) string {
	const (
		letters = 26
		highest = 4000 // that either letters or Roman numerals can write
	)
	switch {
	case n < 1 || n >= highest:
	case first == "a":
		return strings.Repeat(string(rune('a'+(n-1)%letters)), (n-1)/letters+1)
	case first == "i":
		return roman.Replace(strings.Repeat("i", n))
	case first == "A", first == "I":
		return strings.ToUpper(numeral(n, strings.ToLower(first)))
	}
	return strconv.Itoa(n)
}

// roman turns a run of i's into a Roman numeral, the largest symbols first.
var roman = strings.NewReplacer(
	strokes(1000), "m", strokes(900), "cm", strokes(500), "d", strokes(400), "cd",
	strokes(100), "c", strokes(90), "xc", strokes(50), "l", strokes(40), "xl",
	strokes(10), "x", strokes(9), "ix", strokes(5), "v", strokes(4), "iv",
)

func strokes(n int) string { return strings.Repeat("i", n) }
