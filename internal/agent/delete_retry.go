package agent

import (
	"errors"
	"sync"

	"precis/internal/chat"
	"precis/internal/store"
)

// ErrUnfinished is wrapped by the error of a delete that failed and is being retried.
var ErrUnfinished = errors.New("a delete is not finished")

// anyQuotation stands for a conversation's id among the failed deletes, since one may be only of quotations.
const anyQuotation = ""

var errSlotRemains = errors.New("a saved slot is still there")

// notBegun returns the error for a delete that could not even hide its conversations.
func notBegun(cause error) *chat.Error {
	return unfinished(cause, "Nothing is deleted yet. "+chat.Explain(cause).Text+
		" Précis also goes on trying by itself, unless it is stopped.")
}

// notFinished returns the error for a delete whose conversations are hidden, but not purged.
func notFinished(cause error) *chat.Error {
	const start = "The delete is not finished, so words are still on disk. "
	switch {
	case errors.Is(cause, store.ErrReading):
		return unfinished(cause, start+"A backup or another program is reading the database. "+
			"Précis erases them by itself when that ends, but the backup will have them.")
	case errors.Is(cause, errSlotRemains):
		return unfinished(cause, start+"They are in a saved slot, which Précis removes by itself "+
			"once the engine is up and idle.")
	}
	return unfinished(cause, start+chat.Explain(cause).Text+" Précis also goes on trying by itself.")
}

func unfinished(cause error, text string) *chat.Error {
	return &chat.Error{Code: chat.CodeStorage, Text: text, Cause: errors.Join(ErrUnfinished, cause)}
}

// Unfinished returns why a delete is not finished, for the user, or "" if all are.
func (a *Agent) Unfinished() string {
	a.failed.mu.Lock()
	defer a.failed.mu.Unlock()
	text := ""
	for _, d := range a.failed.byID {
		if d.reason != nil {
			text = max(text, d.reason.Text) // any will do, if it is the same each time
		}
	}
	return text
}

// failedDelete is a delete whose first attempt failed.
type failedDelete struct {
	reason  *chat.Error // nil once it is finished
	visible bool        // not even Hide has succeeded, so only this process knows of it
}

// failedDeletes is safe for concurrent use.
type failedDeletes struct {
	added chan struct{} // wakes deleteLoop

	mu   sync.Mutex
	byID map[string]failedDelete
}

// record notes a failed attempt, wakes deleteLoop, and returns the reason.
func (l *failedDeletes) record(ids []string, d failedDelete) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		l.byID[id] = d
	}
	l.wake()
	return d.reason
}

// wake has deleteLoop run its next round soon.
func (l *failedDeletes) wake() {
	select {
	case l.added <- struct{}{}:
	default:
	}
}

func (l *failedDeletes) finish(ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		if _, failed := l.byID[id]; failed {
			l.byID[id] = failedDelete{}
		}
	}
}

func (l *failedDeletes) forget(ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		delete(l.byID, id)
	}
}

func (l *failedDeletes) has(id string) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	_, failed := l.byID[id]
	return failed
}

func (l *failedDeletes) unfinished() (visible, hidden []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, d := range l.byID {
		if d.visible {
			visible = append(visible, id)
		} else if d.reason != nil && id != anyQuotation {
			hidden = append(hidden, id)
		}
	}
	return visible, hidden
}
