package chat

import (
	"maps"
	"reflect"
	"slices"
	"strings"
)

// A proxy client may change or delete a message and keep all that followed it. A new branch would store all of that
// again, so the change is recorded at the end of the same branch: a revision gives a message new content, and a
// withdrawal takes entries off. Path applies both, so no reader of a path can meet what was taken back.

// Withdrawal lists what a branch no longer has.
type Withdrawal struct {
	// Entries are messages that the client has deleted, and what was made from those or from changed ones.
	Entries []int `json:"entries,omitempty"`
	// Ledgers are masks and compactions that lose only their ledger.
	Ledgers []int `json:"ledgers,omitempty"`
}

func (e *Entry) takesBack() bool { return e.Kind == KindRevision || e.Kind == KindWithdrawal }

// takenBack is what the revisions and withdrawals of a branch add up to. Its maps are by the entry concerned.
type takenBack struct {
	revisions  map[int]*Entry // the last one
	withdrawn  map[int]bool
	lostLedger map[int]bool
}

func takenBackOn(lineage []Entry) takenBack {
	t := takenBack{revisions: map[int]*Entry{}, withdrawn: map[int]bool{}, lostLedger: map[int]bool{}}
	for i := range lineage {
		switch e := &lineage[i]; {
		case e.Kind == KindRevision && e.Message != nil:
			t.revisions[e.Target] = e
		case e.Kind == KindWithdrawal:
			for _, seq := range e.Withdrawal.Entries {
				t.withdrawn[seq] = true
			}
			for _, seq := range e.Withdrawal.Ledgers {
				t.lostLedger[seq] = true
			}
		}
	}
	return t
}

// applied returns a branch with its revisions and withdrawals carried out. It is idempotent.
func applied(lineage []Entry) []Entry {
	for i := range lineage {
		if lineage[i].takesBack() {
			return takenBackOn(lineage).applyTo(lineage)
		}
	}
	return lineage
}

func (t takenBack) applyTo(lineage []Entry) []Entry {
	path := make([]Entry, 0, len(lineage))
	for _, e := range lineage {
		if t.withdrawn[e.Seq] {
			continue
		}
		switch revision := t.revisions[e.Seq]; {
		case e.Kind == KindMessage && revision != nil:
			e.Message = revision.Message
			e.RevisedBy = revision.Seq
		case e.Kind == KindRevision:
			e.Message = nil // it may since have been revised again, or withdrawn
		case e.Kind == KindClip:
			e.Clips = t.clips(&e)
		case e.MakesRoom():
			e.Mask = t.mask(&e)
			e.Compaction = t.compaction(&e)
		}
		path = append(path, e)
	}
	return slices.Clip(path)
}

// revisedSince returns the content that the message numbered seq was given after e was made, or nil.
func (t takenBack) revisedSince(e *Entry, seq int) *Message {
	if revision := t.revisions[seq]; revision != nil && revision.Seq > e.Seq {
		return revision.Message
	}
	return nil
}

// clips returns those of e's clips that still fit their messages.
func (t takenBack) clips(e *Entry) []Clip {
	return without(e.Clips, func(clip Clip) bool {
		now := t.revisedSince(e, clip.Seq)
		return t.withdrawn[clip.Seq] || now != nil && !clip.fitsAny(now.Text)
	})
}

// mask returns e's mask without the messages that have changed since: the model has yet to read those.
func (t takenBack) mask(e *Entry) *Mask {
	if e.Mask == nil {
		return nil
	}
	masked := without(e.Mask.Masked, func(m Masked) bool { return t.withdrawn[m.Seq] || t.revisedSince(e, m.Seq) != nil })
	if len(masked) == len(e.Mask.Masked) && !t.lostLedger[e.Seq] {
		return e.Mask
	}
	mask := *e.Mask
	mask.Masked = masked
	if t.lostLedger[e.Seq] {
		mask.Ledger = ""
	}
	return &mask
}

func (t takenBack) compaction(e *Entry) *Compaction {
	if e.Compaction == nil || !t.lostLedger[e.Seq] {
		return e.Compaction
	}
	c := *e.Compaction
	c.Ledger = ""
	return &c
}

// WithWithdrawn returns a branch's path with the messages that have been withdrawn from it put back, as they last read.
// It is for showing what happened, and never for a model.
func WithWithdrawn(log []Entry, leaf int) []Entry {
	lineage := Lineage(log, leaf)
	t := takenBackOn(lineage)
	if len(t.revisions)+len(t.withdrawn)+len(t.lostLedger) == 0 {
		return lineage
	}
	maps.DeleteFunc(t.withdrawn, func(seq int, _ bool) bool {
		e := Find(lineage, seq)
		return e != nil && e.Kind == KindMessage
	})
	return t.applyTo(lineage)
}

// without is slices.DeleteFunc for a list that others share.
func without[T any](list []T, unwanted func(T) bool) []T {
	if !slices.ContainsFunc(list, unwanted) {
		return list
	}
	return slices.DeleteFunc(slices.Clone(list), unwanted)
}

