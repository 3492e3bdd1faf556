package align

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"precis/internal/chat"
)

// Digest is a hash of messages. Digests are stored, so how one is computed must not change.
type Digest [16]byte

// DigestOf hashes roughly what messages say, and leaves out what clients drop or rewrite when they send a reply back.
// It finds a message again. Whether that has changed is for Outline.Exact to say.
func DigestOf(messages ...chat.Message) Digest {
	h := sha256.New()
	field := func(text string) { _, _ = fmt.Fprint(h, len(text), ":", text) } // a hash takes everything
	for _, m := range messages {
		field(string(m.Role) + m.CallID)
		field(strings.TrimSpace(m.Text))
		for _, call := range m.Calls {
			var arguments any = call.Arguments
			_ = json.Unmarshal([]byte(call.Arguments), &arguments) // what is no JSON counts as it is
			field(fmt.Sprint(call.ID, " ", call.Name, " ", arguments))
		}
		for _, media := range m.Media {
			field(string(media))
		}
	}
	return Digest(h.Sum(nil))
}

// Then returns the next link of a chain.
func (d Digest) Then(next Digest) Digest {
	var both [2 * len(d)]byte
	copy(both[:], d[:])
	copy(both[len(d):], next[:])
	sum := sha256.Sum256(both[:])
	return Digest(sum[:])
}

// Outline is all that is needed of a message as long as it is the one that was expected.
type Outline struct {
	Digest Digest
	Exact  Digest // of all that an engine can get of it; this one is never stored
	Role   chat.Role
}

// OutlineOf returns a message's outline.
func OutlineOf(m chat.Message) Outline { return Outline{DigestOf(m), exactDigest(&m), m.Role} }

func (o Outline) isReply() bool { return o.Role == chat.Assistant }

// Request is the history that a client has sent.
type Request struct {
	System   string
	Messages []Outline
	Read     func(index int) chat.Message // it is called for few besides the new ones
	Named    bool                         // the client has named its conversation, and every branch is of that name
}

// Branch is a stored history.
type Branch struct {
	Conversation string // its id, or "" for a branch that has not begun
	Path         []chat.Entry
	Outlines     []Outline // of every message and revision of the log, by its index there
	KeepsDropped bool      // the user has said that the client drops turns and results only for want of room
}

// stored is a message of a branch as its client has it.
type stored struct {
	Outline
	seq     int
	message *chat.Message
	lookups []*chat.Entry // the replies before it that only looked something up, and their results
}

// answered reports whether s is a reply that the model gave through the proxy, and not one that came with a history.
func (s *stored) answered() bool { return s.message.Generated }

// messages returns the branch's messages as its client has them.
func (b Branch) messages() []stored {
	all := make([]stored, 0, len(b.Path))
	for m := range ClientMessages(b.Path) {
		s := stored{Outline: b.Outlines[cmp.Or(m.Entry.RevisedBy, m.Entry.Seq)-1], seq: m.Entry.Seq}
		s.message, s.lookups = m.Message, m.Lookups
		if m.Message != m.Entry.Message {
			s.Outline = OutlineOf(*m.Message)
		}
		all = append(all, s)
	}
	return all
}
