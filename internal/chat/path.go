package chat

import (
	"iter"
	"slices"
)

// Path returns the branch of log that ends at the entry numbered leaf, oldest first, as its revisions and withdrawals
// leave it.
// The log must be whole, so that log[i].Seq is i+1. The result may share log's memory, and has no spare capacity.
func Path(log []Entry, leaf int) []Entry { return applied(Lineage(log, leaf)) }

// Lineage is Path with every entry as it was stored. It is for showing what happened, and never for a model.
func Lineage(log []Entry, leaf int) []Entry {
	length := 0
	for seq := leaf; seq > 0; seq = log[seq-1].Parent {
		length++
	}
	if length == leaf {
		return log[:leaf:leaf]
	}
	path := make([]Entry, length)
	for seq := leaf; seq > 0; seq = log[seq-1].Parent {
		length--
		path[length] = log[seq-1]
	}
	return path
}

// Find returns the entry of path numbered seq, or nil.
func Find(path []Entry, seq int) *Entry {
	if i, ok := slices.BinarySearchFunc(path, seq, func(e Entry, seq int) int { return e.Seq - seq }); ok {
		return &path[i]
	}
	return nil
}

// Undone returns the numbers of the entries on path that an undo cancels.
func Undone(path []Entry) map[int]bool {
	undone := map[int]bool{}
	for i := len(path) - 1; i >= 0; i-- {
		if e := &path[i]; e.Kind == KindUndo && !undone[e.Seq] {
			for _, seq := range e.Undoes() {
				undone[seq] = true
			}
		}
	}
	return undone
}

// Undoes returns the numbers of the entries that an undo cancels.
func (e *Entry) Undoes() []int {
	if e.Lifted != nil {
		return e.Lifted
	}
	return []int{e.Target}
}

// NewestMessages yields the message entries of path that have not been undone, the newest first.
func NewestMessages(path []Entry) iter.Seq[*Entry] {
	return func(yield func(*Entry) bool) {
		undone := Undone(path)
		for i := len(path) - 1; i >= 0; i-- {
			e := &path[i]
			if e.Kind != KindMessage || undone[e.Seq] {
				continue
			}
			if !yield(e) {
				return
			}
		}
	}
}

// LastMessage returns the newest message entry of path that has not been undone, or nil.
func LastMessage(path []Entry) *Entry {
	for e := range NewestMessages(path) {
		return e
	}
	return nil
}

// Unfinished reports whether the last turn of path still lacks its final reply.
func Unfinished(path []Entry) bool {
	last := LastMessage(path)
	if last == nil {
		return false
	}
	return !last.Message.EndsTurn()
}

// LastSetup returns the newest setup entry of path, or nil.
func LastSetup(path []Entry) *Entry {
	for i := len(path) - 1; i >= 0; i-- {
		if path[i].Setup != nil {
			return &path[i]
		}
	}
	return nil
}

// SetupOf returns the conversation's own setup at the end of path.
func SetupOf(path []Entry) Setup {
	if last := LastSetup(path); last != nil {
		return *last.Setup
	}
	return Setup{}
}

// Proxied reports whether log is that of a conversation which another program holds through the proxy.
func Proxied(log []Entry) bool { return len(log) > 0 && log[0].Setup != nil && log[0].Setup.Proxied }

// Extend returns path with entries added as if they had been appended. It leaves path untouched.
func Extend(path []Entry, entries ...Entry) []Entry {
	return Append(slices.Grow(slices.Clip(path), len(entries)), entries...)
}

// Append is Extend for a path that the caller owns: like the built-in append, it uses the path's spare capacity.
func Append(path []Entry, entries ...Entry) []Entry {
	for _, e := range entries {
		e.Parent = LastSeq(path)
		e.Seq = e.Parent + 1
		path = append(path, e)
	}
	return path
}

// LastSeq returns the number of the entry at which path ends, or 0.
func LastSeq(path []Entry) int {
	if len(path) == 0 {
		return 0
	}
	return path[len(path)-1].Seq
}
