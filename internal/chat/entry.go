package chat

import (
	"encoding/json"
	"errors"
	"slices"
	"time"
)

// Kind says what an entry records.
type Kind string

// The kinds of entry. Each names the field of Entry that it fills.
const (
	KindMessage    Kind = "message"    // Message
	KindQueued     Kind = "queued"     // Message, which waits for its turn: see Queued
	KindClip       Kind = "clip"       // Clips
	KindMask       Kind = "mask"       // Mask
	KindCompaction Kind = "compaction" // Compaction, with Mask or Offer if the same edit changes those
	KindSettings   Kind = "settings"   // Settings
	KindUndo       Kind = "undo"       // Target, or Lifted, which no longer count for the view
	KindSetup      Kind = "setup"      // Setup
	KindRecall     Kind = "recall"     // Passages
	KindPin        Kind = "pin"        // Target, a message; or Note, with the Target that it came from, if any
	KindRule       Kind = "rule"       // Note, a new rule; or Ends; or both, with the Target that it came from, if any
	KindRestore    Kind = "restore"    // Target, whose mask is lifted
	KindBranch     Kind = "branch"     // nothing: it makes the branch that ends at its parent the active one
	KindCharge     Kind = "charge"     // Usage: a paid request that left no other entry, such as for a title
	KindRevision   Kind = "revision"   // Message, which is what the one numbered Target reads from here on
	KindWithdrawal Kind = "withdrawal" // Withdrawal
	KindReading    Kind = "reading"    // Reading
	KindPart       Kind = "part"       // Part, of the reading before it
	KindPause      Kind = "pause"      // nothing: the user has stopped that reading
	KindNotes      Kind = "notes"      // Notes: all that the model gets of that reading
	KindOffer      Kind = "offer"      // Offer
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
	Named       bool      `json:"named"` // it was given a title, in place of its first words
	Freed       int       `json:"freed"` // tokens that masks and compactions took out of the view

	Project          string `json:"project,omitempty"` // the name of the one that it is in
	ProjectID        string `json:"-"`
	Excluded         bool   `json:"excluded,omitempty"`          // its project's other conversations get nothing of it
	ExcludedMessages []int  `json:"excluded_messages,omitempty"` // or nothing of these
	Remembers        bool   `json:"-"`                           // it gets what they have said

	Tier    Tier   `json:"-"`
	Session string `json:"-"` // what a run has in common with its sub-agents and side requests
	Under   int    `json:"-"` // how many of those are listed under it
}

// Gives reports whether other conversations of a project may quote a message of c.
func (c *Conversation) Gives(project string, message *Source) bool {
	return project != "" && c.ProjectID == project && !c.Excluded && !message.IsAmong(c.ExcludedMessages)
}

// Tier marks a conversation that is listed apart, to leave room for chats and runs, which have none.
type Tier string

// The tiers.
const (
	OneShot  Tier = "one-shot" // its client has not gone on from the first reply
	SubAgent Tier = "sub-agent"
	// ProjectFile holds one of a project's files, as an attachment, so that it is recalled as any conversation is.
	ProjectFile Tier = "file"
)

// OneShotDays is how long a one-shot request is kept, unless the user stars, tags, renames or archives it.
const OneShotDays = 30

