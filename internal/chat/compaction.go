package chat

import (
	"slices"
	"strings"
)

// Mask takes the bulk of some messages out of the view.
type Mask struct {
	Masked []Masked `json:"masked"`
	Ledger string   `json:"ledger,omitempty"` // exact facts from what was masked; only older logs have one
	Forced bool     `json:"forced,omitempty"` // nothing else made the prompt fit, so it holds in audit mode too
	Before int      `json:"before"`           // tokens in the prompt
	After  int      `json:"after"`
}

// Masked is one masked message. An observation becomes a placeholder; a reply loses its reasoning
// and the long arguments of its calls.
type Masked struct {
	Seq    int `json:"seq"`
	Tokens int `json:"tokens"` // the size of the original
	Left   int `json:"left"`   // and of the text that the view keeps
	// Findings are the lines of a result that stay under its placeholder.
	Findings string `json:"findings,omitempty"`
}

// Compaction replaces the messages before a cut by a summary.
type Compaction struct {
	Cut      int    `json:"cut"`               // the first message of the tail
	Request  int    `json:"request,omitempty"` // the user's request, if it lies before the cut
	Brief    int    `json:"brief,omitempty"`   // an earlier request that is kept ahead of it
	Summary  string `json:"summary"`
	Ledger   string `json:"ledger,omitempty"`   // exact facts from before the cut
	Standing string `json:"standing,omitempty"` // those of Statements that the model gets, as a list
	Replaces int    `json:"replaces,omitempty"` // the compaction whose summary this one edits or regenerates
	Edited   bool   `json:"edited,omitempty"`   // the user wrote the summary
	// Trailing puts the summary after the tail, so that the edit only takes tokens out of the cached prompt.
	Trailing bool   `json:"trailing,omitempty"`
	Digest   string `json:"digest,omitempty"` // why code wrote the summary, if the model did not
	Before   int    `json:"before"`           // tokens in the prompt
	After    int    `json:"after"`
	Usage    *Usage `json:"usage,omitempty"` // what the summary cost
	// Statements are the user's rules and facts, oldest first.
	Statements []Statement `json:"statements,omitempty"`
	Sorting    Sorting     `json:"sorting,omitzero"`
	// Opening is the messages before the cut that stay at the start of the prompt, in order.
	// Request and Brief may be among them.
	Opening []int `json:"opening,omitempty"`
	// Journal makes the compaction a fold: the model was not asked, and Summary ends in lines that code wrote.
	Journal *Journal `json:"journal,omitempty"`
}

// Journal describes the end of a fold's Summary, which has a line for each step.
type Journal struct {
	Start   int `json:"start"`             // the byte of Summary at which it starts
	Since   int `json:"since"`             // the first message that it covers
	Steps   int `json:"steps"`             // how many it lists
	Request int `json:"request,omitempty"` // the user's latest request, if it is among the lines
	// Settled is how many bytes of Summary stand before the tail all the same, if the compaction is Trailing.
	Settled int `json:"settled,omitempty"`
}

// Parts returns the summary proper, and the journal that follows it. Either may be empty.
func (c *Compaction) Parts() (summary, journal string) {
	if c.Journal == nil {
		return c.Summary, ""
	}
	summary = Head(c.Summary, c.Journal.Start)
	return strings.TrimSpace(summary), c.Summary[len(summary):]
}

// Keeps reports whether the message numbered seq stays in view ahead of the cut.
func (c *Compaction) Keeps(seq int) bool {
	return seq == c.Request || seq == c.Brief || slices.Contains(c.Opening, seq)
}
