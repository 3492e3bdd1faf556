package chat

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

// Kind says what an entry records.
type Kind string

// The kinds of entry. Each names the field of Entry that it fills.
const (
	KindMessage    Kind = "message"    // Message
	KindQueued     Kind = "queued"     // Message, which waits for its turn and then is appended again
	KindClip       Kind = "clip"       // Clips
	KindMask       Kind = "mask"       // Mask
	KindCompaction Kind = "compaction" // Compaction, and Mask if the tail is masked in the same edit
	KindSettings   Kind = "settings"   // Settings
	KindUndo       Kind = "undo"       // Target, which no longer counts for the view
	KindSetup      Kind = "setup"      // Setup
	KindRecall     Kind = "recall"     // Passages
	KindPin        Kind = "pin"        // Target, a message; or Note, with the Target that it came from, if any
	KindRule       Kind = "rule"       // Note, a new rule; or Ends; or both, with the Target that it came from, if any
	KindRestore    Kind = "restore"    // Target, whose mask is lifted
	KindBranch     Kind = "branch"     // nothing: it makes the branch that ends at its parent the active one
	KindCharge     Kind = "charge"     // Usage: a paid request that left no other entry, such as for a title
	KindRevision   Kind = "revision"   // Message, which is what the one numbered Target reads from here on
	KindWithdrawal Kind = "withdrawal" // Withdrawal
)

// Conversation describes a log.
type Conversation struct {
	ID          string    `json:"id"`
	Title       string    `json:"title"`
	Created     time.Time `json:"created"`
	Updated     time.Time `json:"updated"`
	Messages    int       `json:"messages"`
	Compactions int       `json:"compactions"`
	Proxied     bool      `json:"proxied"` // another program holds it, through the proxy
	Archived    bool      `json:"archived"`
	Starred     bool      `json:"starred"`
	Temporary   bool      `json:"temporary"` // it is in no list or search, and is deleted in time
	Tags        []string  `json:"tags"`
	Named       bool      `json:"named"` // its title is more than its first words
	Freed       int       `json:"freed"` // tokens that masks and compactions took out of the view

	Tier    Tier   `json:"-"`
	Session string `json:"-"` // what a run has in common with its sub-agents and side requests
	Under   int    `json:"-"` // how many of those are listed under it
}

// Tier keeps the lesser conversations of the proxy from crowding out the others. Chats and runs have none.
type Tier string

// The tiers.
const (
	OneShot  Tier = "one-shot" // its client has not gone on from the first reply
	SubAgent Tier = "sub-agent"
)

// OneShotDays is how long a one-shot request is kept, unless the user files it.
const OneShotDays = 30

// Entry is one line of a conversation's log. It never changes once it is stored.
type Entry struct {
	Seq    int       `json:"seq"`              // its place in the log, from 1
	Parent int       `json:"parent,omitempty"` // the entry before it on its branch; 0 for the first
	Kind   Kind      `json:"kind"`
	At     time.Time `json:"at"`
	Key    string    `json:"key,omitempty"`   // the sender's name for a message, so that it is stored once
	Audit  bool      `json:"audit,omitempty"` // the turn that this message starts runs in audit mode
	Chain  string    `json:"chain,omitempty"` // hashes of a proxy client's history, by which it is found again
	// Joint is what that client has between the words of this reply and of those before it that only looked something up.
	Joint string `json:"joint,omitempty"`
	// Origin is the entry that this one repeats, if a graft has brought it from another branch.
	Origin int `json:"origin,omitempty"`
	// Habits is what a proxy client is known to add to its history, from here on. Package align reads it.
	Habits json.RawMessage `json:"habits,omitempty"`
	// Rewords says that a revision changes its message's words or calls, and not only its reasoning or its white space.
	Rewords bool `json:"rewords,omitempty"`
	// RevisedBy is the revision from which Path has taken Message, if any. It is not stored.
	RevisedBy int `json:"-"`

	Message    *Message        `json:"message,omitempty"`
	Clips      []Clip          `json:"clips,omitempty"`
	Mask       *Mask           `json:"mask,omitempty"`
	Compaction *Compaction     `json:"compaction,omitempty"`
	Settings   json.RawMessage `json:"settings,omitempty"` // only the settings that change
	Target     int             `json:"target,omitempty"`
	Setup      *Setup          `json:"setup,omitempty"`
	Passages   []Passage       `json:"passages,omitempty"`
	Note       string          `json:"note,omitempty"`
	Ends       string          `json:"ends,omitempty"` // the ID of a rule
	Usage      *Usage          `json:"usage,omitempty"`
	Withdrawal *Withdrawal     `json:"withdrawal,omitempty"`
}

