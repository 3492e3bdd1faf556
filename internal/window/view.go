// Package window holds the pure rules of making room: from a log to the view that the model gets,
// from a view to a plan, and from a view to the gauge. It does no I/O and reads no clock,
// so the server and the browser come to the same results.
package window

import (
	"slices"

	"precis/internal/chat"
)

// Rules is everything besides the log that a view depends on.
type Rules struct {
	Model  chat.Model       `json:"model"`
	Policy Policy           `json:"policy"`
	Setup  chat.Setup       `json:"-"`
	Count  func(string) int `json:"-"` // tokens in a text; called again and again, so it should remember
}

// View is what the model gets of a log. It does not change once Replay has returned it.
type View struct {
	Rules
	Path       []chat.Entry
	Compaction *chat.Entry // the one in force, or nil
	Brief      *Item       // an earlier request that the compaction kept
	Request    *Item       // the user's request, if the compaction kept it from before its cut
	Pins       []Item      // pinned texts that stand beside the summary
	Items      []Item      // the messages from the cut on

	summary int  // tokens in the compaction's text
	request int  // index in Items of the latest request, or -1
	unread  int  // index in Items of the first message that the model has not answered
	held    bool // the user has brought something back since the last edit
}

// Item is one message of the log as it stands in a view.
type Item struct {
	Seq      int
	Original *chat.Message
	Clip     *chat.Clip
	Masked   *chat.Masked
	Tokens   int  // what it adds to the prompt, the template's share included
	Pinned   bool // it goes out word for word

	restored bool
}

// Replay returns the view at the end of path, one branch of a log.
func Replay(path []chat.Entry, rules Rules) *View {
	v := &View{Rules: rules, Path: path, request: -1}
	undone := chat.Undone(path)
	start := v.findCut(undone)
	v.Items = make([]Item, 0, len(path)-start)
	var pins []*chat.Entry
	for i := range path {
		switch e := &path[i]; {
		case undone[e.Seq]:
		case e.Kind == chat.KindPin:
			pins = append(pins, e)
		case i >= start:
			v.apply(e)
		}
	}
	for _, e := range pins {
		v.pin(e)
	}
	v.measure()
	return v
}

// With returns the view as it would be after entries were appended.
func (v *View) With(entries ...chat.Entry) *View {
	return Replay(chat.Extend(v.Path, entries...), v.Rules)
}

// findCut notes the compaction in force, and returns the index in the path at which its tail starts.
func (v *View) findCut(undone map[int]bool) int {
	for i := len(v.Path) - 1; i >= 0; i-- {
		e := &v.Path[i]
		if e.Kind != chat.KindCompaction || undone[e.Seq] {
			continue
		}
		v.Compaction = e
		v.Brief, v.Request = v.kept(e.Compaction.Brief), v.kept(e.Compaction.Request)
		for i > 0 && v.Path[i-1].Seq >= e.Compaction.Cut {
			i--
		}
		return i
	}
	return 0
}

// kept returns the message numbered seq as an item that stands before the cut, or nil.
func (v *View) kept(seq int) *Item {
	e := chat.Find(v.Path, seq)
	if e == nil || e.Message == nil {
		return nil
	}
	item := &Item{Seq: seq, Original: e.Message}
	item.Tokens = v.size(item, -1)
	return item
}

func (v *View) apply(e *chat.Entry) {
	switch e.Kind {
	case chat.KindMessage:
		v.Items = append(v.Items, Item{Seq: e.Seq, Original: e.Message})
	case chat.KindClip:
		for i := range e.Clips {
			if item := v.Item(e.Clips[i].Seq); item != nil {
				item.Clip = &e.Clips[i]
			}
		}
	case chat.KindRecall:
		v.addNote(e, Quote(e.Passages))
	case chat.KindRestore:
		if item := v.Item(e.Target); item != nil {
			item.Masked, item.restored, v.held = nil, true, true
		}
	case chat.KindUndo:
		if target := chat.Find(v.Path, e.Target); target != nil && (target.Compaction != nil || target.Mask != nil) {
			v.held = true
		}
	case chat.KindMask, chat.KindCompaction:
		if v.held = false; e.Mask != nil && (!v.Policy.Audit || e.Mask.Forced) {
			v.mask(e)
		}
	}
}

