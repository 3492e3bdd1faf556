package engine

import (
	"encoding/json"
	"slices"
	"time"

	"precis/internal/chat"
)

// Claude caches a prompt only up to the blocks that are marked. A request may have four marks, and from each the
// service looks back twenty blocks for a prompt that it has cached. Storing costs more than reading afresh.

// Caching says what of a prompt is worth caching, where that must be asked for.
type Caching struct {
	Life    time.Duration // that the client asked for; 0 if it set no mark
	Settled int           // messages at the start, which the next edit will leave as they are
	Passing int           // messages at the end, which the next request will not have
}

func (c Caching) mark() json.RawMessage {
	if c.Life == chat.LongCacheLife {
		return json.RawMessage(`{"type":"ephemeral","ttl":"1h"}`)
	}
	return json.RawMessage(`{"type":"ephemeral"}`)
}

// marks returns the indexes of the messages that get a mark.
func (r Request) marks() []int {
	lasting := r.Messages[:max(len(r.Messages)-r.Caching.Passing, 0)]
	lastReply := len(lasting) - 1
	for lastReply >= 0 && lasting[lastReply].Role != chat.Assistant {
		lastReply--
	}
	if len(lasting) == 0 || lastReply < 0 && r.Caching.Life == 0 {
		return nil // nothing says that another request will follow
	}
	marks := []int{
		min(r.Caching.Settled, len(lasting)) - 1,
		lastReply - 1, // where the last prompt ended, which many results at once would put out of reach
		len(lasting) - 1,
	}
	if lasting[0].Role == chat.System {
		marks = append(marks, 0) // with the tools before it, it serves other conversations too
	}
	return slices.DeleteFunc(marks, func(index int) bool { return index < 0 })
}
