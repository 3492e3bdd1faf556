package chat

import (
	"cmp"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"
)

// Statement is something that the user said, word for word, and that outlasts its message.
type Statement struct {
	Seq  int    `json:"seq"` // that message, or the entry by which the user added it
	Text string `json:"text"`
	Name string `json:"name,omitempty"` // of the speaker, where a client gave one
	Sort Sort   `json:"sort,omitempty"`
	// LeftOut says that there is no room for it in the view. A later compaction may find some.
	LeftOut bool `json:"left_out,omitempty"`
	Added   bool `json:"added,omitempty"` // it is a rule that the user wrote as one
}

// Sort is the class that the model has given a statement.
type Sort string

// The sorts of statement.
const (
	Unsorted  Sort = ""
	Rule      Sort = "rule"      // how the model is to reply or work from then on
	Withdrawn Sort = "withdrawn" // a rule that a later one has taken back
	Fact      Sort = "fact"      // of the user's own people, health, money, dates or arrangements
)

// Sorting says how far the model has sorted the user's messages.
type Sorting struct {
	Settled int `json:"settled"` // the messages before this one are not sorted again
	Read    int `json:"read"`    // the last message that there was then; a later one may take a rule back
}

// ID returns a hash of the statement's text.
func (s Statement) ID() string {
	const alphabet = 36
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(s.Text)) // writing to a hash cannot fail
	return strconv.FormatUint(hash.Sum64(), alphabet)
}

// Line returns the statement as an item of a list. Its further lines are indented, so none can pass for another item.
func (s Statement) Line() string {
	text := strings.ReplaceAll(s.Text, "\n", "\n  ")
	if s.Name != "" {
		return "- (" + Line(s.Name, longestName) + ") " + text
	}
	return "- " + text
}

// List returns statements as a list.
func List(statements []Statement) string {
	lines := make([]string, len(statements))
	for i, s := range statements {
		lines[i] = s.Line()
	}
	return strings.Join(lines, "\n")
}

// Kept returns the statements of c, which may be nil. Older logs have only the list of their rules.
func (c *Compaction) Kept() []Statement {
	if c == nil {
		return nil
	}
	if c.Statements != nil {
		return c.Statements
	}
	var rules []Statement
	for line := range strings.Lines(c.Standing) {
		rules = append(rules, Statement{Text: strings.TrimSpace(strings.TrimPrefix(line, "- ")), Sort: Rule})
	}
	return rules
}

// Amended returns the statements of a compaction, which may be nil, with the user's changes to the rules, oldest first.
// A change applies only to statements that are older than it.
func Amended(c *Compaction, changes []*Entry) []Statement {
	all := slices.Clone(c.Kept())
	for _, e := range changes {
		all = slices.DeleteFunc(all, func(s Statement) bool {
			return s.Seq < e.Seq && (s.ID() == e.Ends || s.Text == e.Note)
		})
		if e.Note != "" {
			all = append(all, Statement{Seq: e.Seq, Text: e.Note, Sort: Rule, Added: true})
		}
	}
	slices.SortStableFunc(all, func(a, b Statement) int { return cmp.Compare(a.Seq, b.Seq) })
	return all
}

// Repeats reports whether two statements are the same words of the same message.
func (s Statement) Repeats(other Statement) bool { return s.Seq == other.Seq && s.Text == other.Text }

// IsRule reports whether s is a rule, in force or not.
func (s Statement) IsRule() bool { return s.Sort == Rule || s.Sort == Withdrawn }

// InView reports whether the model gets s.
func (s Statement) InView() bool { return !s.LeftOut && s.Sort != Withdrawn }
