package numbers

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// token matches a word, or a number with what may be its sign and its currency.
var token = regexp.MustCompile(`\pL+|(?:[-−]\p{Sc}?)?\d+(?:[.,]\d+)*%?`)

// tokensIn returns a text's words and numbers. A dash that follows one of them joins the two, and is no sign.
func tokensIn(text string) (tokens []string) {
	text = strings.ReplaceAll(text, "~~", "")
	for _, at := range token.FindAllStringIndex(text, -1) {
		found := text[at[0]:at[1]]
		size := strings.TrimLeftFunc(found, func(r rune) bool { return r == '-' || r == '−' || unicode.Is(unicode.Sc, r) })
		before, _ := utf8.DecodeLastRuneInString(text[:at[0]])
		if size != found && !unicode.IsLetter(before) && !unicode.IsDigit(before) {
			size = "-" + size
		}
		tokens = append(tokens, strings.ToLower(norm.NFKC.String(size)))
	}
	return tokens
}

func isNumber(token string) bool { return strings.ContainsAny(token, "0123456789") }

func numbersIn(text string) []string {
	return slices.DeleteFunc(tokensIn(text), func(token string) bool { return !isNumber(token) })
}

// label matches what Précis adds, whose numbers must not stand in for a lost one.
var label = regexp.MustCompile(
	`\[(Page|Slide|footnote|endnote|comment) \d+|\[comment on \w+|\[\w+, not read[^\]]*\]|\]\(\w+:[^)\s]*\)`)

func withoutLabels(text string) string { return label.ReplaceAllString(text, " ") }

// valueOf returns what a number says, and how far off it may be for having been rounded.
func valueOf(number string) (value, rounding float64) {
	digits, isShare := strings.CutSuffix(strings.ReplaceAll(number, ",", ""), "%")
	value, err := strconv.ParseFloat(digits, 64)
	if err != nil {
		return math.NaN(), 0
	}
	_, decimals, _ := strings.Cut(digits, ".")
	rounding = math.Pow10(-len(decimals)) / 2
	if isShare {
		return value / 100, rounding / 100
	}
	return value, rounding
}

// isSame allows for the error of a binary fraction, and for that of a spreadsheet's fifteen digits.
func isSame(a, b float64) bool {
	const tolerance = 1e-12
	return math.Abs(a-b) <= tolerance*math.Abs(b)
}

var isoDay = regexp.MustCompile(`\d{4}-\d\d-\d\d`)

// daysTo returns the number that a spreadsheet has for the day of a date.
func daysTo(date string) float64 {
	const daysTo1970, secondsADay = 25569, 24 * 60 * 60
	day, err := time.Parse(time.DateOnly, isoDay.FindString(date))
	if err != nil {
		return math.NaN()
	}
	return float64(day.Unix()/secondsADay + daysTo1970)
}

// missingValues returns those that no number of a text says, even rounded.
func missingValues(values []float64, text string) []float64 {
	numbers := slices.Compact(slices.Sorted(slices.Values(numbersIn(withoutLabels(text)))))
	var days []float64
	for _, day := range isoDay.FindAllString(text, -1) {
		days = append(days, daysTo(day))
	}
	return slices.DeleteFunc(slices.Clone(values), func(wanted float64) bool {
		return slices.Contains(days, wanted) || slices.ContainsFunc(numbers, func(number string) bool {
			value, rounding := valueOf(number)
			return isSame(value, wanted) || math.Abs(value-wanted) <= rounding
		})
	})
}
