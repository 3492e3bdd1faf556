package chat

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Remembers reports whether e quotes another conversation, or did until that was removed.
func (e *Entry) Remembers() bool {
	return e.Removed > 0 || slices.ContainsFunc(e.Passages, Passage.IsRemembered)
}

// Original returns the number of the message that e is, is a copy of, or revises.
func (e *Entry) Original() int { return cmp.Or(e.Origin, e.Target, e.Seq) }

// Remembered returns the passages that e has from other conversations.
func (e *Entry) Remembered() []Passage {
	return without(e.Passages, func(p Passage) bool { return !p.IsRemembered() })
}

// MayWithdraw reports whether appending e may take a message off the active branch, or change its words.
func (e *Entry) MayWithdraw() bool {
	return e.Parent != e.Seq-1 || e.Rewords || e.Kind == KindUndo || e.Kind == KindWithdrawal
}

// StillSays reports whether a path has the words that another conversation has quoted of it.
func StillSays(path []Entry, quoted Passage) bool {
	for e := range NewestMessages(path) {
		if e.Original() == quoted.Source.Seq {
			return strings.Contains(e.Message.Text, quoted.Text)
		}
	}
	return false
}

// Unquote returns the entries of a whole log that change once its quotations from some sources are removed: the recalls
// that had them, and the summaries that repeat them. It is the one exception to a log never being edited. Messages stay
// as they are, also a reply that rests on such a quotation.
func Unquote(log []Entry, isGone func(Passage) bool) (changed []Entry) {
	var lost []string
	for _, e := range log {
		var kept []Passage
		for _, p := range e.Passages {
			if p.IsRemembered() && isGone(p) {
				lost = append(lost, p.Text)
			} else {
				kept = append(kept, p)
			}
		}
		if len(kept) == len(e.Passages) {
			continue
		}
		e.Removed += len(e.Passages) - len(kept)
		e.Passages = kept
		changed = append(changed, e)
	}
	if changed == nil {
		return nil
	}
	later := log[slices.IndexFunc(log, func(e Entry) bool { return e.Seq == changed[0].Seq }):]
	left := tracesIn(later, lost, textsOf("", log, func(e *Entry) *Message { return e.Message }))
	for _, e := range later {
		if c := left.cleaned(&e); c != nil {
			e.Compaction = c
			changed = append(changed, e)
		}
	}
	return changed
}

// sentence matches one, or what is left of a line, with the white space after it.
var sentence = regexp.MustCompile(`(?s).+?(?:[.!?]\s+|[。！？\n]\s*|\z)`)

// cleaned returns the compaction of e without the sentences of its summary that leak, or nil if none does.
func (t traces) cleaned(e *Entry) *Compaction {
	if e.Compaction == nil || e.Compaction.Edited {
		return nil
	}
	c := *e.Compaction
	_, journal := c.Parts()
	written := c.Summary[:len(c.Summary)-len(journal)]
	clean := sentence.ReplaceAllStringFunc(written, func(text string) string {
		if t.in(text, e.Seq) {
			return ""
		}
		return text
	})
	cut := len(written) - len(clean)
	if cut == 0 {
		return nil
	}
	c.Summary = clean + journal
	if c.Journal != nil {
		moved := *c.Journal
		moved.Start -= cut
		moved.Settled = max(moved.Settled-cut, 0)
		c.Journal = &moved
	}
	return &c
}