func (v *View) mask(e *chat.Entry) {
	for i := range e.Mask.Masked {
		if item := v.Item(e.Mask.Masked[i].Seq); item != nil && item.Masked == nil {
			item.Masked = &e.Mask.Masked[i]
		}
	}
	if e.Mask.Ledger != "" && (v.Compaction == nil || e.Seq > v.Compaction.Seq || v.Compaction.Compaction.Trailing) {
		v.addNote(e, maskLedgerOpening+e.Mask.Ledger)
	}
}

func (v *View) addNote(e *chat.Entry, text string) { v.Items = append(v.Items, note(e, text)) }

func note(e *chat.Entry, text string) Item {
	return Item{Seq: e.Seq, Original: &chat.Message{Role: chat.Note, Name: string(e.Kind), Text: text}}
}

// Item returns the message numbered seq if it lies after the cut, or nil.
func (v *View) Item(seq int) *Item {
	if i, ok := v.index(seq); ok {
		return &v.Items[i]
	}
	return nil
}

func (v *View) index(seq int) (int, bool) {
	return slices.BinarySearchFunc(v.Items, seq, func(item Item, seq int) int { return item.Seq - seq })
}

func (v *View) measure() {
	for i := range v.Items {
		switch m := v.Items[i].Original; {
		case m.IsRequest():
			v.request = i
		case m.Role == chat.Assistant:
			v.unread = i + 1
		}
	}
	for i := range v.Items {
		v.Items[i].Tokens = v.size(&v.Items[i], i)
	}
	if v.Compaction != nil {
		v.summary = v.Count(v.SummaryText())
	}
}

// size returns the tokens that item would add to the prompt at index i.
func (v *View) size(item *Item, i int) int {
	t, m := &v.Model.Template, v.Shown(item)
	n := v.Count(m.Text) + len(m.Media)*v.Model.PerMedia
	switch m.Role {
	case chat.Tool:
		n += t.PerObservation
	case chat.Note:
	default:
		n += t.PerMessage
	}
	if v.showsReasoning(&m, i) {
		n += v.Count(m.Reasoning)
	}
	for _, call := range m.Calls {
		n += t.PerCall + v.Count(call.Name) + v.Count(call.Arguments)
	}
	return n
}

// Size estimates the tokens of the conversation in view: the prompt without its fixed part.
func (v *View) Size() int {
	return v.head() + sum(v.Items)
}

// head returns the tokens that stand before the tail.
func (v *View) head() int { return v.Brief.tokens() + v.Request.tokens() + v.summary + sum(v.Pins) }

func (item *Item) tokens() int {
	if item == nil {
		return 0
	}
	return item.Tokens
}

func (item *Item) seq() int {
	if item == nil {
		return 0
	}
	return item.Seq
}

// Edited reports whether the prompt has been changed, other than at its end, since the model last replied.
func (v *View) Edited() bool {
	for i := len(v.Path) - 1; i >= 0; i-- {
		switch e := &v.Path[i]; {
		case e.Mask != nil, e.Compaction != nil, e.Kind == chat.KindRestore, e.Kind == chat.KindUndo:
			return true
		case e.Kind == chat.KindMessage && e.Message.Role == chat.Assistant:
			return false
		}
	}
	return false
}

func sum(items []Item) int {
	n := 0
	for i := range items {
		n += items[i].Tokens
	}
	return n
}

// Unread returns the tokens of the messages that the model has not answered.
func (v *View) Unread() int { return sum(v.Items[v.unread:]) }
