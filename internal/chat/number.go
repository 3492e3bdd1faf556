package chat

// This file finds where numbers start and end, so that an excerpt of a text never cuts one in two. In doubt a number is
// taken to be longer: keeping two together does no harm, while a piece of one states something false.

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// longestNumber is in bytes. Figures that run on for longer are a list, or data.
const longestNumber = 64

// The marks of a number, beside the signs of currencies.
const (
	innerMarks    = "._-"                  // between letters and digits, as in v1.2-rc.1
	leadingMarks  = "-+−–－＋±~≈≤≥.٫"        // as in -5 and .5
	trailingMarks = "%‰°٪％′″" + countMarks // as in 5% and 5万
	countMarks    = "十百千万萬億亿兆円元年月日号時时点分秒천만억조원년월일시분"
	joiningMarks  = ",.'’ʼ:/⁄∕-‐‑–—−+±~〜～×^⁻⁺·٫٬،，．：／－" // between two groups of digits
)

// The words that belong to a number when they stand beside it.
var (
	spacedSeparators = wordSet("- – — / × x ± to")
	dateSeparators   = []string{" of ", " de ", ". "} // between a day and its month
	currencies       = `USD EUR GBP JPY CNY RMB CHF CAD AUD NZD INR BRL MXN RUB KRW SEK NOK DKK PLN CZK HUF TRY ZAR SGD HKD
		AED Rs Fr kr zł Kč `
	monthNames = `January February March April May June July August September October November December
		Jan Feb Mar Apr Jun Jul Aug Sep Sept Oct Nov Dec Januar Februar März Mai Juni Juli Oktober Dezember
		janvier février mars avril mai juin juillet août septembre octobre novembre décembre
		enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre `
	months       = wordSet(monthNames)
	leadingWords = wordSet(currencies + monthNames + "minus")
	unitWords    = wordSet(currencies + monthNames + `hundred thousand million billion trillion bn lakh lakhs crore crores
		Million Billion millions milliard milliards millones mil Millionen Milliarde Milliarden Mio Mrd тыс млн млрд
		euro euros Euro dollar dollars pound pounds cents pence francs yen rupees percent am pm AM PM a.m p.m`)
)

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// Numbers yields the start and the end of each number in text, with its sign, currency and scale. An amount, a time, a
// date, a phone number, a fraction, a range and a version are one each, and so is a name that has a digit.
func Numbers(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		var run []group // that are joined so far
		from := 0       // the end of the number before
		for g, found := nextGroup(text, 0); found; g, found = nextGroup(text, g.end) {
			if len(run) > 0 && !joins(text, run[len(run)-1], g) {
				if !yieldRun(text, from, run, yield) {
					return
				}
				from = run[len(run)-1].end
				run = run[:0]
			}
			run = append(run, g)
		}
		yieldRun(text, from, run, yield)
	}
}

// yieldRun yields joined groups as one number. If they are too many for that, it splits them at their spaces.
func yieldRun(text string, from int, run []group, yield func(int, int) bool) (more bool) {
	if len(run) == 0 {
		return true
	}
	start, end := withBrackets(text, from, run[0].start, run[len(run)-1].end)
	isList := end-start > longestNumber
	for i := 1; isList && i < len(run); i++ {
		if text[run[i-1].end:run[i].start] != " " || isThousands(text, run[i-1], run[i]) {
			continue
		}
		if !yield(start, run[i-1].end) {
			return false
		}
		start = run[i].start
	}
	return yield(start, end)
}

// isThousands reports whether two groups could be the thousands of one number, as in 12 500.
func isThousands(text string, left, right group) bool {
	const digits = 3
	before := text[left.start:left.end]
	after := text[right.start:right.end]
	last := before[len(strings.TrimRightFunc(before, unicode.IsDigit)):]
	first := after[:len(after)-len(strings.TrimLeftFunc(after, unicode.IsDigit))]
	return last != "" && utf8.RuneCountInString(last) <= digits && utf8.RuneCountInString(first) == digits
}

// group is digits with the letters that touch them, and with what stands before and after to say what they count.
type group struct {
	start, end int
	isName     bool // it starts with a letter that is no currency or month
}

// nextGroup returns the first group that lies after the byte from.
func nextGroup(text string, from int) (g group, found bool) {
	digit := strings.IndexFunc(text[from:], unicode.IsNumber)
	if digit < 0 {
		return g, false
	}
	digit += from
	g.start = from + len(strings.TrimRightFunc(text[from:digit], inGroup))
	g.start = digit - len(strings.TrimLeft(text[g.start:digit], innerMarks))
	g.end = len(text) - len(strings.TrimLeftFunc(text[digit:], inGroup))
	g.end = len(strings.TrimRight(text[:g.end], innerMarks))
	g.isName = g.start < digit && !leadingWords[text[g.start:digit]]
	if g.start == digit {
		g.start -= prefixLength(text[from:digit])
	}
	g.end += suffixLength(text[g.end:])
	g.start, g.end = withBrackets(text, from, g.start, g.end)
	return g, true
}

