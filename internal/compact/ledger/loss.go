package ledger

import (
	"iter"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"precis/internal/chat"
)

// Loss says which facts of summarised messages are still in view as they were written, and which are not, the
// highest-ranked first. It is a search for words, so an empty Lost does not mean that nothing was lost.
type Loss struct {
	Kept []*Fact `json:"kept"`
	Lost []*Fact `json:"lost"`
	// Unchecked says, for a person, what the search cannot tell. It is never empty.
	Unchecked string `json:"unchecked"`
}

const (
	maxChecked = 2000 // facts; more than anyone reads

	neverChecked = "This only looks for numbers, paths, links and the names that it can recognise, as they were " +
		"written. It cannot tell what else is gone, or whether the summary has them right."
	tooMuch = " These messages are also too long to be searched in full."
)

// LossOf returns the loss of all that a compaction stands for, given the text that is in view. That includes what
// earlier ones took, since it replaces their summaries.
func LossOf(path []chat.Entry, compaction *chat.Compaction, shown string) Loss {
	undone := chat.Undone(path)
	taken := slices.DeleteFunc(slices.Clone(path), func(e chat.Entry) bool {
		return e.Kind != chat.KindMessage || e.Seq >= compaction.Cut || undone[e.Seq]
	})
	loss := Loss{Kept: []*Fact{}, Lost: []*Fact{}, Unchecked: neverChecked} // lists in JSON, even when empty
	facts := rankBy(details, taken)
	if len(facts) > maxChecked || len(taken) > maxAge || slices.ContainsFunc(taken, isTooLong) {
		loss.Unchecked += tooMuch
	}
	for _, fact := range facts[:min(len(facts), maxChecked)] {
		if findWord(shown, fact.Text) >= 0 {
			loss.Kept = append(loss.Kept, fact)
		} else {
			loss.Lost = append(loss.Lost, fact)
		}
	}
	return loss
}

func isTooLong(e chat.Entry) bool {
	return max(len(e.Message.Text), len(Arguments(e.Message))) > maxScanned-longest
}

// details yields the facts of text, and what else a person would miss: short numbers, and capitalised words that do
// not start a sentence. Bare of their sentences, those would be of no use in a ledger.
func details(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		text = chat.Opening(text, maxScanned)
		for start, word := range wordsOf(text) {
			isNumber := len(word) > 1 && len(word) < shortest && strings.ContainsFunc(word, unicode.IsDigit)
			if (exact(word) || isNumber || isProperName(text[:start], word)) && !yield(word) {
				return
			}
		}
	}
}

func isProperName(before, word string) bool {
	first, width := utf8.DecodeRuneInString(word)
	if !unicode.IsUpper(first) || width == len(word) || len(word) > longest {
		return false
	}
	previous, _ := utf8.DecodeLastRuneInString(strings.TrimRight(before, " "))
	inSentence := inWord(previous) || strings.ContainsRune(",;&(", previous)
	return inSentence || hasSuffixAny(before, "Mr. ", "Mrs. ", "Ms. ", "Dr. ")
}

func hasSuffixAny(text string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(suffix string) bool { return strings.HasSuffix(text, suffix) })
}

// findWord is find for a fact that must not be part of a longer word either, as Ann is of Annual.
func findWord(text, fact string) int {
	return findWhere(text, fact, func(start, end int) bool {
		before, _ := utf8.DecodeLastRuneInString(text[:start])
		after, _ := utf8.DecodeRuneInString(text[end:])
		return !inWord(before) && !inWord(after)
	})
}

// Context returns the fact with the words around it in its message, which is what is worth pinning.
func (f *Fact) Context(path []chat.Entry) string {
	const reach = 70 // bytes on either side: about a line in all
	m := chat.Find(path, f.Seq).Message
	text := m.Text + "\n" + Arguments(m)
	at := findWord(text, f.Text)
	if at < 0 {
		return f.Text
	}
	before := text[strings.LastIndexByte(text[:at], '\n')+1 : at]
	after, _, _ := strings.Cut(text[at+len(f.Text):], "\n")
	if len(before) > reach {
		_, words, _ := strings.Cut(chat.Tail(before, reach), " ")
		before = chat.Closing(before, len(words))
	}
	if len(after) > reach {
		after = chat.Opening(after, strings.LastIndexByte(chat.Head(after, reach), ' '))
	}
	return strings.TrimSpace(before + f.Text + after)
}
