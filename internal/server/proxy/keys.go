package proxy

import (
	"encoding/hex"
	"strings"

	"precis/internal/chat"
	"precis/internal/server/proxy/align"
)

// The keys by which the store finds proxied entries, whole or by a prefix. An entry keeps its key in the field Chain:
// a reply has a replyKey, any other message a chainKey, and the first setup of a named session a sessionKey. Keys are
// stored, so how one is computed must not change.

// How the keys of replies and of sessions start. The rest of any key is hex digits.
const (
	replyMark   = "r"
	sessionMark = "s"
)

// replyKey is a series of hashes, ordered from what clients change least to what they change most. So the longer the
// prefix that two keys share, the more their histories have in common.
type replyKey [withHistory + 1]string

// The parts of a replyKey.
const (
	replyAlone        = iota // the reply, and the session
	withPreviousReply        // the reply before it
	withQuestion             // the first line of the message that it answers
	withFirstMessage         // of the history
	withHistory              // all of it
)

// prefix returns the key as it is stored, up to and including a part.
func (k replyKey) prefix(last int) string { return replyMark + strings.Join(k[:last+1], "") }

// key returns the key of the message at index i, or "" if it has none.
func (h *history) key(i int) string {
	switch {
	case h.isReply(i):
		return h.replyKey(h.sent.Messages[i].Digest, i).prefix(withHistory)
	case h.parts[i].isLast:
		return h.chainKey(i)
	}
	return ""
}

// replyKey returns the key of a reply at index i, which may be the end of the history.
func (h *history) replyKey(reply align.Digest, i int) replyKey {
	const firstLine = 200 // bytes
	var previous, question, chain align.Digest
	if i > 0 {
		chain = h.parts[i-1].chain
	}
	if before := h.lastBefore(i, func(role chat.Role) bool { return role == chat.Assistant }); before >= 0 {
		previous = h.sent.Messages[before].Digest
	}
	if before := h.lastBefore(i, func(role chat.Role) bool { return role != chat.System }); before >= 0 {
		line, _, _ := strings.Cut(chat.Head(strings.TrimSpace(h.read(before).Text), firstLine), "\n")
		question = digestOfText(line)
	}
	return replyKey{
		replyAlone:        longHex(h.session.scoped(reply)),
		withPreviousReply: shortHex(previous),
		withQuestion:      shortHex(question),
		withFirstMessage:  shortHex(h.sent.Messages[0].Digest),
		withHistory:       shortHex(chain),
	}
}

// lastBefore returns the index of the last message before i whose role is wanted, or -1.
func (h *history) lastBefore(i int, wanted func(chat.Role) bool) int {
	i--
	for i >= 0 && !wanted(h.sent.Messages[i].Role) {
		i--
	}
	return i
}

// chainKey names the exact history up to message i. Before the first reply the setup counts too, so that two agents
// with the same opening words stay apart.
func (h *history) chainKey(i int) string {
	chain := h.parts[i].chain
	if i < h.firstReply {
		chain = chain.Then(h.setupDigest())
	}
	chain = h.session.scoped(chain)
	return hex.EncodeToString(chain[:])
}

// sessionKey names the client's session, the agent in it, and that agent's tools.
func (h *history) sessionKey() string {
	s := h.session
	return sessionMark + longHex(digestOfText(s.id)) + shortHex(digestOfText(s.agent+s.user+s.project)) +
		shortHex(digestOfText(string(h.setup.Tools)))
}

func digestOfText(texts ...string) align.Digest {
	messages := make([]chat.Message, len(texts))
	for i, text := range texts {
		messages[i].Text = text
	}
	return align.DigestOf(messages...)
}

// longHex is for the start of a key, which must tell it from all others. The later parts only narrow a search.
func longHex(d align.Digest) string { return hex.EncodeToString(d[:8]) }

func shortHex(d align.Digest) string { return hex.EncodeToString(d[:4]) }
