package chat

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Head returns at most n bytes from the start of s, ending on a whole character.
func Head(s string, n int) string {
	if n >= len(s) {
		return s
	}
	n = max(n, 0)
	for n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:n]
}

// Tail returns at most n bytes from the end of s, starting on a whole character.
func Tail(s string, n int) string {
	i := max(len(s)-max(n, 0), 0)
	for i < len(s) && !utf8.RuneStart(s[i]) {
		i++
	}
	return s[i:]
}

// Ends returns s, or its first and last n bytes with a line break between. It splits no number.
func Ends(s string, n int) string {
	if len(s) <= 2*n {
		return s
	}
	return Opening(s, n) + "\n" + Closing(s, n)
}

// Line returns the start of s on one line of at most n characters, with an ellipsis if there was more.
func Line(s string, n int) string { return line(s, n, Head) }

// Excerpt is Line for words that stand in for the whole: it never ends inside a number.
func Excerpt(s string, n int) string { return line(s, n, Opening) }

// OneLine returns s with a single space for each run of white space, and none at its ends.
func OneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

func line(s string, n int, head func(string, int) string) string {
	const bytesPerCharacter = 2 * utf8.UTFMax // with room for runs of white space
	start := head(s, bytesPerCharacter*n)
	runes := []rune(OneLine(start))
	if len(runes) <= n && len(start) == len(s) {
		return string(runes)
	}
	room := len(string(runes[:min(len(runes), n-1)]))
	return strings.TrimSpace(head(string(runes), room)) + "…"
}

// Number writes n with thousands separators.
func Number(n int) string {
	s := strconv.Itoa(n)
	for i := len(s) - 3; i > 0 && s[i-1] != '-'; i -= 3 {
		s = s[:i] + "," + s[i:]
	}
	return s
}

// Plural writes n and a noun that takes an s.
func Plural(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return Number(n) + " " + noun + "s"
}

// Duration writes so many seconds in the largest unit that is exact enough for a wait.
func Duration(seconds int) string {
	const minute, hour = 60, 60 * 60
	switch {
	case seconds < 2*minute:
		return Plural(seconds, "second")
	case seconds < 2*hour:
		return Plural((seconds+minute/2)/minute, "minute")
	}
	return Plural((seconds+hour/2)/hour, "hour")
}

// WholeSentences returns at most n bytes from the start of text. It ends at a sentence, or else at a word,
// unless that would lose more than half, and never inside a number.
func WholeSentences(text string, n int) string {
	kept := Opening(text, n)
	if kept == text {
		return text
	}
	var sentenceEnd, wordEnd int
	for i, r := range kept {
		end := i + utf8.RuneLen(r)
		next, _ := utf8.DecodeRuneInString(text[min(end, len(text)):])
		if endsSentence(r, next) {
			sentenceEnd = end
		}
		if unicode.IsSpace(next) {
			wordEnd = end
		}
	}
	for _, end := range []int{sentenceEnd, wordEnd} {
		if end > len(kept)/2 {
			return strings.TrimSpace(Opening(text, min(end, len(kept))))
		}
	}
	return kept
}

// Sentences splits a line after each full stop and its space, but for those inside a number, as in "3. Mai".
func Sentences(line string) (all []string) {
	start, end := 0, 0
	for part := range strings.SplitAfterSeq(line, ". ") {
		end += len(part)
		if end == len(line) || !SplitsNumber(line, end) {
			all = append(all, line[start:end])
			start = end
		}
	}
	return all
}

func endsSentence(r, next rune) bool {
	if strings.ContainsRune("\n。！？", r) { // no space follows these
		return true
	}
	return strings.ContainsRune(".!?…؟।", r) && unicode.IsSpace(next)
}

// Listed joins some phrases as a sentence does: "a, b and c".
func Listed(phrases []string) string {
	last := len(phrases) - 1
	if last == 0 {
		return phrases[0]
	}
	return strings.Join(phrases[:last], ", ") + " and " + phrases[last]
}
