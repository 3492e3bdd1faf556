package chat

import (
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A summary is written on top of the whole cached prompt, and a ledger is drawn from the whole branch. So either may
// repeat something from a message that it does not stand for. When that message is taken back, the words show it.

// traces are the terms that summaries and ledgers share with lost text. Each has the number of the first message that
// still says it, or unsaid. Only a message before a summary excuses it, since the loss of a later one is not held
// against that summary.
type traces map[string]int

const unsaid = math.MaxInt

// sayings yields texts, oldest first, each with the number of its message. The system prompt has 0.
type sayings = iter.Seq2[int, string]

// tracesIn returns the traces of the lost texts in the summaries and ledgers among entries.
func tracesIn(entries []Entry, lost []string, kept sayings) traces {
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
				found[term] = unsaid
			}
		}
	}
	found.excuse(kept)
	return found
}

// excuse notes where each term is still said.
func (t traces) excuse(kept sayings) {
	left := len(t)
	for seq, text := range kept {
		if left == 0 {
			return
		}
		for term := range terms(text) {
			if t[term] == unsaid {
				t[term] = seq
				left--
			}
		}
	}
}

func (t traces) inSummary(e *Entry) bool { return t.in(summaryOf(e), e.Seq) }

func (t traces) inLedger(e *Entry) bool { return t.in(ledgerOf(e), e.Seq) }

// in reports whether a text that was written as the entry numbered seq has a trace.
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

// sayingsOf yields a system prompt and the messages of a path, as current gives them. That may be nil.
func sayingsOf(system string, path []Entry, current func(*Entry) *Message) sayings {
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
	// longestTerm is in words. "Ann is ill" and "plum-44-17" are told by their words together, which may each be common.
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