// Entry is one line of a conversation's log. It never changes once it is stored, except by Unquote.
type Entry struct {
	Seq    int       `json:"seq"`              // its place in the log, from 1
	Parent int       `json:"parent,omitempty"` // the entry before it on its branch; 0 for the first
	Kind   Kind      `json:"kind"`
	At     time.Time `json:"at"`
	Key    string    `json:"key,omitempty"`   // the sender's idempotency key, so that a message is stored once
	Audit  bool      `json:"audit,omitempty"` // the turn that this message starts runs in audit mode

	// Chain is the key by which the proxy finds the entry again: hashes of its client's history.
	Chain string `json:"chain,omitempty"`
	// Separator is what a proxy client has between the texts of this reply and of the lookups before it.
	Separator string `json:"joint,omitempty"`
	// Lookup marks a proxied reply whose calls the server answered itself. Its client saw neither the calls nor their
	// results, which follow it, and got its text as the start of the next reply.
	Lookup bool `json:"lookup,omitempty"`
	// Response is set on a reply that a client of /v1/responses can refer to by an id.
	Response *Response `json:"response,omitempty"`
	// Origin is the entry that this one is a copy of, if a graft has brought it from another branch.
	Origin int `json:"origin,omitempty"`
	// Patterns is what a proxy client is known to do to its history, from here on. Package align reads it.
	Patterns json.RawMessage `json:"habits,omitempty"`
	// Rewords says that a revision changes its message's words or calls, and not only its reasoning or its white space.
	Rewords bool `json:"rewords,omitempty"`
	// RevisedBy is the revision from which Path has taken Message, if any. It is not stored.
	RevisedBy int `json:"-"`

	// ForWindow is the window for which Précis made an edit, or undid some. It is 0 for what the user asked for.
	ForWindow int `json:"for_window,omitempty"`

	// Kind says which of these are set.
	Message    *Message        `json:"message,omitempty"`
	Clips      []Clip          `json:"clips,omitempty"`
	Mask       *Mask           `json:"mask,omitempty"`
	Compaction *Compaction     `json:"compaction,omitempty"`
	Settings   json.RawMessage `json:"settings,omitempty"` // only the settings that change
	Target     int             `json:"target,omitempty"`
	Lifted     []int           `json:"lifted,omitempty"` // edits that were made for a smaller window
	Setup      *Setup          `json:"setup,omitempty"`
	Passages   []Passage       `json:"passages,omitempty"`
	Note       string          `json:"note,omitempty"` // the user's text for a pin or a rule
	Ends       string          `json:"ends,omitempty"` // the ID of a rule
	Usage      *Usage          `json:"usage,omitempty"`
	Withdrawal *Withdrawal     `json:"withdrawal,omitempty"`
	Reading    *Reading        `json:"reading,omitempty"`
	Part       *Part           `json:"part,omitempty"`
	Notes      string          `json:"notes,omitempty"`
	Offer      *Offer          `json:"offer,omitempty"`
	Removed    int             `json:"removed,omitempty"` // how many passages Unquote has taken from a recall
}

// Response is what a later request needs to go on from a reply that it names only by its id.
type Response struct {
	Key string `json:"key"` // the part of the id that names the reply
	// System is the text of the system messages that opened the input. If it is nil, an earlier response's holds.
	System *string `json:"system,omitempty"`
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

// Check validates an imported entry, which is to be the one numbered seq of its log.
func (e *Entry) Check(seq int) error {
	switch {
	case e.Seq != seq, e.Parent < 0, e.Parent >= seq, e.Target >= seq:
		return errors.New("it is out of order")
	case !e.fieldsMatchKind():
		return errors.New("it does not hold what its kind says")
	case e.Message != nil && !slices.Contains([]Role{System, User, Assistant, Tool}, e.Message.Role):
		return errors.New("its role is unknown")
	case e.Compaction != nil && max(e.Compaction.Cut, e.Compaction.Replaces) >= seq,
		e.Withdrawal != nil && slices.ContainsFunc(e.Withdrawal.Entries, func(named int) bool { return named >= seq }):
		return errors.New("it names a later entry")
	}
	return nil
}

// fieldsMatchKind reports whether e has the fields that readers rely on for its kind, and none that would mislead them.
func (e *Entry) fieldsMatchKind() bool {
	type fields struct{ message, mask, compaction, setup, withdrawal, reading, part, offer bool }
	has := fields{
		e.Message != nil, e.Mask != nil, e.Compaction != nil, e.Setup != nil, e.Withdrawal != nil, e.Reading != nil,
		e.Part != nil, e.Offer != nil,
	}
	switch e.Kind {
	case KindMessage, KindRevision:
		return has == fields{message: true}
	case KindQueued:
		return has == fields{message: true} && e.Key != ""
	case KindMask:
		return has == fields{mask: true}
	case KindCompaction:
		return has == fields{compaction: true, mask: has.mask, offer: has.offer}
	case KindSetup:
		return has == fields{setup: true}
	case KindWithdrawal:
		return has == fields{withdrawal: true}
	case KindReading:
		return has == fields{reading: true}
	case KindPart:
		return has == fields{part: true}
	case KindOffer:
		return has == fields{offer: true}
	}
	return has == fields{}
}
