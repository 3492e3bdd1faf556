package proxy

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"slices"
	"sort"
	"strings"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/store"
	"precis/internal/wire"
)

// history is a request's messages with a chain of hashes over them. Two histories have a link in common exactly
// where they agree up to it.
type history struct {
	*request
	links      []digest
	firstReply int
}

func (p *Proxy) history(r *request) (*history, error) {
	h := &history{request: r, firstReply: len(r.messages)}
	var link digest
	for i := range r.messages {
		message, err := p.digests.of(r, i)
		if err != nil {
			return nil, err
		}
		link = link.then(message.digest)
		if message.reply {
			h.firstReply = min(h.firstReply, i)
		}
		h.links = append(h.links, link)
	}
	return h, nil
}

// chain names the history up to message i. Before the first reply the setup counts too, so that two agents with
// the same opening words stay apart; after it, a system prompt may change, as one with a clock in it does.
func (h *history) chain(i int) string {
	link := h.links[i]
	if i < h.firstReply {
		link = link.then(digestOf(chat.Message{Text: h.setup.System}, chat.Message{Text: string(h.setup.Tools)}))
	}
	return hex.EncodeToString(link[:])
}

// answer returns the entry of a reply, under the chain that the history will have once the client has added
// what it has seen of that reply.
func (h *history) answer(reply, seen chat.Message) chat.Entry {
	h.links = append(h.links, h.links[len(h.links)-1].then(digestOf(seen)))
	entry := chat.Said(reply)
	entry.Chain = h.chain(len(h.links) - 1)
	return entry
}

// match returns how many of h's messages are stored, and the place of the last of them.
func (h *history) match(ctx context.Context, s *store.Store) (known int, place store.Place, err error) {
	stored := func(i int) bool {
		found, failed := s.Chained(ctx, h.chain(i))
		if failed != nil {
			err = failed
		} else if found.Seq > 0 && i >= known {
			known = i + 1
			place = found
		}
		return found.Seq > 0
	}
	const usuallyNew = 3 // messages at the end are tried one by one, and the rest by halving
	end := len(h.links)
	for ; end > max(len(h.links)-usuallyNew, 0) && known == 0; end-- {
		stored(end - 1)
	}
	for _, start := range []int{h.firstReply, 0} {
		if known == 0 && start < end {
			sort.Search(end-start, func(i int) bool { return !stored(start + i) })
			end = start
		}
	}
	return known, place, err
}

// follow returns the branch that holds h, after storing what is new of it, and the last entry that an earlier request
// knew. A history that was edited or rewound makes a new branch. The caller must release the result.
func (p *Proxy) follow(ctx context.Context, h *history) (*live.Branch, int, error) {
	end, err := p.storing.begin(ctx, h.chain(len(h.links)-1))
	if err != nil {
		return nil, 0, err
	}
	defer end()
	for {
		known, place, err := h.match(ctx, p.store)
		if err != nil {
			return nil, 0, err
		}
		waited, err := p.preparing.wait(ctx, place) // it is making the room that this request needs
		if err != nil {
			return nil, 0, err
		}
		if !waited {
			return p.extend(ctx, h, known, place)
		}
	}
}

func (p *Proxy) extend(ctx context.Context, h *history, known int, place store.Place) (*live.Branch, int, error) {
	c, err := p.hub.Open(ctx, place.Conversation)
	if err != nil {
		return nil, 0, err
	}
	defer c.Release()
	branch := &live.Branch{Conversation: c, Leaf: place.Seq}
	told := place.Seq
	for _, e := range c.Log()[place.Seq:] {
		if e.Parent != branch.Leaf {
			continue
		}
		if e.Kind == chat.KindMessage {
			told = branch.Leaf
		} else {
			branch.Leaf = e.Seq // an edit made at this point still holds
		}
	}
	if err := branch.Append(ctx, h.entries(branch.Path(), known)...); err != nil {
		return nil, 0, err
	}
	c.Hold() // for the caller
	return branch, told, nil
}

// entries returns what path lacks: the setup if it is due, and the messages from known on.
func (h *history) entries(path []chat.Entry, known int) (entries []chat.Entry) {
	if h.setupDue(path) {
		setup := chat.Setup{System: strings.Clone(h.setup.System), Tools: h.setup.Tools, Proxied: true}
		entries = append(entries, chat.Entry{Kind: chat.KindSetup, Setup: &setup})
	}
	calls := lastCalls(path)
	for i := known; i < len(h.messages); i++ {
		messages, _ := h.message(i) // it was read before
		for _, m := range messages {
			wire.NameTool(&m, calls)
			entries = append(entries, chat.Said(m))
			if m.Calls != nil {
				calls = m.Calls
			}
		}
		entries[len(entries)-1].Chain = h.chain(i)
	}
	return entries
}

// setupDue reports whether the client's setup should be stored. Requests use the client's own, and only pages use the
// stored copy, so one that changes at every step is stored only now and then.
func (h *history) setupDue(path []chat.Entry) bool {
	const gap = 40 // entries
	last := chat.LastSetup(path)
	if last == nil {
		return true
	}
	return path[len(path)-1].Seq-last.Seq >= gap && !sameSetup(last.Setup, &h.setup)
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
	sameTools := bytes.Equal(a.Tools, b.Tools) || compact(a.Tools) == compact(b.Tools)
	return sameTools && a.System == b.System
}
