package align

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"precis/internal/chat"
)

// exactDigest hashes all that an engine can get of a message. JSON counts by its value, since every client writes that
// out again in its own way.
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
		_, _ = fmt.Fprint(h, len(text), ":", text) // a hash takes everything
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

// hasReasoning reports whether a reply has reasoning, in plain words or in a service's own form.
func hasReasoning(m *chat.Message) bool {
	return m.Role == chat.Assistant && (m.Reasoning != "" || isSigned(m))
}

func isSigned(m *chat.Message) bool { return m.Blocks != nil || m.Details != nil }

// needsReasoning reports whether the service that gave a reply would refuse the results of its calls without its
// reasoning. Many clients have no way to send that back.
func needsReasoning(m *chat.Message) bool { return len(m.Calls) > 0 && isSigned(m) }

// withoutReasoning returns a reply as a client sends it back that never returns reasoning.
func withoutReasoning(m *chat.Message) *chat.Message {
	if !hasReasoning(m) || needsReasoning(m) {
		return m
	}
	bare := *m
	bare.Reasoning, bare.Blocks, bare.Details = "", nil, nil
	return &bare
}

// returned is what a stored message should read, now that the client has sent it back. That is the client's version,
// with what only we can know of it, and with the signatures that its API has no place for.
func (a *Alignment) returned(was *chat.Message, now chat.Message) *chat.Message {
	now.Usage, now.Generated = was.Usage, was.Generated
	now.Tool = cmp.Or(now.Tool, was.Tool)
	if now.Role != chat.Assistant || DigestOf(now) != DigestOf(*was) || !slices.EqualFunc(was.Calls, now.Calls, sameCall) {
		return &now
	}
	now.Ending = was.Ending
	now.Calls = slices.Clone(now.Calls)
	for i := range now.Calls {
		now.Calls[i].Extra = cmp.Or(now.Calls[i].Extra, was.Calls[i].Extra)
	}
	lacksSignature := now.Reasoning != "" && now.Reasoning == was.Reasoning && !isSigned(&now)
	mayStay := a.lacksRoom || needsReasoning(was) && !a.habits.Reasons
	if lacksSignature || !hasReasoning(&now) && mayStay {
		now.Reasoning, now.Blocks, now.Details = was.Reasoning, was.Blocks, was.Details
	}
	return &now
}

func sameCall(a, b chat.Call) bool {
	return a.Arguments == b.Arguments || canonical(a.Arguments) == canonical(b.Arguments)
}

// current returns what the stored message of a pair should read, or nil if it reads so already.
func (a *Alignment) current(p pair) *chat.Message {
	was := &a.stored[p.stored]
	if was.Exact == a.Messages[p.sent].Exact {
		return nil
	}
	sent := a.Read(p.sent)
	if was.Digest != a.Messages[p.sent].Digest { // or the stored one has what looks like passing text, and it has lasted
		sent = a.said(p.sent)
	}
	if was.lookups != nil && isSigned(&sent) && sent.Reasoning == was.message.Reasoning {
		sent.Blocks, sent.Details = was.message.Blocks, was.message.Details // the lookups have the rest of the client's
	}
	now := a.returned(was.message, sent)
	if exactDigest(now) == was.Exact {
		return nil
	}
	return now
}

// returnsReasoning reports whether the request's newest reply has its reasoning.
func (a *Alignment) returnsReasoning() bool {
	last := a.lastReply()
	if last < 0 {
		return false
	}
	reply := a.Read(last)
	return hasReasoning(&reply)
}
