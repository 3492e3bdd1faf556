package planner

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// Moment says why room is being made.
type Moment string

// The moments at which a plan is made.
const (
	BeforeCall Moment = "call"   // a turn starts, or its tool loop takes a step
	TurnEnd    Moment = "end"    // no request is waiting, so nothing must fit yet
	Asked      Moment = "asked"  // the user pressed Compact
	Rescue     Moment = "rescue" // the engine refused a prompt that seemed to fit
)

// Plan is the next edit. At most one of Mask, Clips and Refused is set, and a Cut may go with a Mask.
type Plan struct {
	Mask    []chat.Masked `json:"mask,omitempty"`
	Cut     *Cut          `json:"cut,omitempty"`
	Clips   []chat.Clip   `json:"clips,omitempty"`
	Forced  bool          `json:"forced,omitempty"`  // Mask is the last resort, and holds against the policy
	Refused bool          `json:"refused,omitempty"` // the prompt cannot be made to fit
	Reason  string        `json:"reason,omitempty"`  // why it does nothing, or refuses
	// Why tells a reader of the server's log which edits were weighed, and at what prices.
	Why string `json:"-"`

	Before   int `json:"before"`   // tokens in the prompt
	After    int `json:"after"`    // the same after the edit, as estimated
	Reread   int `json:"reread"`   // tokens that the engine would read again
	Written  int `json:"written"`  // tokens that the model would write for a summary
	Ledger   int `json:"ledger"`   // tokens that the ledger may take
	Standing int `json:"standing"` // tokens that the user's statements may take

	refetchable window.Estimate // the maskable tokens that leave the view, without the stale
}

// Changes reports whether the plan edits the view.
func (p *Plan) Changes() bool { return len(p.Mask) > 0 || p.Cut != nil || len(p.Clips) > 0 }

// Summarises reports whether the plan asks the model for a summary.
func (p *Plan) Summarises() bool { return p.Cut != nil && p.Cut.Journal == nil }

// Folds reports whether the plan turns old steps into lines of the journal.
func (p *Plan) Folds() bool { return p.Cut != nil && p.Cut.Journal != nil }

// Edit names what the plan does: "summary", "fold", "mask" or "clip". It is empty if the plan changes nothing.
func (p *Plan) Edit() string {
	switch {
	case p.Summarises():
		return "summary"
	case p.Folds():
		return "fold"
	case len(p.Mask) > 0:
		return "mask"
	case len(p.Clips) > 0:
		return "clip"
	}
	return ""
}

// Entry returns the entry that carries the plan out, still without its summary, ledger and sizes.
func (p *Plan) Entry() chat.Entry {
	e := chat.Entry{Kind: chat.KindClip, Clips: p.Clips}
	if p.Mask != nil {
		e.Kind = chat.KindMask
		e.Mask = &chat.Mask{Masked: p.Mask, Forced: p.Forced}
	}
	if p.Cut != nil {
		e.Kind = chat.KindCompaction
		e.Compaction = p.Cut.Compaction()
	}
	return e
}

// Cut is a planned compaction: a summary or a fold.
type Cut struct {
	Seq           int   `json:"seq"`                // the first message of the tail
	Request       int   `json:"request,omitempty"`  // the user's request, if it lies before the cut
	Brief         int   `json:"brief,omitempty"`    // an earlier request to keep ahead of it
	Opening       []int `json:"opening,omitempty"`  // the messages that stay at the start
	Trailing      bool  `json:"trailing,omitempty"` // the summary goes after the tail
	SummaryTokens int   `json:"summary_tokens"`     // the most that the summary may take
	// Journal makes it a fold, for which no model is asked. Text is then the summary in force and the whole journal.
	Journal *chat.Journal `json:"journal,omitempty"`
	Text    string        `json:"-"`
}

// newCut returns a cut before the message numbered seq that keeps preamble.
func newCut(seq int, preamble window.Preamble) *Cut {
	cut := &Cut{Seq: seq, Request: preamble.Request.Number(), Brief: preamble.Brief.Number()}
	for _, item := range preamble.Opening {
		cut.Opening = append(cut.Opening, item.Seq)
	}
	return cut
}

// Compaction returns the compaction that c plans, still without its ledger and any new summary.
func (c Cut) Compaction() *chat.Compaction {
	return &chat.Compaction{
		Cut:      c.Seq,
		Request:  c.Request,
		Brief:    c.Brief,
		Opening:  c.Opening,
		Trailing: c.Trailing,
		Journal:  c.Journal,
		Summary:  c.Text,
	}
}

// Keeps reports whether the message numbered seq stays ahead of the cut.
func (c Cut) Keeps(seq int) bool {
	return seq == c.Request || seq == c.Brief || slices.Contains(c.Opening, seq)
}

// Taken returns the messages that c takes out of v.
func (c Cut) Taken(v *window.View) (items []window.Item) {
	for _, item := range v.Preamble.All() {
		if !c.Keeps(item.Seq) {
			items = append(items, *item)
		}
	}
	for _, item := range v.Items[:v.Index(c.Seq)] {
		if item.Original.Role != chat.Note {
			items = append(items, item)
		}
	}
	return items
}

// Extent returns how many of v's items c takes, and how many of them the request for its summary should hold: all that
// the engine has read, so that the request extends the cached prompt. In a tool loop that stops before the last reply,
// which the tail keeps anyway, because a model that needs checkpoints has one there.
func (c Cut) Extent(v *window.View) (taken, read int) {
	taken = v.Index(c.Seq)
	read = v.FirstUnanswered
	reply := read - 1
	inToolLoop := reply > 0 && v.Items[reply-1].Original.Role == chat.Tool && len(v.Items[reply].Original.Calls) > 0
	if inToolLoop && !c.Trailing {
		read = reply
	}
	return taken, max(taken, read)
}
