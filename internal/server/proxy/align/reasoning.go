package align

import (
	"cmp"
	"slices"

	"precis/internal/chat"
)

// hasReasoning reports whether a reply has reasoning, as plain text or in a service's own form.
func hasReasoning(m *chat.Message) bool {
	return m.Role == chat.Assistant && (m.Reasoning != "" || isSigned(m))
}

func isSigned(m *chat.Message) bool { return m.Blocks != nil || m.Details != nil }

// needsReasoning reports whether the service that gave a reply would refuse the results of its calls without its
// signed reasoning. Many clients have no way to send that back.
func needsReasoning(m *chat.Message) bool { return len(m.Calls) > 0 && (isSigned(m) || m.Items != nil) }

// withoutReasoning returns a reply without its reasoning, or m itself if it has none or needs it.
func withoutReasoning(m *chat.Message) *chat.Message {
	if !hasReasoning(m) || needsReasoning(m) {
		return m
	}
	stripped := *m
	stripped.DropReasoning()
	return &stripped
}

// returnsReasoning reports whether the request's newest reply has its reasoning.
func (a *Alignment) returnsReasoning() bool {
	j := a.lastReply()
	if j < 0 {
		return false
	}
	reply := a.request.Read(j)
	return hasReasoning(&reply)
}

// revised returns the new content of the stored message of a pair, or nil if it needs none.
func (a *Alignment) revised(p pair) *chat.Message {
	was, outline := &a.stored[p.stored], a.request.Messages[p.sent]
	if was.Exact == outline.Exact {
		return nil
	}
	sent := a.request.Read(p.sent)
	if was.Digest != outline.Digest { // else any text that looks ephemeral is stored already, and so has lasted
		sent = a.filter.message(p.sent)
	}
	if was.lookups != nil && isSigned(&sent) && sent.Reasoning == was.message.Reasoning {
		sent.Blocks, sent.Details = was.message.Blocks, was.message.Details // the client's include those of the lookups
	}
	now := a.merge(was.message, sent)
	if exactDigest(now) == was.Exact {
		return nil
	}
	return now
}

// merge returns the client's version of a stored message, with what the client cannot send back: what only the server
// knows of it, and the signatures that the client's API has no place for.
func (a *Alignment) merge(was *chat.Message, now chat.Message) *chat.Message {
	now.Usage, now.Generated, now.Service = was.Usage, was.Generated, was.Service
	now.Tool = cmp.Or(now.Tool, was.Tool)
	sameArguments := func(a, b chat.Call) bool {
		return a.Arguments == b.Arguments || canonical(a.Arguments) == canonical(b.Arguments)
	}
	if now.Role != chat.Assistant || DigestOf(now) != DigestOf(*was) ||
		!slices.EqualFunc(was.Calls, now.Calls, sameArguments) {
		return &now
	}
	now.Ending = was.Ending
	now.Calls = slices.Clone(now.Calls)
	for i := range now.Calls {
		now.Calls[i].Extra = cmp.Or(now.Calls[i].Extra, was.Calls[i].Extra)
	}
	lacksSignature := now.Reasoning != "" && now.Reasoning == was.Reasoning && !isSigned(&now)
	mayStay := a.Branch.KeepsDropped || needsReasoning(was) && !a.patterns.ReturnsReasoning
	if lacksSignature || !hasReasoning(&now) && mayStay {
		now.Reasoning, now.Blocks, now.Details = was.Reasoning, was.Blocks, was.Details
	}
	if now.Reasoning == was.Reasoning {
		now.Items = was.Items
	}
	return &now
}

// WithoutReasoning returns the revision that takes the reasoning off the replies of path after the entry numbered
// since. That is how a client that never returns reasoning will send them back.
func WithoutReasoning(path []chat.Entry, since int) chat.Revision {
	var replies []*chat.Entry
	for i := len(path) - 1; i >= 0 && path[i].Seq > since; i-- {
		if path[i].IsReply() {
			replies = append(replies, &path[i])
		}
	}
	c := changes{}
	c.dropReasoning(replies)
	return chat.Revision{Wanted: c.apply(path)}
}
