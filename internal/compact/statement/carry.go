package statement

import (
	"cmp"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// In tokens.
const (
	maxShown  = 1200 // more only distracts, however large the window
	maxStored = 3000 // in each compaction's entry, with those that wait for room
)

// Carry gives c, the next compaction of v, the statements that the model is to get in so many tokens.
// If none were sorted for c, it has those of the compaction before. A summary then also gets the unsorted passages that
// it replaces; a fold's journal has those itself.
func Carry(v *window.View, c *chat.Compaction, budget int) {
	switch {
	case c.Sorting != chat.Sorting{}:
		keep(v, c, c.Statements, budget)
	case c.Journal != nil || v.Policy.Standing == 0:
		CarryOn(v, c, budget)
	default:
		c.Sorting = inForce(v).Sorting
		keep(v, c, merged(inForce(v).Kept(), leaving(unsorted(v, c), c)), budget)
	}
}

// CarryOn gives c only the statements of the compaction before. Unlike Carry, it does not read the log.
func CarryOn(v *window.View, c *chat.Compaction, budget int) {
	c.Sorting = inForce(v).Sorting
	keep(v, c, inForce(v).Kept(), budget)
}

// inForce returns the compaction in force, or an empty one. Its statements lack the user's changes to the rules, which
// stay entries of their own, so that each can be undone.
func inForce(v *window.View) *chat.Compaction {
	if v.Compaction == nil {
		return new(chat.Compaction)
	}
	return v.Compaction.Compaction
}

func keep(v *window.View, c *chat.Compaction, all []chat.Statement, budget int) {
	stored := slices.DeleteFunc(within(v, all, maxStored), func(s chat.Statement) bool { return s.LeftOut })
	c.Statements = within(v, stored, min(budget, maxShown))
	shown := slices.DeleteFunc(slices.Clone(c.Statements), func(s chat.Statement) bool { return !s.InView() })
	c.Standing = chat.List(shown)
}

// leaving returns those of the statements whose messages c takes out of the view.
func leaving(statements []chat.Statement, c *chat.Compaction) []chat.Statement {
	return slices.DeleteFunc(slices.Clone(statements), func(s chat.Statement) bool { return !leaves(s, c) })
}

// merged returns old and fresh statements, oldest first. Of two with the same words the later counts, and of two from
// the same message the one that is sorted.
func merged(old, fresh []chat.Statement) []chat.Statement {
	all := slices.Clone(old)
	for _, s := range fresh {
		switch at := slices.IndexFunc(all, func(other chat.Statement) bool { return other.Text == s.Text }); {
		case at < 0:
			all = append(all, s)
		case all[at].Seq < s.Seq && s.Sort != chat.Unsorted, all[at].Sort == chat.Unsorted:
			all[at] = s
		}
	}
	slices.SortStableFunc(all, func(a, b chat.Statement) int { return cmp.Compare(a.Seq, b.Seq) })
	return all
}

// ranks is the order in which the sorts get room.
var ranks = []chat.Sort{chat.Rule, chat.Fact, chat.Unsorted, chat.Withdrawn}

// within marks as left out the statements that do not fit a budget. None is cut short. Within a sort the longest go
// first, and not the oldest: talk that was taken for a fact is mostly long, and must not push out a short, early one.
func within(v *window.View, statements []chat.Statement, budget int) []chat.Statement {
	statements = slices.Clone(statements)
	var order []*chat.Statement
	for i := range statements {
		order = append(order, &statements[i])
	}
	slices.SortStableFunc(order, func(a, b *chat.Statement) int {
		return cmp.Or(slices.Index(ranks, a.Sort)-slices.Index(ranks, b.Sort), size(v, *a)-size(v, *b))
	})
	for _, s := range order {
		s.LeftOut = size(v, *s) > budget
		if !s.LeftOut && !v.IsRemoved(*s) {
			budget -= size(v, *s)
		}
	}
	return statements
}

// size returns the tokens of a statement's line, with its line break.
func size(v *window.View, s chat.Statement) int { return v.Count(s.Line()) + 1 }
