// Package window holds the pure rules of making room: from a log to the view that the model gets,
// from a view to a plan, and from a view to the gauge. It does no I/O and reads no clock,
// so the server and the browser come to the same results. Start with plan.go.
package window

import (
	"cmp"
	"slices"

	"precis/internal/chat"
)

// Rules is everything besides the log that a view depends on.
type Rules struct {
	Model  chat.Model       `json:"model"`
	Policy Policy           `json:"policy"`
	Setup  chat.Setup       `json:"-"`
	Count  func(string) int `json:"-"` // tokens in a text; called again and again, so it should remember
	// Lapsed says that the service has forgotten the last prompt by now, so that an edit costs nothing.
	Lapsed bool `json:"lapsed,omitempty"`
}

// View is what the model gets of a log. It does not change once Replay has returned it.
type View struct {
	Rules
	Path       []chat.Entry
	Compaction *chat.Entry // the one in force, or nil
	Pins       []Item      // pinned texts that stand beside the summary
	Items      []Item      // the messages from the cut on
	// Statements are the user's rules, and what else of their words stands beside the summary.
	Statements []chat.Statement

	lists           []list // of statements
	lead            lead   // what the compaction kept from before its cut
	journalled      *Item  // the latest request before the cut, if it is among the lines of a journal
	clips           map[int]*chat.Clip
	lastClip        int // the number of the newest entry that clips
	lastSpent       int // the same for the newest recall that has left
	undone          map[int]bool
	summarySize     Estimate
	latestRequest   int  // index in Items, or nowhere
	latestUser      int  // the same for any message in the user's role
	firstUnanswered int  // index in Items of the first message after the model's last reply
	userRestored    bool // the user has brought something back since the last edit
}

// nowhere is the index of what is not among a view's Items.
const nowhere = -1

// Item is one message of the log as it stands in a view.
type Item struct {
	Seq      int
	Original *chat.Message
	Clip     *chat.Clip
	Masked   *chat.Masked
	Tokens   Estimate // what it adds to the prompt, the template's share included
	Pinned   bool     // it goes out word for word

	restored bool
}

// Replay returns the view at the end of path, one branch of a log.
func Replay(path []chat.Entry, rules Rules) *View {
	v := arrange(path, rules)
	v.measure(nil)
	return v
}

// At returns the view at the end of path, which must start with v's own. It counts only what has changed.
func (v *View) At(path []chat.Entry) *View {
	next := arrange(path, v.Rules)
	next.measure(v)
	return next
}

// With returns the view as it would be after entries were appended.
func (v *View) With(entries ...chat.Entry) *View {
	return v.At(chat.Extend(v.Path, entries...))
}

// arrange returns the view of path with its items still uncounted.
func arrange(path []chat.Entry, rules Rules) *View {
	edits := tailEdits(path, rules.Policy.Audit)
	v := &View{Rules: rules, Path: path, Compaction: edits.Compaction, userRestored: edits.userRestored}
	v.clips = edits.Clipped
	v.lastClip = edits.lastClip
	v.undone = edits.Undone
	if v.Compaction != nil {
		c := v.Compaction.Compaction
		v.lead = v.leadOf(c)
		if c.Journal != nil {
			v.journalled = v.earlier(c.Journal.Request)
		}
	}
	if v.recallsLeave() {
		edits.spoken, v.lastSpent = withoutSpent(edits.spoken)
	}
	v.Items = make([]Item, len(edits.spoken))
	for i, e := range edits.spoken {
		v.Items[i] = Item{
			Seq:      e.Seq,
			Original: messageOf(e),
			Clip:     edits.Clipped[e.Seq],
			Masked:   edits.Masked[e.Seq],
			restored: edits.restored[e.Seq],
		}
	}
	for _, e := range edits.pins {
		v.pin(e)
	}
	v.Statements = edits.Statements(path)
	v.placeStatements()
	v.findTurn()
	return v
}

// messageOf returns the message that an entry puts in a view.
func messageOf(e *chat.Entry) *chat.Message {
	switch {
	case e.Kind == chat.KindRecall && len(e.Passages) > 0 && e.Passages[0].Reread:
		return &chat.Message{Role: chat.Note, Name: rereadNote, Text: reread(e.Passages)}
	case e.Kind == chat.KindRecall:
		return note(e, Quote(e.Passages))
	case e.Mask != nil:
		return note(e, maskLedgerOpening+e.Mask.Ledger)
	}
	return e.Message
}

