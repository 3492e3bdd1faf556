package excerpt

// Records are the rows of a table, or the objects of JSON. What matters in them is their shape and their outliers.

import (
	"iter"
	"math"
	"strconv"
	"strings"
)

// field is what is known of one column, or of one key.
type field struct {
	count  int
	first  int               // the line in which it first stands
	values map[string]*value // nil once there are more than maxValues

	numbers, sum, squares float64
	least, greatest       number
}

// value is one of a field's few values.
type value struct {
	count int
	lines []int // the first few that have it
}

// number is a value that is one, with its line.
type number struct {
	value float64
	line  int
}

// scoreRecords scores the outliers and the first line of each field, and reports whether the lines are records at all.
func scoreRecords(scores []float32, lines []line) bool {
	separator, isRecords := separatorOf(lines)
	if !isRecords {
		return false
	}
	fields := map[string]*field{}
	most := 0
	for i := range lines {
		for key, text := range fieldsOf(lines[i].words, separator) {
			f := fields[key]
			if f == nil && len(fields) == maxFields {
				continue
			}
			if f == nil {
				f = &field{first: i, values: map[string]*value{}}
				fields[key] = f
			}
			f.add(text, i)
			most = max(most, f.count)
		}
	}
	for _, f := range fields {
		scores[f.first] = max(scores[f.first], newField)
		for _, i := range f.outliers(most) {
			scores[i] = max(scores[i], outlier)
		}
	}
	return true
}

// separatorOf returns what parts the cells of most lines, or "" if they are JSON.
func separatorOf(lines []line) (separator string, isRecords bool) {
	const sample = 200
	step := len(lines)/sample + 1
	for _, separator := range []string{"", "\t", "|", ";", ","} {
		looked, alike := 0, 0
		for i := 1; i < len(lines); i += step {
			words := lines[i].words
			if len(words) <= len("},") {
				continue
			}
			looked++
			cells := strings.Count(words, separator)
			isRow := separator != "" && cells > 0 && cells == strings.Count(lines[i-1].words, separator)
			if isRow || separator == "" && strings.Contains(words, `":`) {
				alike++
			}
		}
		if 100*alike > recordShare*looked {
			return separator, true
		}
	}
	return "", false
}

// fieldsOf yields the values of a line, each with its key, or with its column's number if there is a separator.
func fieldsOf(line, separator string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		if separator != "" {
			column := 0
			for cell := range strings.SplitSeq(line, separator) {
				column++
				if !yield(strconv.Itoa(column), strings.TrimSpace(cell)) {
					return
				}
			}
			return
		}
		for before, rest, found := strings.Cut(line, `":`); found; before, rest, found = strings.Cut(rest, `":`) {
			key := before[strings.LastIndexByte(before, '"')+1:]
			end := strings.IndexAny(rest, ",{}[]")
			if end < 0 {
				end = len(rest)
			}
			if !yield(key, strings.Trim(rest[:end], ` "`)) {
				return
			}
		}
	}
}

func (f *field) add(text string, line int) {
	f.count++
	switch known := f.values[text]; {
	case known != nil:
		known.count++
		if known.count <= maxOfValue {
			known.lines = append(known.lines, line)
		}
	case len(f.values) == maxValues:
		f.values = nil
	case f.values != nil:
		f.values[text] = &value{count: 1, lines: []int{line}}
	}
	if text == "" || !isDigit(text[len(text)-1]) { // which spares the parser's slow errors
		return
	}
	n, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return
	}
	if f.numbers == 0 || n < f.least.value {
		f.least = number{n, line}
	}
	if f.numbers == 0 || n > f.greatest.value {
		f.greatest = number{n, line}
	}
	f.numbers++
	f.sum += n
	f.squares += n * n
}

// outliers returns the lines in which a field stands out. The most frequent field has so many values.
func (f *field) outliers(most int) (lines []int) {
	if f.count*rareDivisor <= most {
		return []int{f.first}
	}
	for _, v := range f.values {
		if v.count*rareDivisor <= f.count {
			lines = append(lines, v.lines...)
		}
	}
	mean := f.sum / f.numbers
	deviation := math.Sqrt(f.squares/f.numbers - mean*mean)
	for _, n := range []number{f.least, f.greatest} {
		if math.Abs(n.value-mean) > extreme*deviation { // false without numbers, since the mean is then NaN
			lines = append(lines, n.line)
		}
	}
	return lines
}
