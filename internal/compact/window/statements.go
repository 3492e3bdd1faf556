package window

// Where the user's statements stand. A small model follows a rule near the end of its prompt, and overlooks one beside
// the summary. So the rules stand as late as is safe: before the last turn that was sorted. What was said later may
// take one back, and so must follow them. They then stay where they are, and the cache holds.

import (
	"slices"

	"precis/internal/chat"
)

const (
	rulesOpening = "[Standing instructions from the user. Follow them in every reply. " +
		"A later one overrides an earlier one.]\n"
	factsOpening = "[Some of what the user said earlier, word for word, oldest first]\n"
)

const rulesNote = "rules"

// StandingFrame is about how many tokens the headings of the rules and of the other statements take.
const StandingFrame = 38

// list is a note with statements. It stands before the item at an index, or after the last.
type list struct {
	Item
	before int
	added  Estimate // the part of it that is rules which the user added. As with pins, no edit frees that.
}

// Statements returns the user's rules at the end of path, and what else of their words the compaction in force keeps.
func (x *Edits) Statements(path []chat.Entry) []chat.Statement {
	var changes []*chat.Entry
	for i := range path {
		if e := &path[i]; e.Kind == chat.KindRule && !x.Undone[e.Seq] {
			changes = append(changes, e)
		}
	}
	if x.Compaction == nil {
		return chat.Amended(nil, changes)
	}
	return chat.Amended(x.Compaction.Compaction, changes)
}

// IsRemoved reports whether the user has taken s off the rules.
func (v *View) IsRemoved(s chat.Statement) bool {
	return v.Compaction != nil && slices.ContainsFunc(v.Compaction.Compaction.Kept(), s.Repeats) &&
		!slices.ContainsFunc(v.Statements, s.Repeats)
}

// EndedRules returns those that the user has withdrawn or removed.
func (v *View) EndedRules() []chat.Statement {
	if v.Compaction == nil {
		return nil
	}
	holds := func(s chat.Statement) bool { return s.Sort != chat.Withdrawn && !v.IsRemoved(s) }
	return slices.DeleteFunc(slices.Clone(v.Compaction.Compaction.Kept()), holds)
}

// placeStatements puts v's statements in the view. A rule that was added since the last sorting stands where it was
// added, as a pinned note does.
func (v *View) placeStatements() {
	var rules, others []chat.Statement
	for _, s := range v.Statements {
		switch {
		case !s.InView():
		case s.Added && v.isRecent(s.Seq):
			at := v.Index(s.Seq)
			opening := rulesOpening
			if at > 0 && isNoteOf(v.Items[at-1].Original, rulesNote) {
				opening = ""
			}
			v.Items = slices.Insert(v.Items, at, Item{Seq: s.Seq, Original: listNote(rulesNote, opening, s), Pinned: true})
		case s.Sort == chat.Rule:
			rules = append(rules, s)
		default:
			others = append(others, s)
		}
	}
	if rules != nil {
		note := Item{Original: listNote(rulesNote, rulesOpening, rules...)}
		v.lists = append(v.lists, list{Item: note, before: v.placeOfRules(), added: v.sizeOfAdded(rules)})
	}
	if others != nil {
		note := Item{Original: listNote("facts", factsOpening, others...)}
		v.lists = append(v.lists, list{Item: note, before: v.afterSummary()})
	}
	for i := range v.lists {
		v.lists[i].Tokens = v.Estimate(v.lists[i].Original.Text)
	}
}

func listNote(name, opening string, statements ...chat.Statement) *chat.Message {
	return &chat.Message{Role: chat.Note, Name: name, Text: opening + escapeMarkers(chat.List(statements))}
}

// isRecent reports whether the entry numbered seq is in the tail, and came after the last sorting.
func (v *View) isRecent(seq int) bool {
	if v.Compaction == nil {
		return true
	}
	c := v.Compaction.Compaction
	return seq >= c.Cut && seq > c.Sorting.Read
}

func (v *View) sizeOfAdded(rules []chat.Statement) (tokens Estimate) {
	for _, rule := range rules {
		if rule.Added {
			tokens += v.Estimate(rule.Line())
		}
	}
	return tokens
}

// afterSummary returns the index of the first item that follows the summary.
func (v *View) afterSummary() int {
	if !v.Compaction.Compaction.Trailing {
		return 0
	}
	index := v.Index(v.Compaction.Seq)
	return index
}

// placeOfRules returns the index of the item before which the rules stand. That is the start of a turn: amid its steps
// they would pass for a tool's output, and after its reply they would keep the model from continuing that.
func (v *View) placeOfRules() int {
	read := v.Compaction.Compaction.Sorting.Read
	place := v.afterSummary()
	for i := place; i+1 < len(v.Items) && v.Items[i+1].Seq <= read; i++ {
		m := v.Items[i].Original
		if m.IsRequest() && chat.Find(v.Path, v.Items[i].Seq).RevisedBy > read {
			break // these are not the words that were sorted
		}
		if m.EndsTurn() && !v.IsStep(i) {
			place = i + 1
		}
	}
	return place
}

// addedRules estimates the tokens in the lists of the rules that the user added.
func (v *View) addedRules() (tokens Estimate) {
	for i := range v.lists {
		tokens += v.lists[i].added
	}
	return tokens
}

// listed returns the text of the lists.
func (v *View) listed() (text string) {
	for i := range v.lists {
		text = join(text, v.lists[i].Original.Text)
	}
	return text
}

// visitLists visits those that stand before the item at index.
func (v *View) visitLists(visit visitor, index int) {
	for i := range v.lists {
		if l := &v.lists[i]; l.before == index {
			visit(&l.Item, Nowhere, *l.Original)
		}
	}
}
