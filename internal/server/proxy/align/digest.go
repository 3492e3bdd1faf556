package align

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"precis/internal/chat"
)

// Digest is a hash of messages. Digests are stored, so how one is computed must not change.
type Digest [16]byte

// DigestOf hashes the role, text, calls and media of messages. It leaves out what clients drop or rewrite when they
// send a reply back, so it identifies a message, and Outline.Exact says whether that has changed.
func DigestOf(messages ...chat.Message) Digest {
	h := sha256.New()
	field := func(text string) { _, _ = fmt.Fprint(h, len(text), ":", text) } // writing to a hash cannot fail
	for _, m := range messages {
		field(string(m.Role) + m.CallID)
		field(strings.TrimSpace(m.Text))
		for _, call := range m.Calls {
			var arguments any = call.Arguments
			_ = json.Unmarshal([]byte(call.Arguments), &arguments) // arguments that are not JSON stay a string
			field(fmt.Sprint(call.ID, " ", call.Name, " ", arguments))
		}
		for _, media := range m.Media {
			field(string(media))
		}
	}
	return Digest(h.Sum(nil))
}

// Then returns the hash of d followed by next, which is one step of a hash chain.
func (d Digest) Then(next Digest) Digest {
	var both [2 * len(d)]byte
	copy(both[:], d[:])
	copy(both[len(d):], next[:])
	sum := sha256.Sum256(both[:])
	return Digest(sum[:])
}

// Outline stands for a message in a diff, so that one which has not changed need not be parsed.
type Outline struct {
	Digest Digest
	Exact  Digest // of all that an engine can get of it; this one is never stored
	Role   chat.Role
}

// OutlineOf returns a message's outline.
func OutlineOf(m chat.Message) Outline { return Outline{DigestOf(m), exactDigest(&m), m.Role} }

func (o Outline) isReply() bool { return o.Role == chat.Assistant }

// exactDigest hashes all that an engine can get of a message. JSON is made canonical first, since each client
// encodes it in its own way.
func exactDigest(m *chat.Message) Digest {
	fields := []string{
		string(m.Role), m.Name, m.CallID, fmt.Sprint(m.Failed), m.Text, m.Reasoning,
		canonical(string(m.Blocks)), canonical(string(m.Details)), canonical(string(m.Members)),
	}
	for _, call := range m.Calls {
		fields = append(fields, call.ID, call.Name, canonical(call.Arguments), canonical(call.Extra))
	}
	for _, media := range m.Media {
		fields = append(fields, canonical(string(media)))
	}
	h := sha256.New()
	for _, text := range fields {
		_, _ = fmt.Fprint(h, len(text), ":", text) // writing to a hash cannot fail
	}
	return Digest(h.Sum(nil))
}

// canonical returns one spelling for all JSON texts of one value, and any other text as it is.
func canonical(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	var value any
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber() // or two long numbers could round to one
	_ = decoder.Decode(&value)
	spelt, _ := json.Marshal(value) // it came from JSON
	return string(spelt)
}
