package turn

import (
	"context"

	"precis/internal/chat"
)

// ReplayLog is an in-memory Log without watchers, for replays. Its zero value is empty.
type ReplayLog struct{ Entries []chat.Entry }

// Path returns the entries.
func (m *ReplayLog) Path() []chat.Entry { return m.Entries }

// Append adds entries.
func (m *ReplayLog) Append(_ context.Context, entries ...chat.Entry) error {
	m.Add(entries...)
	return nil
}

// Add is Append, which cannot fail here.
func (m *ReplayLog) Add(entries ...chat.Entry) { m.Entries = chat.Append(m.Entries, entries...) }

// Notify does nothing.
func (m *ReplayLog) Notify(Update) {}
