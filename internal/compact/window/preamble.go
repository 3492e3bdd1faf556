package window

import (
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/findings"
)

// Preamble is the messages from before a compaction's cut that stay, word for word, ahead of its summary.
// Brief and Request may be nil, or be among the Opening.
type Preamble struct {
	Opening []*Item // what a proxy client sent before its first step, and the files that it has pasted
	Brief   *Item   // an earlier, fuller request that set the task
	Request *Item   // the user's latest request
}

// All returns each message once, in the order of the prompt.
func (p Preamble) All() []*Item {
	all := slices.Clone(p.Opening)
	for _, item := range []*Item{p.Brief, p.Request} {
		if item != nil && !Holds(all, item.Seq) {
			all = append(all, item)
		}
	}
	return all
}

// Size estimates its tokens.
func (p Preamble) Size() (tokens Estimate) {
	for _, item := range p.All() {
		tokens += item.Tokens
	}
	return tokens
}

// EndsWithUser reports whether a reply may follow the preamble.
func (p Preamble) EndsWithUser() bool {
	plain, _ := p.split()
	return len(plain) > 0 && plain[len(plain)-1].Original.Role != chat.Assistant
}

// split parts the messages that stand as they were said from the request that needs a heading, if there is one.
func (p Preamble) split() (plain []*Item, later *Item) {
	all := p.All()
	if last := len(all) - 1; last > 0 && all[last] == p.Request {
		return all[:last], p.Request
	}
	return all, nil
}

// Holds reports whether the message numbered seq is among items.
func Holds(items []*Item, seq int) bool { return find(items, seq) != nil }

func find(items []*Item, seq int) *Item {
	for _, item := range items {
		if item.Seq == seq {
			return item
		}
	}
	return nil
}

// preambleOf returns the messages that a compaction keeps.
func (v *View) preambleOf(c *chat.Compaction) Preamble {
	preamble := Preamble{Brief: v.ItemBeforeCut(c.Brief), Request: v.ItemBeforeCut(c.Request)}
	for _, seq := range c.Opening {
		if item := v.ItemBeforeCut(seq); item != nil && seq < c.Cut {
			preamble.Opening = append(preamble.Opening, item)
		}
	}
	return preamble
}

// ItemBeforeCut returns the message numbered seq as it would stand in a preamble, or nil.
// Of all edits, it keeps only the clip of a request that is too large, or of a message with pasted files.
func (v *View) ItemBeforeCut(seq int) *Item {
	e := chat.Find(v.Path, seq)
	if e == nil || e.Kind != chat.KindMessage {
		return nil
	}
	item := &Item{Seq: seq, Original: e.Message}
	if clip := v.clips[seq]; clip != nil && (clip.Selection != nil && e.IsRequest() || item.Files() != nil) {
		item.Clip = clip
	}
	item.Tokens = v.size(item, Nowhere)
	return item
}

// Task returns what the user wants: the latest request, with those that set the work going.
func (v *View) Task() *findings.Task {
	items := v.Preamble.All()
	if first := slices.IndexFunc(v.Items, func(item Item) bool { return item.Original.IsRequest() }); first >= 0 {
		items = append(items, &v.Items[first])
	}
	var requests []string
	for _, item := range append(items, v.Request()) {
		if item != nil && item.Original.IsRequest() {
			requests = append(requests, item.Original.Text)
		}
	}
	return findings.NewTask(requests...)
}
