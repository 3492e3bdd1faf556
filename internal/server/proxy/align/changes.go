package align

import (
	"slices"

	"precis/internal/chat"
)

// changes gives stored messages their new content, by their numbers. Nil deletes one.
type changes map[int]*chat.Message

// changes returns what an overlay does to the log's messages, among them the lookups that the client never saw.
func (a *Alignment) changes(over overlay) changes {
	asSent := map[int]*chat.Message{} // by stored index
	for _, i := range over.deleted {
		asSent[i] = nil
	}
	for _, p := range over.pairs {
		if now := a.current(p); now != nil {
			asSent[p.stored] = now
		}
	}
	c := changes{}
	reworded := false // from here on, a lookup may quote words that are gone
	for i := range over.stored {
		was := &a.stored[i]
		now, changed := asSent[i]
		reworded = reworded || changed && !onlyLacksReasoning(was.message, now)
		switch {
		case reworded && changed:
			c.replace(was, now)
		case reworded && was.lookups != nil:
			c.replace(was, was.message)
		case changed:
			c.dropReasoning(append(slices.Clip(was.lookups), chat.Find(a.Path, was.seq)))
		}
	}
	return c
}

func onlyLacksReasoning(was, now *chat.Message) bool {
	return now != nil && exactDigest(now) == exactDigest(withoutReasoning(was))
}

// replace changes a stored message, and deletes the lookups that led to it. The client's version has their words.
func (c changes) replace(was *stored, now *chat.Message) {
	c[was.seq] = now
	for _, lookup := range was.lookups {
		c[lookup.Seq] = nil
	}
}

func (c changes) dropReasoning(entries []*chat.Entry) {
	for _, e := range entries {
		if bare := withoutReasoning(e.Message); bare != e.Message {
			c[e.Seq] = bare
		}
	}
}

// apply returns path with the changes made. It leaves path untouched.
func (c changes) apply(path []chat.Entry) []chat.Entry {
	if len(c) == 0 {
		return path
	}
	changed := make([]chat.Entry, 0, len(path))
	for _, e := range path {
		now, changes := c[e.Seq]
		if changes && now == nil {
			continue
		}
		if changes {
			e.Message = now
		}
		changed = append(changed, e)
	}
	return changed
}

// takeBack reports whether the changes take words out of path, and not only white space.
func (c changes) takeBack(path []chat.Entry) bool {
	for seq, now := range c {
		was := chat.Find(path, seq).Message
		if now == nil || now.Reasoning != was.Reasoning || DigestOf(*now) != DigestOf(*was) {
			return true
		}
	}
	return false
}

// WithoutReasoning returns the revision of path in which the replies after the entry numbered since read as a client
// that never returns reasoning will send them back.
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
