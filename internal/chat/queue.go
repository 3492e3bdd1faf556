package chat

import "slices"

// Queued is a message that waits for its turn: an entry for each of its files, and then its own. All have its key.
type Queued []Entry

// Request returns the entry with the user's words.
func (q Queued) Request() *Entry { return &q[len(q)-1] }

// Files returns the entries of the attachments.
func (q Queued) Files() []Entry { return q[:len(q)-1] }

// Queue returns the entries of a message and its files as they are stored while they wait.
func Queue(entries []Entry) Queued {
	q := Queued(slices.Clone(entries))
	for i := range q {
		q[i].Kind = KindQueued
		q[i].Key = q.Request().Key
	}
	return q
}

// Messages returns the entries to append once the turn has come.
func (q Queued) Messages() []Entry {
	var entries []Entry
	for _, file := range q.Files() {
		entries = append(entries, Said(*file.Message))
	}
	request := *q.Request()
	request.Kind = KindMessage
	return append(entries, request)
}

// Waiting returns the queued messages of a whole log whose turn has not come, oldest first. One that is undone has been
// withdrawn.
func Waiting(log []Entry) (waiting []Queued) {
	remove := func(key string) {
		waiting = slices.DeleteFunc(waiting, func(q Queued) bool { return q.Request().Key == key })
	}
	for i := range log {
		switch e := &log[i]; {
		case e.Kind == KindQueued && len(waiting) > 0 && waiting[len(waiting)-1].Request().Key == e.Key:
			waiting[len(waiting)-1] = append(waiting[len(waiting)-1], *e)
		case e.Kind == KindQueued:
			waiting = append(waiting, Queued{*e})
		case e.Kind == KindMessage && e.Key != "":
			remove(e.Key)
		case e.Kind == KindUndo && IsQueued(log, e.Target):
			remove(log[e.Target-1].Key)
		}
	}
	return waiting
}

// IsQueued reports whether the entry numbered seq of a whole log is of a queued message, even one that no longer waits.
func IsQueued(log []Entry, seq int) bool {
	return seq > 0 && seq <= len(log) && log[seq-1].Kind == KindQueued
}