// Passage is a quotation from an earlier message.
type Passage struct {
	Seq       int    `json:"seq"`
	Speaker   string `json:"speaker"`        // a role or a tool
	Name      string `json:"name,omitempty"` // of the speaker, where a client gave one
	Date      string `json:"date,omitempty"` // the day on which it was said, in UTC, if that is known
	Text      string `json:"text"`
	Corrected int    `json:"corrected,omitempty"` // the later message that corrects it; only older logs have one
	Reread    bool   `json:"reread,omitempty"`    // it is a result that the model asked for again, line for line
	Dateline  bool   `json:"dateline,omitempty"`  // it is only the date that stood over the passages after it
}

// Clip shortens a message in the view to its two ends.
type Clip struct {
	Seq     int `json:"seq"`
	Head    int `json:"head"`    // bytes kept from the start
	Tail    int `json:"tail"`    // bytes kept from the end
	Missing int `json:"missing"` // tokens left out between them; 0 lifts an earlier clip
	// Files, if set, are all that is left out. Head and Tail then only say where the first starts and the last ends.
	Files []File `json:"files,omitempty"`
}

// fitsAny reports whether c, made for one text, can shorten another.
func (c Clip) fitsAny(text string) bool {
	if c.Files != nil || c.Head < 0 || c.Tail < 0 || c.Head+c.Tail >= len(text) {
		return false
	}
	return !SplitsNumber(text, c.Head) && !SplitsNumber(text, len(text)-c.Tail)
}

// File is the part of a message's text that holds one named file.
type File struct {
	Name  string `json:"name"`
	Start int    `json:"start"` // in bytes
	End   int    `json:"end"`
}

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

// Said returns a new message entry.
func Said(m Message) Entry { return Entry{Kind: KindMessage, Message: &m} }

// IsRequest reports whether e is a message in the user's own words.
func (e *Entry) IsRequest() bool { return e.Kind == KindMessage && e.Message.IsRequest() }

// IsReply reports whether e is a message of the model's.
func (e *Entry) IsReply() bool { return e.Kind == KindMessage && e.Message.Role == Assistant }

// ChangesSettings reports whether a person has changed the settings or the setup with e.
func (e *Entry) ChangesSettings() bool {
	return e.Origin == 0 && (e.Kind == KindSettings || e.Kind == KindSetup && !e.Setup.Proxied)
}

// MakesRoom reports whether e takes out of the view something that the engine has read.
func (e *Entry) MakesRoom() bool { return e.Mask != nil || e.Compaction != nil }

// SetSizes records in a mask or a compaction the tokens in the prompt before and after it.
func (e *Entry) SetSizes(before, after int) {
	if e.Mask != nil {
		e.Mask.Before, e.Mask.After = before, after
	}
	if e.Compaction != nil {
		e.Compaction.Before, e.Compaction.After = before, after
	}
}

// Check returns an error unless e can be the entry numbered seq of a log. It is for entries that come from outside.
func (e *Entry) Check(seq int) error {
	switch {
	case e.Seq != seq, e.Parent < 0, e.Parent >= seq, e.Target >= seq:
		return errors.New("it is out of order")
	case !e.holdsItsKind():
		return errors.New("it does not hold what its kind says")
	case e.Message != nil && !slices.Contains([]Role{System, User, Assistant, Tool}, e.Message.Role):
		return errors.New("its role is unknown")
	case e.Compaction != nil && max(e.Compaction.Cut, e.Compaction.Replaces) >= seq,
		e.Withdrawal != nil && slices.ContainsFunc(e.Withdrawal.Entries, func(named int) bool { return named >= seq }):
		return errors.New("it names a later entry")
	}
	return nil
}

// holdsItsKind reports whether e has the fields that readers rely on for its kind, and none that would mislead them.
func (e *Entry) holdsItsKind() bool {
	type fields struct{ message, mask, compaction, setup, withdrawal bool }
	has := fields{e.Message != nil, e.Mask != nil, e.Compaction != nil, e.Setup != nil, e.Withdrawal != nil}
	switch e.Kind {
	case KindMessage, KindRevision:
		return has == fields{message: true}
	case KindQueued:
		return has == fields{message: true} && e.Key != ""
	case KindMask:
		return has == fields{mask: true}
	case KindCompaction:
		return has == fields{compaction: true, mask: has.mask}
	case KindSetup:
		return has == fields{setup: true}
	case KindWithdrawal:
		return has == fields{withdrawal: true}
	}
	return has == fields{}
}
