package wire

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// Sent is a message as a proxy client sent it. An engine of the same API gets that JSON in place of what would be
// written from our message, so nothing is lost that Précis has no field for.
type Sent struct {
	JSON    gjson.Result
	Message chat.Message // what it reads as
}

// Says reports whether s, which may be nil, has the words, calls and pictures of m. It has not if Précis has shortened
// m, or added to it.
func (s *Sent) Says(m *chat.Message) bool {
	return s != nil && s.Message.Text == m.Text && s.HasCalls(m) && slices.EqualFunc(s.Message.Media, m.Media, sameJSON)
}

// HasCalls reports whether s has the calls of m, with all their arguments.
func (s *Sent) HasCalls(m *chat.Message) bool {
	same := func(a, b chat.Call) bool { return a.ID == b.ID && a.Name == b.Name && a.Arguments == b.Arguments }
	return slices.EqualFunc(s.Message.Calls, m.Calls, same)
}

// sameJSON allows for the spaces and escapes in which the store's spelling differs from a client's.
func sameJSON(a, b json.RawMessage) bool {
	return bytes.Equal(a, b) || bytes.Equal(Encode(a), Encode(b))
}

// MatchSent returns, for each message of a prompt, the one among a client's that it was made from, or nil.
// Of several that read the same, a later one goes with a later one.
func MatchSent(prompt []chat.Message, messages []string, read ReadFunc) []*Sent {
	byIdentity := map[identity][]*Sent{}
	for _, text := range messages {
		parsed := gjson.Parse(text)
		if ours, _ := read(parsed); len(ours) == 1 { // one with something unknown in it is read all the same
			id := identityOf(&ours[0])
			byIdentity[id] = append(byIdentity[id], &Sent{JSON: parsed, Message: ours[0]})
		}
	}
	matched := make([]*Sent, len(prompt))
	for i, m := range slices.Backward(prompt) {
		if m.Logged == nil {
			continue
		}
		id := identityOf(m.Logged)
		if left := len(byIdentity[id]); left > 0 {
			matched[i], byIdentity[id] = byIdentity[id][left-1], byIdentity[id][:left-1]
		}
	}
	return matched
}

// identity tells a message from most others: by its call's id if it has one, and else by its words.
type identity struct {
	role         chat.Role
	callID, text string
}

func identityOf(m *chat.Message) identity {
	switch {
	case m.CallID != "":
		return identity{role: m.Role, callID: m.CallID}
	case len(m.Calls) > 0 && m.Calls[0].ID != "":
		return identity{role: m.Role, callID: m.Calls[0].ID}
	}
	return identity{role: m.Role, text: m.Text}
}

// Opening is the system messages with which a client's request starts.
type Opening struct {
	Messages []string // as they were sent
	Text     string   // the system prompt that they make
}
