package document

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// numberFormat is a spreadsheet's code for showing numbers. Its sections are for positive numbers, negative ones and
// zero, unless they have conditions of their own.
type numberFormat []formatSection

type formatSection struct {
	code     string   // without colours and conditions
	bare     string   // what is left of that without literal text, in lower case
	literals []string // that text
	holds    func(n float64) bool
}

// general stands in a format for the number as it is.
const general = "General"

var (
	formatToken     = regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*\]|.`)
	formatCondition = regexp.MustCompile(`^\[(<=|>=|<>|<|>|=) *([-+.\deE]+) *\]$`)
	elapsedTime     = regexp.MustCompile(`(?i)\[(h+|m+|s+)\]`)
)

func parseFormat(code string) numberFormat {
	sections := numberFormat{{}}
	for _, token := range formatToken.FindAllString(code, -1) {
		if token == ";" {
			sections = append(sections, formatSection{})
		} else {
			sections[len(sections)-1].add(token)
		}
	}
	return slices.DeleteFunc(sections, func(s formatSection) bool { return strings.Contains(s.bare, "@") }) // for text
}

func (s *formatSection) add(token string) {
	switch {
	case formatCondition.MatchString(token):
		s.holds = conditionOf(formatCondition.FindStringSubmatch(token))
		return
	case strings.HasPrefix(token, "[$"): // a currency and a language
		currency, _, _ := strings.Cut(strings.Trim(token, "[$]"), "-")
		s.literals = append(s.literals, currency)
	case len(token) == 1, elapsedTime.MatchString(token):
		s.bare += strings.ToLower(token)
	case token[0] == '[', token[0] == '_', token[0] == '*': // a colour, or padding
		return
	default:
		s.literals = append(s.literals, strings.Trim(token, `"\`))
	}
	s.code += token
}

func conditionOf(match []string) func(float64) bool {
	bound, _ := strconv.ParseFloat(match[2], 64) // as in Excel, what is no number counts as 0
	return func(n float64) bool {
		relation := map[int]string{-1: "<", 0: "=", 1: ">"}[cmp.Compare(n, bound)]
		return strings.Contains(match[1], relation)
	}
}

// sectionFor returns the index of the section that shows n, or -1.
func (f numberFormat) sectionFor(n float64) int {
	for i, s := range f {
		var applies bool
		switch isLast := i == len(f)-1; {
		case s.holds != nil:
			applies = s.holds(n)
		case isLast:
			applies = true
		case i == 0:
			applies = n > 0 || n == 0 && len(f) == 2
		default:
			applies = n < 0
		}
		if applies {
			return i
		}
	}
	return -1
}

// signs counts the marks by which a section could show that a number is negative.
func (s formatSection) signs() (count int) {
	for _, sign := range []string{"-", "−", "("} {
		count += strings.Count(s.bare+strings.Join(s.literals, ""), sign)
	}
	return count
}

// marks returns the words and symbols that a section puts beside a number.
func (s formatSection) marks() []string { return strings.Fields(strings.Join(s.literals, "")) }

// showsADashForZero reports whether the section is like that of the accounting format, whose ?? only keep room.
func (s formatSection) showsADashForZero() bool {
	return slices.Contains(s.literals, "-") && strings.Contains(s.bare, "?") && !strings.Contains(s.bare, "0")
}

func (s formatSection) isDateOrTime() bool {
	return !strings.Contains(s.bare, "general") && strings.ContainsAny(s.bare, "ymdhs")
}

// isDuration reports whether the section shows a time that is on no day.
func (s formatSection) isDuration() bool {
	return strings.ContainsAny(s.bare, "hs") && !strings.ContainsAny(s.bare, "yd")
}

// digitsOf matches the places for a number's digits, and the commas after them, each of which divides it by 1,000.
var digitsOf = regexp.MustCompile(`[#0?,]*?[#0?](,*)(?:\.([#0?]*)(,*))?(?:[^#0?,.]|$)`)

// scale returns what a number is multiplied by to be shown, given the match of digitsOf.
func (s formatSection) scale(digits []string) float64 {
	return math.Pow(100, float64(strings.Count(s.bare, "%"))) / math.Pow(1000, float64(len(digits[1]+digits[3])))
}

// rounded returns n with no more places than are shown. As in a spreadsheet a half goes up, though as a binary fraction
// 1.005 is a little less than that.
func (s formatSection) rounded(n float64) float64 {
	match := digitsOf.FindStringSubmatch(s.bare)
	if match == nil || strings.ContainsAny(s.bare, "e/") {
		return n
	}
	unit := s.scale(match) * math.Pow10(len(match[2]))
	return math.Round(inFifteenDigits(n*unit)) / unit
}

