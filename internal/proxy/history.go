package proxy

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"hash/maphash"
	"sort"
	"strings"
	"sync"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/store"
	"precis/internal/wire"
)

type digest [16]byte

// digestOf hashes what messages say, and leaves out what clients drop or rewrite when they send a reply back.
func digestOf(messages ...chat.Message) digest {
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
	return digest(h.Sum(nil))
}

func (d digest) then(next digest) digest {
	var both [2 * len(d)]byte
	copy(both[copy(both[:], d[:]):], next[:])
	sum := sha256.Sum256(both[:])
	return digest(sum[:])
}

// digests remembers the digest of each message by its bytes, so that a resent one is not parsed again.
type digests struct {
	mu    sync.Mutex
	known map[[2]uint64]digested
}

type digested struct {
	digest digest
	reply  bool
}

var seeds = [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}

func (d *digests) of(r *request, i int) (digested, error) {
	const most = 1 << 17
	key := [2]uint64{maphash.String(seeds[0], r.messages[i]), maphash.String(seeds[1], r.messages[i])}
	d.mu.Lock()
	found, ok := d.known[key]
	d.mu.Unlock()
	if ok {
		return found, nil
	}
	messages, err := r.message(i)
	if err != nil {
		return found, err
	}
	found = digested{digestOf(messages...), messages[0].Role == chat.Assistant}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.known == nil || len(d.known) >= most {
		d.known = map[[2]uint64]digested{}
	}
	d.known[key] = found
	return found, nil
}

// history is a request's messages with a chain of hashes over them. Two histories have a link in common exactly
// where they agree up to it.
type history struct {
	*request
	links      []digest
	firstReply int
}

func (p *Proxy) history(r *request) (*history, error) {
	h, link := &history{request: r, firstReply: len(r.messages)}, digest{}
	for i := range r.messages {
		message, err := p.digests.of(r, i)
		if err != nil {
			return nil, err
		}
		if link = link.then(message.digest); message.reply {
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
			known, place = i+1, found
		}
		return found.Seq > 0
	}
	const usuallyNew = 3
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

// follow returns the branch that holds h, after storing what is new of it, and the last entry that an earlier request knew.
// A history that was edited or rewound makes a new branch. The caller must release the result.
func (p *Proxy) follow(ctx context.Context, h *history) (*live.Branch, int, error) {
	for {
		p.matching.Lock()
		known, place, err := h.match(ctx, p.store)
		work, _ := p.between.Load(place)
		done, waits := work.(chan struct{})
		if !waits {
			defer p.matching.Unlock()
			if err != nil {
				return nil, 0, err
			}
			return p.extend(ctx, h, known, place)
		}
		p.matching.Unlock()
		select {
		case <-done: // it was making the room that this request needs
		case <-ctx.Done():
			return nil, 0, ctx.Err()
		}
	}
}

func (p *Proxy) extend(ctx context.Context, h *history, known int, place store.Place) (*live.Branch, int, error) {
	c, err := p.hub.Open(ctx, place.Conversation)
	if err != nil {
		return nil, 0, err
	}
	branch, told := &live.Branch{Conversation: c, Leaf: place.Seq}, place.Seq
	for _, e := range c.Log()[place.Seq:] {
		switch {
		case e.Parent != branch.Leaf:
		case e.Kind == chat.KindMessage:
			told = branch.Leaf
		default:
			branch.Leaf = e.Seq // an edit made at this point still holds
		}
	}
	if err := branch.Append(ctx, h.entries(branch.Path(), known)...); err != nil {
		c.Release()
		return nil, 0, err
	}
	return branch, told, nil
}

// entries returns what path lacks: the messages from known on, and the setup if it has changed. Requests use the
// client's own setup, and only pages this copy, so one that changes at every step is stored only now and then.
func (h *history) entries(path []chat.Entry, known int) (entries []chat.Entry) {
	const setupGap = 40
	if last := chat.LastSetup(path); last == nil || path[len(path)-1].Seq-last.Seq >= setupGap && !sameSetup(last.Setup, &h.setup) {
		setup := chat.Setup{System: strings.Clone(h.setup.System), Tools: h.setup.Tools, Proxied: true}
		entries = append(entries, chat.Entry{Kind: chat.KindSetup, Setup: &setup})
	}
	var calls []chat.Call
	for i := len(path) - 1; i >= 0 && calls == nil; i-- {
		if m := path[i].Message; m != nil {
			calls = m.Calls
		}
	}
	for i := known; i < len(h.messages); i++ {
		messages, _ := h.message(i) // it was read before
		for _, m := range messages {
			wire.NameTool(&m, calls)
			if entries = append(entries, chat.Said(m)); m.Calls != nil {
				calls = m.Calls
			}
		}
		entries[len(entries)-1].Chain = h.chain(i)
	}
	return entries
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