// Revision is the history that a client now has, in the terms of the branch that stores it.
type Revision struct {
	// Wanted is a start of the branch, with its messages as they should read and without those that should go.
	Wanted []Entry
	System string // the client's system prompt
}

// Entries returns what to append to path so that it holds nothing that the client has taken back: neither the messages,
// nor a summary, ledger, recall or pin that was made from them. It is empty if there is no such thing.
func (r Revision) Entries(path []Entry) (entries []Entry) {
	var w Withdrawal
	gone := loss{changed: map[int]*Message{}}
	for i := 0; i < len(path) && path[i].Seq <= LastSeq(r.Wanted); i++ {
		e := &path[i]
		if e.Kind != KindMessage {
			continue
		}
		switch wanted := Find(r.Wanted, e.Seq); {
		case wanted == nil:
			w.Entries = append(w.Entries, e.Seq)
			gone.add(e, nil)
		case wanted.Message != e.Message && !reflect.DeepEqual(wanted.Message, e.Message):
			rewords := !e.Message.SaysTheSame(wanted.Message)
			entries = append(entries, Entry{Kind: KindRevision, Target: e.Seq, Message: wanted.Message, Rewords: rewords})
			gone.add(e, wanted.Message)
		}
	}
	gone.withdrawFrom(path, r.System, &w)
	if w.Entries != nil || w.Ledgers != nil {
		entries = append(entries, Entry{Kind: KindWithdrawal, Withdrawal: &w})
	}
	return entries
}

// loss is what one revision takes out of a branch's messages.
type loss struct {
	changed map[int]*Message // what each now reads, or nil if it is deleted
	first   int              // the number of the oldest of them, or 0
	texts   []string         // what they read before
}

func (l *loss) add(e *Entry, now *Message) {
	if l.first == 0 {
		l.first = e.Seq
	}
	l.changed[e.Seq] = now
	l.texts = append(l.texts, e.Message.texts()...)
}

// withdrawFrom adds to w the entries of path that derive from the lost messages, or from lost lines of the system
// prompt.
func (l *loss) withdrawFrom(path []Entry, system string, w *Withdrawal) {
	if l.first != 0 {
		later, _ := slices.BinarySearchFunc(path, l.first, func(e Entry, seq int) int { return e.Seq - seq })
		l.withdrawDerived(path[later:], tracesIn(path[later:], l.texts, l.kept(path, system)), w)
	}
	// The model that writes a summary sees the system prompt too. Only the summary in force can reach it again.
	undone := Undone(path)
	for i := len(path) - 1; i >= 0; i-- {
		e := &path[i]
		if e.Compaction == nil || undone[e.Seq] || slices.Contains(w.Entries, e.Seq) {
			continue
		}
		lost := lostLines(LastSetup(path[:i]), system)
		if !tracesIn(path[i:i+1], lost, l.kept(path, system)).inSummary(e) {
			return
		}
		w.Entries = append(w.Entries, e.Seq)
	}
}

func (l *loss) withdrawDerived(entries []Entry, left traces, w *Withdrawal) {
	for i := range entries {
		switch e := &entries[i]; {
		case l.invalidates(e), left.inSummary(e):
			w.Entries = append(w.Entries, e.Seq)
		case left.inLedger(e):
			w.Ledgers = append(w.Ledgers, e.Seq)
		}
	}
}

// invalidates reports whether e covers a lost message, or quotes one.
func (l *loss) invalidates(e *Entry) bool {
	switch e.Kind {
	case KindCompaction:
		return l.first < e.Compaction.Cut
	case KindReading, KindPart, KindNotes: // it may have read any message before it
		return true
	case KindRecall:
		return slices.ContainsFunc(e.Passages, func(p Passage) bool { return l.losesQuotation(p.Seq, p.Text) })
	case KindPin:
		return l.losesQuotation(e.Target, e.Note)
	case KindRule: // the user's rewording may keep any part of the message
		_, changed := l.changed[e.Target]
		return changed
	}
	return false
}

// losesQuotation reports whether the message numbered seq is deleted, or is changed and no longer has a quotation.
func (l *loss) losesQuotation(seq int, quotation string) bool {
	now, changed := l.changed[seq]
	return changed && (now == nil || !strings.Contains(now.Text, quotation))
}

// kept returns the texts that the client still sends.
func (l *loss) kept(path []Entry, system string) numberedTexts {
	return textsOf(system, path, func(e *Entry) *Message {
		if now, changed := l.changed[e.Seq]; changed {
			return now
		}
		return e.Message
	})
}

// lostLines returns the lines of a setup's system prompt that another lacks. The setup may be nil.
func lostLines(setup *Entry, system string) []string {
	if setup == nil || setup.Setup.System == system {
		return nil
	}
	kept := map[string]bool{}
	for line := range strings.Lines(system) {
		kept[line] = true
	}
	lines := slices.Collect(strings.Lines(setup.Setup.System))
	return slices.DeleteFunc(lines, func(line string) bool { return kept[line] })
}
