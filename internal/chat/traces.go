package chat

import (
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// traces finds the summaries and ledgers that leak text which was taken back.
//
// The model writes a summary with the whole prompt in view, and a ledger is drawn from the whole branch, so either may
// repeat a message that it does not cover. The test is by terms: words, and n-grams of up to three. A summary leaks if
// it shares a term with the lost text that no remaining message before it has. A later message does not count as a
// source, since taking that one back would not have the summary tested again.
//
// The map has each term that is shared with lost text, with the number of the first remaining message that has it, or
// noSource.
type traces map[string]int

const noSource = math.MaxInt

// numberedTexts yields texts, oldest first, each with the number of its message. The system prompt has 0.
type numberedTexts = iter.Seq2[int, string]

// tracesIn returns the traces of the lost texts in the summaries and ledgers among entries.
func tracesIn(entries []Entry, lost []string, kept numberedTexts) traces {
	if len(lost) == 0 {
		return nil
	}
	written := map[string]bool{}
	for i := range entries {
		for term := range terms(summaryOf(&entries[i]) + " " + ledgerOf(&entries[i])) {
			written[term] = true
		}
	}
	if len(written) == 0 {
		return nil
	}
	found := traces{}
	for _, text := range lost {
		for term := range terms(text) {
			if written[term] {
				found[term] = noSource
			}
		}
	}
	found.findSources(kept)
	return found
}

// findSources notes the first remaining text that has each term.
func (t traces) findSources(kept numberedTexts) {
	left := len(t)
	for seq, text := range kept {
		if left == 0 {
			return
		}
		for term := range terms(text) {
			if t[term] == noSource {
				t[term] = seq
				left--
			}
		}
	}
}

func (t traces) inSummary(e *Entry) bool { return t.in(summaryOf(e), e.Seq) }

func (t traces) inLedger(e *Entry) bool { return t.in(ledgerOf(e), e.Seq) }

// in reports whether a text that was written as the entry numbered seq leaks.
func (t traces) in(text string, seq int) bool {
	if len(t) == 0 {
		return false
	}
	for term := range terms(text) {
		if t[term] > seq {
			return true
		}
	}
	return false
}

// textsOf yields a system prompt and the texts of a path's messages, as current returns them. It may return nil.
func textsOf(system string, path []Entry, current func(*Entry) *Message) numberedTexts {
	return func(yield func(int, string) bool) {
		if !yield(0, system) {
			return
		}
		for i := range path {
			for _, text := range current(&path[i]).texts() {
				if !yield(path[i].Seq, text) {
					return
				}
			}
		}
	}
}

// summaryOf returns a summary with its statements. It leaves out a journal, which has only the messages that it stands
// for, and a summary that the user wrote.
func summaryOf(e *Entry) string {
	if e.Compaction == nil {
		return ""
	}
	summary, _ := e.Compaction.Parts()
	if e.Compaction.Edited {
		summary = ""
	}
	return summary + " " + List(e.Compaction.Kept())
}

func ledgerOf(e *Entry) (ledger string) {
	if e.Compaction != nil {
		ledger = e.Compaction.Ledger
	}
	if e.Mask != nil {
		ledger += " " + e.Mask.Ledger
	}
	return ledger
}

// texts returns all that a model can read of m, which may be nil.
func (m *Message) texts() []string {
	if m == nil {
		return nil
	}
	all := []string{m.Text, m.Reasoning, m.Name}
	for _, call := range m.Calls {
		all = append(all, call.Name, Unescaped(call.Arguments))
	}
	return all
}

const (
	// longestTerm is in words. "Ann is ill" and "plum-44-17" are recognisable, though each word is common.
	longestTerm = 3
	// firstUnspaced is the start of Thai. From there on many scripts leave no spaces, so each letter is a word.
	firstUnspaced = 0xe00
)

// terms yields, in lower case, each word of text and each short run of words.
func terms(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text = strings.ToLower(text)
		var starts []int
		for start, end := range wordsIn(text) {
			starts = append(starts[max(len(starts)-longestTerm+1, 0):], start)
			stops := func(from int) bool { return !yield(text[from:end]) }
			if slices.ContainsFunc(starts, stops) || stops(signStart(text, start)) {
				return
			}
		}
	}
}

// signStart returns where the signs before a word start, as those of -$300 do.
func signStart(text string, word int) int {
	isSign := func(r rune) bool { return r == '-' || unicode.In(r, unicode.Sc, unicode.Sm) }
	return len(strings.TrimRightFunc(text[:word], isSign))
}

// wordsIn yields where each run of letters and digits starts and ends.
func wordsIn(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		for end := 0; ; {
			gap := strings.IndexFunc(text[end:], isWordlike)
			if gap < 0 {
				return
			}
			start := end + gap
			end = start + wordLength(text[start:])
			if !yield(start, end) {
				return
			}
		}
	}
}

// wordLength returns the bytes of the word that text starts with.
func wordLength(text string) int {
	if first, width := utf8.DecodeRuneInString(text); first >= firstUnspaced {
		return width
	}
	if end := strings.IndexFunc(text, func(r rune) bool { return !isWordlike(r) || r >= firstUnspaced }); end >= 0 {
		return end
	}
	return len(text)
}

func isWordlike(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
