package chat

import (
	"encoding/json"
	"slices"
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
	KindRestore    Kind = "restore"    // Target, whose mask is lifted
	KindBranch     Kind = "branch"     // nothing: it makes the branch that ends at its parent the active one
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
}

// Entry is one line of a conversation's log. It never changes once it is stored.
type Entry struct {
	Seq    int       `json:"seq"`              // its place in the log, from 1
	Parent int       `json:"parent,omitempty"` // the entry before it on its branch; 0 for the first
	Kind   Kind      `json:"kind"`
	At     time.Time `json:"at"`
	Key    string    `json:"key,omitempty"`   // the sender's name for a message, so that it is stored once
	Audit  bool      `json:"audit,omitempty"` // the turn that this message starts runs in audit mode
	Chain  string    `json:"chain,omitempty"` // the hash of a proxy client's history up to this message

	Message    *Message        `json:"message,omitempty"`
	Clips      []Clip          `json:"clips,omitempty"`
	Mask       *Mask           `json:"mask,omitempty"`
	Compaction *Compaction     `json:"compaction,omitempty"`
	Settings   json.RawMessage `json:"settings,omitempty"` // only the settings that change
	Target     int             `json:"target,omitempty"`
	Setup      *Setup          `json:"setup,omitempty"`
	Passages   []Passage       `json:"passages,omitempty"`
	Note       string          `json:"note,omitempty"`
}

// Passage is a quotation from an earlier message.
type Passage struct {
	Seq       int    `json:"seq"`
	Speaker   string `json:"speaker"` // a role or a tool
	Text      string `json:"text"`
	Corrected int    `json:"corrected,omitempty"` // the later message that corrects it
}

// Clip shortens a message in the view to its two ends.
type Clip struct {
	Seq     int `json:"seq"`
	Head    int `json:"head"`    // bytes kept from the start
	Tail    int `json:"tail"`    // bytes kept from the end
	Missing int `json:"missing"` // tokens left out between them
}

// Mask takes the bulk of some messages out of the view.
type Mask struct {
	Masked []Masked `json:"masked"`
	Ledger string   `json:"ledger,omitempty"` // exact facts from what was masked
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
}

// Compaction replaces the messages before a cut by a summary.
type Compaction struct {
	Cut      int    `json:"cut"`               // the first message of the tail
	Request  int    `json:"request,omitempty"` // the user's request, if it lies before the cut
	Brief    int    `json:"brief,omitempty"`   // an earlier request that is kept ahead of it
	Summary  string `json:"summary"`
	Ledger   string `json:"ledger,omitempty"`   // exact facts from before the cut
	Standing string `json:"standing,omitempty"` // the user's standing instructions from before the cut
	Replaces int    `json:"replaces,omitempty"` // the compaction whose summary this one edits or regenerates
	Edited   bool   `json:"edited,omitempty"`   // the user wrote the summary
	// Trailing puts the summary after the tail, so that the edit only takes tokens out of the cached prompt.
	Trailing bool   `json:"trailing,omitempty"`
	Digest   string `json:"digest,omitempty"` // why code wrote the summary, if the model did not
	Before   int    `json:"before"`           // tokens in the prompt
	After    int    `json:"after"`
	Usage    *Usage `json:"usage,omitempty"` // what the summary cost
}

// Path returns the branch of log that ends at the entry numbered leaf, oldest first.
// The log must be whole, so that log[i].Seq is i+1. The result may share log's memory, and has no spare capacity.
func Path(log []Entry, leaf int) []Entry {
	length := 0
	for seq := leaf; seq > 0; seq = log[seq-1].Parent {
		length++
	}
	if length == leaf {
		return log[:leaf:leaf]
	}
	path := make([]Entry, length)
	for seq := leaf; seq > 0; seq = log[seq-1].Parent {
		length--
		path[length] = log[seq-1]
	}
	return path
}

// Find returns the entry of path numbered seq, or nil.
func Find(path []Entry, seq int) *Entry {
	if i, ok := slices.BinarySearchFunc(path, seq, func(e Entry, seq int) int { return e.Seq - seq }); ok {
		return &path[i]
	}
	return nil
}

// Undone returns the numbers of the entries on path that have been taken back.
func Undone(path []Entry) map[int]bool {
	undone := map[int]bool{}
	for i := len(path) - 1; i >= 0; i-- {
		if e := &path[i]; e.Kind == KindUndo && !undone[e.Seq] {
			undone[e.Target] = true
		}
	}
	return undone
}

// Waiting returns the queued messages of a whole log whose turn has not come, oldest first.
func Waiting(log []Entry) []Entry {
	var waiting []Entry
	for i := range log {
		switch e := &log[i]; {
		case e.Kind == KindQueued:
			waiting = append(waiting, *e)
		case e.Kind == KindMessage && e.Key != "":
			waiting = slices.DeleteFunc(waiting, func(w Entry) bool { return w.Key == e.Key })
		}
	}
	return waiting
}

// LastMessage returns the newest message entry of path that has not been undone, or nil.
func LastMessage(path []Entry) *Entry {
	undone := Undone(path)
	for i := len(path) - 1; i >= 0; i-- {
		if e := &path[i]; e.Kind == KindMessage && !undone[e.Seq] {
			return e
		}
	}
	return nil
}

// Unfinished reports whether the model still owes an answer at the end of path.
func Unfinished(path []Entry) bool {
	last := LastMessage(path)
	if last == nil {
		return false
	}
	m := last.Message
	return m.Role != Assistant || len(m.Calls) > 0 || m.Ending == Broken
}

// LastSetup returns the newest setup entry of path, or nil.
func LastSetup(path []Entry) *Entry {
	for i := len(path) - 1; i >= 0; i-- {
		if path[i].Setup != nil {
			return &path[i]
		}
	}
	return nil
}

// Proxied reports whether log is that of a conversation which another program holds through the proxy.
func Proxied(log []Entry) bool { return len(log) > 0 && log[0].Setup != nil && log[0].Setup.Proxied }

// Said returns a new message entry.
func Said(m Message) Entry { return Entry{Kind: KindMessage, Message: &m} }

// Extend returns path with entries added as if they had been appended. It leaves path untouched.
func Extend(path []Entry, entries ...Entry) []Entry {
	last := 0
	if len(path) > 0 {
		last = path[len(path)-1].Seq
	}
	path = slices.Grow(slices.Clip(path), len(entries))
	for _, e := range entries {
		e.Parent, e.Seq = last, last+1
		last++
		path = append(path, e)
	}
	return path
}
