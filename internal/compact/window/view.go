// Package window turns a log into the view that the model gets, and measures that against the window. It does no I/O
// and reads no clock, so the server and the browser come to the same results. Start with Replay; package planner
// decides the edits that are replayed here.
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
	// HiddenSetup is the tokens of a Setup that is not at hand, as in a browser.
	HiddenSetup int `json:"setup_tokens,omitempty"`
	// CacheExpired says that the service has forgotten the last prompt by now, so that an edit costs nothing.
	CacheExpired bool `json:"lapsed,omitempty"`
	// Deferral is nil unless some of the tools are deferred. Setup then has only the others.
	Deferral *Deferral `json:"deferral,omitempty"`
	// Memory is nil unless the conversation gets something from a project.
	Memory *Memory `json:"memory,omitempty"`
	// Native is the API of a proxy client, if the engine speaks that too. Its messages then keep their form.
	Native chat.Route `json:"-"`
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
	Reading    *chat.Reading // that of a request which waits for its reply, or nil
	Preamble   Preamble      // what the compaction kept from before its cut

	LatestRequest   int  // the index in Items of the user's latest request, or Nowhere
	LatestUser      int  // the same for any message in the user's role
	FirstUnanswered int  // the index in Items of the first message after the model's last reply
	LastClip        int  // the number of the newest entry that clips
	UserRestored    bool // the user has brought something back since the last edit

	lists             []list // of statements
	opening           *Item  // the opening offer, or nil
	requestInJournal  *Item  // the latest request before the cut, if it is among the lines of a journal
	clips             map[int]*chat.Clip
	pinned            map[int]int
	lastDroppedRecall int // the number of the newest recall that has left the view
	undone            map[int]bool
	summarySize       Estimate
}

// Nowhere is the index of what is not among a view's Items.
const Nowhere = -1

// Item is one message of the log as it stands in a view.
type Item struct {
	Seq      int
	Original *chat.Message
	Clip     *chat.Clip
	Masked   *chat.Masked
	Tokens   Estimate // what it adds to the prompt, the template's share included
	Pinned   bool     // it goes out word for word
	Restored bool     // the user has lifted its mask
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
	v := &View{Rules: rules, Path: path, Compaction: edits.Compaction, UserRestored: edits.userRestored}
	v.clips = edits.Clipped
	v.pinned = edits.Pinned
	v.LastClip = edits.lastClip
	v.undone = edits.Undone
	if v.Compaction != nil {
		c := v.Compaction.Compaction
		v.Preamble = v.preambleOf(c)
		if c.Journal != nil {
			v.requestInJournal = v.ItemBeforeCut(c.Journal.Request)
		}
	}
	edits.spoken = slices.DeleteFunc(edits.spoken, v.isEmptied)
	if v.recallsLeave() {
		edits.spoken, v.lastDroppedRecall = withoutAnsweredRecalls(edits.spoken)
	}
	v.Items = make([]Item, len(edits.spoken))
	for i, e := range edits.spoken {
		v.Items[i] = Item{
			Seq:      e.Seq,
			Original: v.messageOf(e),
			Clip:     edits.Clipped[e.Seq],
			Masked:   edits.Masked[e.Seq],
			Restored: edits.restored[e.Seq],
		}
	}
	for _, e := range edits.pins {
		v.pin(e)
	}
	v.Statements = edits.Statements(path)
	v.placeStatements()
	v.placeOpeningOffer()
	v.findTurn()
	if v.FirstUnanswered < len(v.Items) {
		v.Reading = chat.ProgressOf(path).Reading
	}
	return v
}

// messageOf returns the message that an entry puts in a view.
func (v *View) messageOf(e *chat.Entry) *chat.Message {
	switch {
	case e.Kind == chat.KindRecall && len(e.Passages) > 0 && e.Passages[0].Reread:
		return &chat.Message{Role: chat.Note, Name: rereadNote, Text: reread(e.Passages)}
	case e.Kind == chat.KindRecall:
		return note(e, Quote(v.admitted(e.Passages)))
	case e.Kind == chat.KindNotes:
		return note(e, notesOpening+escapeMarkers(e.Notes)+notesClosing)
	case e.Kind == chat.KindOffer:
		return offerNote(v.laterOfferText(e))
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
	v.LatestRequest = Nowhere
	v.LatestUser = Nowhere
	for i := range v.Items {
		m := v.Items[i].Original
		if m.IsRequest() {
			v.LatestRequest = i
		}
		if m.Role == chat.User {
			v.LatestUser = i
		}
		if m.Role == chat.Assistant {
			v.FirstUnanswered = i + 1
		}
	}
}

// IsUndone reports whether the entry numbered seq has been taken back.
func (v *View) IsUndone(seq int) bool { return v.undone[seq] }

// Item returns the message numbered seq if it lies after the cut, or nil.
func (v *View) Item(seq int) *Item {
	if i := v.Index(seq); i < len(v.Items) && v.Items[i].Seq == seq {
		return &v.Items[i]
	}
	return nil
}

// Index returns where the message numbered seq stands in Items, or would stand.
func (v *View) Index(seq int) int {
	at, _ := slices.BinarySearchFunc(v.Items, seq, func(item Item, seq int) int { return item.Seq - seq })
	return at
}

// ItemsFrom returns the items from index on.
func (v *View) ItemsFrom(index int) []*Item {
	items := make([]*Item, 0, len(v.Items)-index)
	for i := index; i < len(v.Items); i++ {
		items = append(items, &v.Items[i])
	}
	return items
}

// AllItems returns every message in view: the preamble's, and the tail's.
func (v *View) AllItems() []*Item { return append(v.Preamble.All(), v.ItemsFrom(0)...) }

// Request returns the user's latest request, or nil.
func (v *View) Request() *Item {
	if v.LatestRequest == Nowhere {
		return cmp.Or(v.requestInJournal, v.Preamble.Request)
	}
	return &v.Items[v.LatestRequest]
}

// ReplyBefore returns the last reply in view before an item, or nil.
func (v *View) ReplyBefore(item *Item) *chat.Message {
	for _, earlier := range slices.Backward(v.Items[:v.Index(item.Seq)]) {
		if earlier.Original.Role == chat.Assistant {
			return earlier.Original
		}
	}
	return nil
}

// Number returns the item's Seq, or 0 for no item.
func (item *Item) Number() int {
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
		item = find(v.Preamble.All(), seq)
	}
	if item == nil || item.isPlaceholder() {
		return false
	}
	if item.Clip != nil {
		for gap := range item.Clip.Gaps(item.Original.Text) {
			if start < gap.End && end > gap.Start {
				return false
			}
		}
	}
	return true
}

// ShowsResult reports whether the result numbered seq is in view, where it stood or where it was read again.
func (v *View) ShowsResult(seq int) bool {
	bringsBack := func(item Item) bool {
		if !item.IsReread() || item.Masked != nil {
			return false
		}
		return slices.ContainsFunc(chat.Find(v.Path, item.Seq).Passages, func(p chat.Passage) bool { return p.Seq == seq })
	}
	return v.Shows(seq, 0, 0) || slices.ContainsFunc(v.Items, bringsBack)
}

// IsReread reports whether the item is a note that brings results back whole.
func (item *Item) IsReread() bool {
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
