package ledger

import (
	"slices"
	"strings"

	"precis/internal/chat"
)

// Loss says which facts of summarised messages the model still sees, and which it does not, the weightiest first.
type Loss struct {
	Kept []*Fact `json:"kept"`
	Lost []*Fact `json:"lost"`
}

// Taken returns the part of path that a compaction took out of the view, after the one before it had taken its own.
func Taken(path []chat.Entry, compaction *chat.Entry) []chat.Entry {
	undone := chat.Undone(path)
	from := 0
	to := compaction.Compaction.Cut
	for i := range path {
		if c := path[i].Compaction; c != nil && c.Cut < to && !undone[path[i].Seq] {
			from = max(from, c.Cut)
		}
	}
	return slices.DeleteFunc(slices.Clone(path), func(e chat.Entry) bool { return e.Seq < from || e.Seq >= to })
}

// LossOf returns the loss of the messages in part, given the text that is in view.
func LossOf(part []chat.Entry, shown string) Loss {
	const most = 2000                              // more than anyone reads
	loss := Loss{Kept: []*Fact{}, Lost: []*Fact{}} // lists in JSON, even when empty
	facts := Rank(part)
	for _, fact := range facts[:min(len(facts), most)] {
		if strings.Contains(shown, fact.Text) {
			loss.Kept = append(loss.Kept, fact)
		} else {
			loss.Lost = append(loss.Lost, fact)
		}
	}
	return loss
}

// Context returns the fact with the words around it in its message, which is what is worth pinning.
func (f *Fact) Context(path []chat.Entry) string {
	const reach = 70 // bytes on either side: about a line in all
	m := chat.Find(path, f.Seq).Message
	before, after, _ := strings.Cut(m.Text+"\n"+Arguments(m), f.Text)
	before = before[strings.LastIndexByte(before, '\n')+1:]
	after, _, _ = strings.Cut(after, "\n")
	if len(before) > reach {
		_, before, _ = strings.Cut(chat.Tail(before, reach), " ")
	}
	if len(after) > reach {
		after = chat.Head(after, reach)
		after = after[:max(strings.LastIndexByte(after, ' '), 0)]
	}
	return strings.TrimSpace(before + f.Text + after)
}
