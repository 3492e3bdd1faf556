package proxy

import (
	"encoding/hex"
	"strings"

	"precis/internal/chat"
	"precis/internal/server/proxy/align"
)

// The store finds entries by their keys, whole or by how they start. Keys only propose branches, and alignment decides.
// They are stored, so how one is computed must not change.
//
// A reply's key outlasts what clients do to a history. Its fields, the most lasting first, are hashes of the reply,
// of the reply before, of the first line of what it answers, of the first message, and of the whole history.
// So the more of its start two keys share, the more their histories have in common.
const (
	replyMark   = "r"
	sessionMark = "s"
	fieldLength = 8 // hex digits; the first field has twice as many
	// The lengths of a reply's key up to each field.
	upToReply    = len(replyMark) + 2*fieldLength
	upToPrevious = upToReply + fieldLength
	upToAnswered = upToPrevious + fieldLength
	upToOpening  = upToAnswered + fieldLength
)

func digestOfText(texts ...string) align.Digest {
	messages := make([]chat.Message, len(texts))
	for i, text := range texts {
		messages[i].Text = text
	}
	return align.DigestOf(messages...)
}

func field(d align.Digest) string { return hex.EncodeToString(d[:fieldLength/2]) }

func firstField(d align.Digest) string { return hex.EncodeToString(d[:fieldLength]) }

// key returns the key of the message at index i.
func (h *history) key(i int) string {
	switch {
	case h.isReply(i):
		return h.replyKey(h.sent.Messages[i].Digest, i)
	case h.parts[i].ends:
		return h.chain(i)
	}
	return ""
}

// replyKey returns the key of a reply at index i, which may be the end of the history.
func (h *history) replyKey(reply align.Digest, i int) string {
	const firstLine = 200 // bytes
	var previous, answered, link align.Digest
	if i > 0 {
		link = h.parts[i-1].link
	}
	if before := h.lastBefore(i, func(role chat.Role) bool { return role == chat.Assistant }); before >= 0 {
		previous = h.sent.Messages[before].Digest
	}
	if before := h.lastBefore(i, func(role chat.Role) bool { return role != chat.System }); before >= 0 {
		line, _, _ := strings.Cut(chat.Head(strings.TrimSpace(h.read(before).Text), firstLine), "\n")
		answered = digestOfText(line)
	}
	return replyMark + firstField(h.session.own(reply)) +
		field(previous) + field(answered) + field(h.sent.Messages[0].Digest) + field(link)
}

// lastBefore returns the index of the last message before i whose role is wanted, or -1.
func (h *history) lastBefore(i int, wanted func(chat.Role) bool) int {
	i--
	for i >= 0 && !wanted(h.sent.Messages[i].Role) {
		i--
	}
	return i
}

// chain names the exact history up to message i. Before the first reply the setup counts too, so that two agents
// with the same opening words stay apart. The first release kept one on every message, replies too.
func (h *history) chain(i int) string {
	link := h.parts[i].link
	if i < h.firstReply {
		link = link.Then(h.setupDigest())
	}
	link = h.session.own(link)
	return hex.EncodeToString(link[:])
}

// sessionKey names the client's session, the agent in it, and that agent's tools.
func (h *history) sessionKey() string {
	return h.session.agentKey() + field(digestOfText(string(h.setup.Tools)))
}
