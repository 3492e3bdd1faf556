package align

import (
	"slices"

	"precis/internal/chat"
)

// changes gives stored messages their new content, by the numbers of their entries. Nil deletes one.
type changes map[int]*chat.Message

// changes returns what edits in place do to the log, including the lookups that the client never saw. A lookup after
// a reworded message is deleted, since it may quote the old words. The reply that it led to keeps its text.
func (a *Alignment) changes(edits inPlaceEdits) changes {
	edited := map[int]*chat.Message{} // by stored index
	for _, i := range edits.deleted {
		edited[i] = nil
	}
	for _, p := range edits.kept {
		if now := a.revised(p); now != nil {
			edited[p.stored] = now
		}
	}
	c := changes{}
	reworded := false
	for i := range edits.end.stored {
		was := &a.stored[i]
		now, isEdited := edited[i]
		reworded = reworded || isEdited && !onlyLacksReasoning(was.message, now)
		switch {
		case reworded && isEdited:
			c.replace(was, now)
		case reworded && was.lookups != nil:
			c.replace(was, was.message)
		case isEdited:
			c.dropReasoning(append(slices.Clip(was.lookups), chat.Find(a.Branch.Path, was.seq)))
		}
	}
	return c
}

func onlyLacksReasoning(was, now *chat.Message) bool {
	return now != nil && exactDigest(now) == exactDigest(withoutReasoning(was))
}

// replace changes a stored message, and deletes the lookups that led to it.
func (c changes) replace(was *storedMessage, now *chat.Message) {
	c[was.seq] = now
	for _, lookup := range was.lookups {
		c[lookup.Seq] = nil
	}
}

func (c changes) dropReasoning(entries []*chat.Entry) {
	for _, e := range entries {
		if stripped := withoutReasoning(e.Message); stripped != e.Message {
			c[e.Seq] = stripped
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