func inGroup(r rune) bool {
	if r >= utf8.RuneSelf {
		return unicode.IsNumber(r)
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune(innerMarks, r)
}

// withBrackets widens a number to the brackets of a loss in accounts or of an area code, but not to those of a call.
// It reads nothing before the byte from.
func withBrackets(text string, from, start, end int) (int, int) {
	before, opens := strings.CutSuffix(text[from:start], "(")
	last, _ := utf8.DecodeLastRuneInString(text[:from+len(before)])
	if !opens || !strings.HasPrefix(text[end:], ")") || inGroup(last) {
		return start, end
	}
	return from + len(before) - prefixLength(before), end + len(")")
}

// prefixLength returns how many bytes at the end of text belong to the number that follows it.
func prefixLength(text string) int {
	isMark := func(r rune) bool { return strings.ContainsRune(leadingMarks, r) }
	rest := withoutLast(text, isMark)
	spaced := withoutLast(rest, isSpace)
	if signless := withoutLast(spaced, isCurrency); signless != spaced {
		rest = withoutLast(strings.TrimRightFunc(signless, isCapital), isMark) // as in -US$5
		return len(text) - len(rest)
	}
	spaced = strings.TrimSuffix(spaced, ".")
	if before := strings.TrimRightFunc(spaced, isLatin); leadingWords[spaced[len(before):]] {
		rest = withoutLast(before, isMark)
	}
	return len(text) - len(rest)
}

// withoutLast returns text without its last visible character, if that is of a kind.
func withoutLast(text string, is func(rune) bool) string {
	visible := strings.TrimRightFunc(text, isInvisible)
	if last, width := utf8.DecodeLastRuneInString(visible); is(last) {
		return visible[:len(visible)-width]
	}
	return text
}

// suffixLength returns how many bytes at the start of text belong to the number before it.
func suffixLength(text string) (length int) {
	for length < longestNumber {
		more := unit(text[length:])
		if more == 0 {
			break
		}
		length += more
	}
	return length
}

// unit returns the length of the mark or the word with which text starts, if that says what a number counts.
func unit(text string) int {
	rest := strings.TrimLeftFunc(text, isInvisible)
	if space, width := utf8.DecodeRuneInString(rest); isSpace(space) {
		rest = rest[width:]
	}
	if mark, width := utf8.DecodeRuneInString(rest); isCurrency(mark) || strings.ContainsRune(trailingMarks, mark) {
		return len(text) - len(rest) + width
	}
	if word := firstWord(rest); unitWords[word] {
		return len(text) - len(rest) + len(word)
	}
	for _, separator := range dateSeparators {
		if rest, found := strings.CutPrefix(text, separator); found && months[firstWord(rest)] {
			return len(separator) + len(firstWord(rest))
		}
	}
	return 0
}

func firstWord(text string) string {
	const longestWord = 24 // bytes
	text = Head(text, longestWord)
	inWord := func(r rune) bool { return isLatin(r) || unicode.Is(unicode.Cyrillic, r) || r == '.' || r == '_' }
	return strings.TrimRight(text[:len(text)-len(strings.TrimLeftFunc(text, inWord))], ".")
}

// joins reports whether two groups are parts of one number.
func joins(text string, left, right group) bool {
	gap := text[left.end:right.start]
	mark, width := utf8.DecodeRuneInString(gap)
	switch {
	case gap == "":
		return true
	case right.isName:
		return false
	case width == len(gap):
		return isSpace(mark) || strings.ContainsRune(joiningMarks, mark)
	case isSpace(mark) && spacedSeparators[strings.TrimFunc(gap, isSpace)]:
		return true
	case gap == ", ", gap == ". ", gap == " de ": // before a year
		return slices.ContainsFunc(strings.Fields(text[left.start:left.end]), isMonth)
	}
	return false
}

func isMonth(word string) bool { return months[strings.TrimSuffix(word, ".")] }

func isSpace(r rune) bool { return r == ' ' || r >= utf8.RuneSelf && unicode.Is(unicode.Zs, r) }

func isCurrency(r rune) bool { return r == '$' || r >= utf8.RuneSelf && unicode.Is(unicode.Sc, r) }

func isLatin(r rune) bool { return unicode.Is(unicode.Latin, r) }

func isCapital(r rune) bool { return 'A' <= r && r <= 'Z' }

// isInvisible is true of the marks that keep a sign on its side in text that runs from right to left.
func isInvisible(r rune) bool { return r >= utf8.RuneSelf && unicode.Is(unicode.Cf, r) }

// numberAround returns the start and the end of the number that a cut before the byte at would split.
// If there is none, both are at. In a run longer than longestNumber, only the digits around the cut count.
func numberAround(text string, at int) (start, end int) {
	const reach = 2 * longestNumber
	before := Tail(text[:at], reach)
	near := before + Head(text[at:], reach)
	for start, end := range Numbers(near) {
		if start >= len(before) {
			break
		}
		if end <= len(before) {
			continue
		}
		if end-start > longestNumber {
			inFigure := func(r rune) bool { return unicode.IsDigit(r) || r == '.' || r == '-' }
			start = len(strings.TrimRightFunc(before, inFigure))
			end = len(near) - len(strings.TrimLeftFunc(near[len(before):], inFigure))
		}
		if end-start < reach {
			return at - len(before) + start, at - len(before) + end
		}
	}
	return at, at
}

// SplitsNumber reports whether a cut before the byte at would leave a piece of a number on each side.
func SplitsNumber(text string, at int) bool {
	start, end := numberAround(text, at)
	return start < at && at < end
}

// Opening is Head for a text that will be read: it leaves out a number that it cannot hold whole.
func Opening(s string, n int) string {
	if n >= len(s) {
		return s
	}
	start, _ := numberAround(s, len(Head(s, n)))
	return s[:start]
}

// Closing is the same for Tail.
func Closing(s string, n int) string {
	if n >= len(s) {
		return s
	}
	_, end := numberAround(s, len(s)-len(Tail(s, n)))
	return s[end:]
}