// rereadNote names the note that brings results back whole. It is clipped as they would be.
const rereadNote = "reread"

// note returns words of our own, named by the kind of entry that they come from.
func note(e *chat.Entry, text string) *chat.Message {
	return &chat.Message{Role: chat.Note, Name: string(e.Kind), Text: text}
}

func isNoteOf(m *chat.Message, kind chat.Kind) bool {
	return m.Role == chat.Note && m.Name == string(kind)
}

// findTurn notes where the latest request and the model's last reply stand.
func (v *View) findTurn() {
	v.latestRequest = nowhere
	v.latestUser = nowhere
	for i := range v.Items {
		m := v.Items[i].Original
		if m.IsRequest() {
			v.latestRequest = i
		}
		if m.Role == chat.User {
			v.latestUser = i
		}
		if m.Role == chat.Assistant {
			v.firstUnanswered = i + 1
		}
	}
}

// IsUndone reports whether the entry numbered seq has been taken back.
func (v *View) IsUndone(seq int) bool { return v.undone[seq] }

// Item returns the message numbered seq if it lies after the cut, or nil.
func (v *View) Item(seq int) *Item {
	if i, ok := v.index(seq); ok {
		return &v.Items[i]
	}
	return nil
}

// index returns where the message numbered seq stands in Items, or would stand.
func (v *View) index(seq int) (at int, found bool) {
	return slices.BinarySearchFunc(v.Items, seq, func(item Item, seq int) int { return item.Seq - seq })
}

// latest returns the user's latest request, or nil.
func (v *View) latest() *Item {
	if v.latestRequest == nowhere {
		return cmp.Or(v.journalled, v.lead.request)
	}
	return &v.Items[v.latestRequest]
}

// seq is 0 for no item.
func (item *Item) seq() int {
	if item == nil {
		return 0
	}
	return item.Seq
}

// Edited reports whether the prompt has been changed, other than at its end, since the model last replied.
func (v *View) Edited() bool {
	for i := len(v.Path) - 1; i >= 0; i-- {
		e := &v.Path[i]
		switch {
		case e.MakesRoom(), e.Kind == chat.KindRestore, e.Kind == chat.KindUndo:
			return true
		case e.IsReply():
			return false
		}
	}
	return false
}

// Whole reports whether the view holds every word of the conversation.
func (v *View) Whole() bool {
	shortened := func(item Item) bool { return item.Masked != nil || item.Clip != nil }
	return v.Compaction == nil && !slices.ContainsFunc(v.Items, shortened)
}

// Shows reports whether the view holds the bytes from start to end of the text of the message numbered seq.
func (v *View) Shows(seq, start, end int) bool {
	item := v.Item(seq)
	if item == nil {
		item = v.lead.find(seq)
	}
	switch {
	case item == nil, item.isPlaceholder():
		return false
	case item.leftOut() != nil:
		return !slices.ContainsFunc(item.leftOut(), func(f chat.File) bool { return start < f.End && end > f.Start })
	case item.Clip != nil:
		return end <= item.Clip.Head || start >= len(item.Original.Text)-item.Clip.Tail
	}
	return true
}

// ShowsResult reports whether the result numbered seq is in view, where it stood or where it was read again.
func (v *View) ShowsResult(seq int) bool {
	bringsBack := func(item Item) bool {
		if !item.isReread() || item.Masked != nil {
			return false
		}
		return slices.ContainsFunc(chat.Find(v.Path, item.Seq).Passages, func(p chat.Passage) bool { return p.Seq == seq })
	}
	return v.Shows(seq, 0, 0) || slices.ContainsFunc(v.Items, bringsBack)
}

func (item *Item) isReread() bool {
	return item.Original.Role == chat.Note && item.Original.Name == rereadNote
}

// isPlaceholder reports whether none of the item's text is left. A masked reply keeps its own.
func (item *Item) isPlaceholder() bool { return item.Masked != nil && item.Original.IsObservation() }

// Originals returns the view of the messages alone, with nothing taken out.
func (v *View) Originals() *View {
	undone := chat.Undone(v.Path)
	other := func(e chat.Entry) bool { return e.Kind != chat.KindMessage || undone[e.Seq] }
	return Replay(slices.DeleteFunc(slices.Clone(v.Path), other), v.Rules)
}