// says reports whether what the section made of n, which is not negative, is that number as far as it was rounded.
func (s formatSection) says(shown string, n float64) bool {
	match := digitsOf.FindStringSubmatch(s.bare)
	if match == nil {
		return !strings.ContainsAny(s.bare, "#0?") && !strings.Contains(s.bare, "general") // it is a word, such as "Yes"
	}
	for _, literal := range s.literals {
		if strings.ContainsAny(literal, ".0123456789") {
			shown = strings.Replace(shown, literal, "", 1)
		}
	}
	digits := strings.Map(func(r rune) rune {
		if r == '.' || r >= '0' && r <= '9' {
			return r
		}
		return -1
	}, shown)
	read, err := strconv.ParseFloat("0"+digits, 64)
	meant := n * s.scale(match)
	const halfAPlace = 0.5001
	return err == nil && math.Abs(read-meant) <= halfAPlace*math.Pow10(-len(match[2]))
}

// formatter shows numbers as a spreadsheet does. The library draws one section, in a workbook that serves only for
// that, and its result is checked: wherever that is in doubt, the number itself is given.
type formatter struct {
	is1904 bool // days are counted from that year
	book   *excelize.File
	styles map[string]int // of that book, by the code of a section
}

func newFormatter(is1904 bool) *formatter {
	book := excelize.NewFile(excelize.Options{CultureInfo: excelize.CultureNameEnUS})
	return &formatter{is1904: is1904, book: book, styles: map[string]int{}}
}

// inFifteenDigits has those that a spreadsheet keeps, and so not the error of a binary fraction.
func inFifteenDigits(n float64) float64 {
	const digits = 15
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'e', digits-1, 64), 64) // it was just a number
	return rounded
}

func plainNumber(n float64) string {
	const longest = 1e21
	rounded := inFifteenDigits(n)
	if size := math.Abs(n); size >= longest || size != 0 && size < 1/longest {
		return strconv.FormatFloat(rounded, 'E', -1, 64)
	}
	return strconv.FormatFloat(rounded, 'f', -1, 64)
}

func (f *formatter) show(n float64, format numberFormat) string {
	at := format.sectionFor(n)
	if at < 0 {
		return plainNumber(n)
	}
	s := format[at]
	shown, isSure := f.unsigned(n, s)
	switch {
	case s.code == "" && at > 0 && n == 0:
		return "0"
	case s.code == "" && len(format) > 1:
		return plainNumber(n) + hiddenMark
	case !isSure:
		return plainNumber(n)
	case n == 0 && s.showsADashForZero():
		return strings.Join(strings.Fields(strings.Replace(shown, "0", "", 1)), " ")
	case n >= 0 || !strings.ContainsAny(shown, "123456789") || s.signs() > format[0].signs():
		return shown
	case s.signs() == 0 && len(s.marks()) > 0 && !slices.Equal(s.marks(), format[0].marks()): // as with Dr and Cr
		return withValue(shown, n)
	}
	return "-" + shown // on the screen there may be only a colour to say so
}

func (f *formatter) unsigned(n float64, s formatSection) (shown string, isSure bool) {
	const daysTo1904, lastDay = 1462, 2958465
	const firstSureDay = 61 // programs differ on those before, since Excel takes 1900 for a leap year
	size := math.Abs(n)
	if before, after, isGeneral := strings.Cut(s.code, general); isGeneral {
		return strings.NewReplacer(`"`, "", `\`, "").Replace(before + plainNumber(size) + after), true
	}
	if !s.isDateOrTime() {
		shown = f.draw(s.rounded(size), s.code)
		return shown, shown != "" && s.says(shown, size)
	}
	if f.is1904 && !s.isDuration() {
		size += daysTo1904
	}
	shown = f.draw(size, s.code)
	return shown, shown != "" && size <= lastDay && (s.isDuration() || n >= 0 && size >= firstSureDay)
}

// draw returns n in the format of one section, or "" if the library cannot do that.
func (f *formatter) draw(n float64, code string) string {
	const sheet, cell = "Sheet1", "A1"
	if code == "" {
		return ""
	}
	style, isKnown := f.styles[code]
	if !isKnown {
		style, _ = f.book.NewStyle(&excelize.Style{CustomNumFmt: &code}) // the plain style gives the number
		f.styles[code] = style
	}
	if f.book.SetCellFloat(sheet, cell, n, -1, 64) != nil || f.book.SetCellStyle(sheet, cell, cell, style) != nil {
		return ""
	}
	shown, _ := f.book.GetCellValue(sheet, cell)
	return strings.TrimSpace(shown)
}
