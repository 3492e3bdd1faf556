package words

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	longestName = 200 // bytes
	longestRun  = 4   // parts
	// A hash or base64 falls into many parts of a letter or two, by which nobody searches.
	shortestUsualPart = 3 // bytes, on average
)

// Parts yields, folded, what can be searched for inside the names in text: each part, and each few in a row.
// For readTideGauge2 those include "gauge" and "tidegauge". In has already taken tide_gauge.py apart.
func Parts(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for name := range strings.FieldsFuncSeq(text, func(r rune) bool { return !inSpacedWord(r) }) {
			if len(name) <= longestName && !yieldRuns(name, joints(name), yield) {
				return
			}
		}
	}
}

// joints returns where the parts of name start, and its end; or nil if it has no parts worth finding.
func joints(name string) []int {
	var at []int
	var before rune
	for i, r := range name {
		if i > 0 && startsPart(before, r, name[i+utf8.RuneLen(r):]) {
			at = append(at, i)
		}
		if !unicode.IsMark(r) {
			before = r
		}
	}
	parts := len(at) + 1
	if parts == 1 || parts > longestRun && len(name) < parts*shortestUsualPart {
		return nil
	}
	return append(append([]int{0}, at...), len(name))
}

// startsPart reports whether r starts a part, as G does in tideGauge, S in HTTPServer and 2 in sha256.
func startsPart(before, r rune, rest string) bool {
	if unicode.IsDigit(before) != unicode.IsDigit(r) {
		return true
	}
	if !unicode.IsUpper(r) {
		return false
	}
	next, _ := utf8.DecodeRuneInString(rest)
	isPlural := rest == "s" // as in userIDs
	return !unicode.IsUpper(before) || unicode.IsLower(next) && !isPlural
}

func yieldRuns(name string, joints []int, yield func(string) bool) (more bool) {
	for i, start := range joints {
		for _, end := range joints[i+1 : min(i+1+longestRun, len(joints))] {
			run := name[start:end]
			if len(run) > 1 && run != name && !yieldWords(run, yield) {
				return false
			}
		}
	}
	return true
}

// yieldWords goes through In, since folding may bring spaces or marks into a name.
func yieldWords(run string, yield func(string) bool) (more bool) {
	for word := range In(run) {
		if !yield(word) {
			return false
		}
	}
	return true
}
