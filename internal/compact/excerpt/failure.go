package excerpt

import (
	"math"
	"strings"

	"precis/internal/text/words"
)

// The words with which programs report, in lower case. Nearly all do so in English, whatever their user's language.
var (
	failureWords = words.Set("error errors err fail fails failed failure failures fatal panic panicked traceback " +
		"exception critical abort aborted crash crashed segfault denied refused cannot unable timeout timed killed")
	warningWords = words.Set("warn warning deprecated")
	successWords = words.Set("pass passed ok xfail skip skipped")
)

const (
	failureSigns = "✗✘✖✕×❌"
	successSigns = "✓✔✅"
	longestWord  = len("deprecated")
)

// scoreFailures scores the lines that report a failure.
func scoreFailures(scores []float32, lines []line) {
	last := len(lines) - 1 // the last announced failure
	byForm := map[string][]int{}
	for i := range lines {
		var form string
		scores[i], form = failureIn(lines[i].words)
		if scores[i] > warned {
			byForm[form] = append(byForm[form], i)
		}
		if scores[i] == announced {
			last = i
		}
	}
	said := map[string]bool{}
	for i := len(lines) - 1; i >= 0; i-- {
		if scores[i] == 0 {
			continue
		}
		if said[lines[i].words] { // the very same words come again later
			scores[i] *= mentioned
		}
		said[lines[i].words] = true
		nearness := failureReach / float32(failureReach+max(last-i, 0))
		scores[i] *= earlyFailure + (1-earlyFailure)*nearness
	}
	// Of many in one form, the first and the last say most. The others must not crowd out a failure in another form.
	for _, alike := range byForm {
		for n, i := range alike {
			fromEnd := min(n, len(alike)-1-n)
			scores[i] *= float32(max(math.Pow(wear, float64(fromEnd)), mostWorn))
		}
	}
}

// failureIn returns how surely a line reports a failure, and in what form: the word that says so with the signs beside
// it, such as "[ERROR]" or " error:". A program keeps to one form.
func failureIn(line string) (score float32, form string) {
	succeeds := false
	for start, end := 0, 0; start < len(line); start = end + 1 {
		for end = start; end < len(line) && isLetter(line[end]); {
			end++
		}
		if end > start {
			own, isSuccess := weigh(line, start, end)
			if own > score {
				score, form = own, line[max(start-1, 0):min(end+1, len(line))]
			}
			succeeds = succeeds || isSuccess
		}
	}
	switch {
	case succeeds, hasSign(line, successSigns): // as of a test whose name has such a word
		return 0, ""
	case hasSign(line, failureSigns):
		return announced, failureSigns
	}
	return score, form
}

// hasSign reports whether a line starts with one of some signs.
func hasSign(line, signs string) bool {
	for _, first := range line {
		return first > 0x7f && strings.ContainsRune(signs, first)
	}
	return false
}

// weigh returns what the word from start to end of a line says of a failure, or that it announces success.
func weigh(line string, start, end int) (score float32, isSuccess bool) {
	word, before, after := line[start:end], line[:start], line[end:]
	isLabel := strings.HasPrefix(after, ":") || strings.HasPrefix(after, "]") || strings.HasPrefix(after, "[") ||
		strings.HasPrefix(after, "!")
	if isLabel && (strings.HasSuffix(word, "Error") || strings.HasSuffix(word, "Exception")) && word != "Error" {
		return announced, false // a class, as in "java.io.IOException: …"
	}
	if len(word) > longestWord || isInName(before, after) {
		return 0, false
	}
	var buffer [longestWord]byte
	for i := range len(word) {
		buffer[i] = word[i] | 0x20
	}
	lower := buffer[:len(word)]
	isCapitals := word[len(word)-1] != lower[len(word)-1]
	switch {
	case successWords[string(lower)]:
		return 0, isCapitals || before == "" || after == "" && strings.HasSuffix(before, ". ")
	case warningWords[string(lower)]:
		return warned, false
	case !failureWords[string(lower)], isNone(before, after):
		return 0, false
	case isLabel, isCapitals && !isShouted(before, after), isCounted(before):
		return announced, false
	}
	return mentioned, false
}

// isInName reports whether a word between before and after is part of a path, a flag or an identifier.
func isInName(before, after string) bool {
	const joiners = `/\_-`
	joinsOn := len(after) > 1 && strings.IndexByte(joiners+".=(", after[0]) >= 0 && isLetter(after[1])
	joinsBack := len(before) > 0 && strings.IndexByte(joiners, before[len(before)-1]) >= 0
	followsName := len(before) > 1 && before[len(before)-1] == '.' && isLetter(before[len(before)-2])
	return joinsOn || joinsBack || followsName || strings.HasPrefix(after, "_")
}

// isNone reports whether a word is counted as zero, as in "0 failed" and "errors: 0".
func isNone(before, after string) bool {
	count := strings.TrimLeft(after, ":= ")
	zeroAfter := len(count) < len(after) && strings.HasPrefix(count, "0") && (len(count) == 1 || !isDigit(count[1]))
	return zeroAfter || before == "0 " || strings.HasSuffix(before, " 0 ")
}

// isCounted reports whether a word follows a number, as in a tally.
func isCounted(before string) bool {
	return len(before) > 1 && before[len(before)-1] == ' ' && isDigit(before[len(before)-2])
}

// isShouted reports whether a word stands amid other words in capitals, as in a contract, where they mark nothing.
func isShouted(before, after string) bool {
	isCapital := func(c byte) bool { return 'A' <= c && c <= 'Z' }
	if len(before) < 2 || len(after) < 3 {
		return false
	}
	return isCapital(before[len(before)-2]) && (isCapital(after[1]) || isCapital(after[2]))
}
