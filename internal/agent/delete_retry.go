package agent

import (
	"errors"
	"sync"

	"precis/internal/chat"
	"precis/internal/store"
)

// ErrUnfinished is in the error of a delete that could not finish, and that the agent goes on with.
var ErrUnfinished = errors.New("a delete is not finished")

var errSlotRemains = errors.New("a saved slot is still there")

// notBegun words the failure of a delete that could not even be noted in the database.
func notBegun(cause error) *chat.Error {
	return unfinished(cause, "Nothing is deleted yet. "+chat.Explain(cause).Text+
		" Précis also goes on trying by itself, unless it is stopped.")
}

// notFinished words the failure of a delete whose conversations are hidden already.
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

// Unfinished says in words why a delete is not finished, or returns "" if all are.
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

// failedDelete is a delete that failed at its first try.
type failedDelete struct {
	reason  *chat.Error // nil once it is finished
	visible bool        // not even Hide has succeeded, so only this process knows of it
}

// failedDeletes is safe for concurrent use.
type failedDeletes struct {
	added chan struct{} // wakes whoever tries them again

	mu   sync.Mutex
	byID map[string]failedDelete
}

// note records a failed try, and returns its reason.
func (l *failedDeletes) record(ids []string, d failedDelete) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		l.byID[id] = d
	}
	select {
	case l.added <- struct{}{}:
	default:
	}
	return d.reason
}

func (l *failedDeletes) finish(ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, id := range ids {
		if _, late := l.byID[id]; late {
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
	_, late := l.byID[id]
	return late
}

func (l *failedDeletes) unfinished() (visible, hidden []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for id, d := range l.byID {
		if d.visible {
			visible = append(visible, id)
		} else if d.reason != nil {
			hidden = append(hidden, id)
		}
	}
	return visible, hidden
}
