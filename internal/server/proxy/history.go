package proxy

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"precis/internal/chat"
	"precis/internal/compact/toolcall"
	"precis/internal/server/proxy/align"
	"precis/internal/wire"
)

// history is a request with its messages hashed. One message of an API may become several of ours, as Anthropic's tool
// results do. Indexes count ours, and are into parts and sent.Messages.
type history struct {
	*request
	sent       align.Request
	parts      []part
	firstReply int
	parsed     map[int][]chat.Message // by the request's own index
	// setupDigest is that of the system prompt and tools as they were sent.
	setupDigest func() align.Digest

	// Once it has been aligned, these are set, and the request's setup has no ephemeral text.
	ephemeral      string
	cleared        []int
	dropsReasoning bool // the reply will most likely come back without it
}

// part says which message of the request one of ours comes from.
type part struct {
	message, offset int
	// chain is a hash of the request's messages up to its own, so two histories have the same exactly as far as they
	// agree.
	chain  align.Digest
	isLast bool // of the parts of its message
}

func (p *Proxy) history(r *request) (*history, error) {
	h := &history{request: r, parts: make([]part, 0, len(r.messages)), parsed: map[int][]chat.Message{}}
	h.sent = align.Request{System: r.setup.System, Messages: make([]align.Outline, 0, len(r.messages)), Read: h.read}
	h.setSession(r.session)
	h.setupDigest = sync.OnceValue(func() align.Digest { return digestOfText(h.sent.System, string(r.setup.Tools)) })
	var chain align.Digest
	for i := range r.messages {
		message, err := p.digests.of(r, i)
		if err != nil {
			return nil, err
		}
		if message.hasUnknown && h.unknown == nil {
			_, h.unknown = r.message(i)
		}
		chain = chain.Then(message.Digest)
		outlines := []align.Outline{message.Outline}
		if message.parts != nil {
			outlines = *message.parts
		}
		for offset := range outlines {
			h.parts = append(h.parts, part{message: i, offset: offset, chain: chain, isLast: offset == len(outlines)-1})
		}
		h.sent.Messages = append(h.sent.Messages, outlines...)
	}
	for h.firstReply < len(h.parts) && !h.isReply(h.firstReply) {
		h.firstReply++
	}
	return h, nil
}

func (h *history) setSession(s session) {
	h.session = s
	h.sent.Named = s.id != ""
}

func (h *history) isReply(i int) bool { return h.sent.Messages[i].Role == chat.Assistant }

func (h *history) hasReply() bool { return h.firstReply < len(h.parts) }

func (h *history) read(i int) chat.Message {
	at := h.parts[i]
	if h.parsed[at.message] == nil {
		h.parsed[at.message], _ = h.message(at.message) // it was read before
	}
	return h.parsed[at.message][at.offset]
}

// replyEntry returns the entry for a generated reply. Its key is made from seen, which is the reply as the client will
// resend it.
func (h *history) replyEntry(reply, seen chat.Message) chat.Entry {
	reply.Generated = true
	entry := chat.Said(reply)
	entry.Chain = h.replyKey(align.DigestOf(seen), len(h.parts)).prefix(withHistory)
	if seen.Text != reply.Text {
		entry.Separator = h.separator
	}
	return entry
}

// graft returns what the kept part of an alignment's branch lacks: the setup if it is due, and the fresh messages.
func (h *history) graft(a *align.Alignment, outcome align.Outcome) chat.Graft {
	kept := outcome.Kept
	graft := chat.Graft{From: a.Branch.Path, Copies: map[int]int{}, OtherClient: !a.SameClient()}
	if h.setupDue(kept) {
		graft.Fresh = append(graft.Fresh, h.setupEntry(len(kept) == 0))
	}
	calls := lastCalls(kept)
	for _, fresh := range outcome.Fresh {
		wire.NameTool(&fresh.Message, calls)
		if fresh.Calls != nil {
			calls = fresh.Calls
		}
		if fresh.Copies != 0 {
			graft.Copies[fresh.Copies] = len(graft.Fresh)
		}
		entry := chat.Said(fresh.Message)
		entry.Chain = h.key(fresh.Index)
		graft.Fresh = append(graft.Fresh, entry)
	}
	toolcall.NameResults(&h.setup, kept, graft.Fresh)
	if len(graft.Fresh) > 0 {
		graft.Fresh[len(graft.Fresh)-1].Patterns = outcome.Patterns
	}
	return graft
}

func (h *history) setupEntry(first bool) chat.Entry {
	setup := chat.Setup{System: strings.Clone(h.setup.System), Tools: h.setup.Tools, Proxied: true}
	if h.choice.Engine != "" { // for its page, which would else show the main engine's window
		setup.Engine, setup.Model = h.choice.Engine, h.choice.Model
	}
	entry := chat.Entry{Kind: chat.KindSetup, Setup: &setup}
	if first && h.session.id != "" {
		entry.Chain = h.sessionKey()
	}
	return entry
}

// setupDue reports whether the client's setup should be stored. A prompt always uses the request's own, so the stored
// ones serve only alignment and the pages. A setup that changes at every step is therefore rationed.
func (h *history) setupDue(path []chat.Entry) bool {
	const (
		atFirst = 4   // enough for align to see a line change three times
		gap     = 100 // entries for each further one
	)
	last := chat.LastSetup(path)
	if last == nil || sameSetup(last.Setup, &h.setup) && last.Setup.Engine == h.choice.Engine {
		return last == nil
	}
	stored := 0
	for i := range path {
		if path[i].Setup != nil {
			stored++
		}
	}
	return stored < atFirst+len(path)/gap
}

func lastCalls(path []chat.Entry) []chat.Call {
	for _, e := range slices.Backward(path) {
		if e.Message != nil && e.Message.Calls != nil {
			return e.Message.Calls
		}
	}
	return nil
}

func sameSetup(a, b *chat.Setup) bool {
	compact := func(tools json.RawMessage) string {
		var plain, escaped bytes.Buffer // as the store writes it
		_ = json.Compact(&plain, tools)
		json.HTMLEscape(&escaped, plain.Bytes())
		return escaped.String()
	}
	return a.System == b.System && (bytes.Equal(a.Tools, b.Tools) || compact(a.Tools) == compact(b.Tools))
}
