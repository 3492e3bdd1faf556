package backend

import (
	"encoding/json"
	"slices"
	"time"

	"precis/internal/chat"
)

// Caching says which part of a prompt is worth caching, for a service that caches only on request.
//
// Claude caches a prompt up to each block that has a cache mark (cache_control). A request may have four marks, and
// from each the service looks back twenty blocks for a cached prefix. Writing the cache costs more than not using it.
type Caching struct {
	TTL       time.Duration // that the client asked for; 0 if it set no mark
	Settled   int           // messages at the start, which the next edit will leave as they are
	Ephemeral int           // messages at the end, which the next request will not have
	Edited    bool          // something has been taken out of the prompt
}

// Mark returns the value of cache_control.
func (c Caching) Mark() json.RawMessage {
	if c.TTL == chat.LongCacheLife {
		return json.RawMessage(`{"type":"ephemeral","ttl":"1h"}`)
	}
	return json.RawMessage(`{"type":"ephemeral"}`)
}

// CacheMarks returns the indexes of the messages that get a cache mark.
func (r Request) CacheMarks() []int {
	lasting := r.Messages[:max(len(r.Messages)-r.Caching.Ephemeral, 0)]
	lastReply := len(lasting) - 1
	for lastReply >= 0 && lasting[lastReply].Role != chat.Assistant {
		lastReply--
	}
	if len(lasting) == 0 || lastReply < 0 && r.Caching.TTL == 0 {
		return nil // there is no sign that another request will follow
	}
	marks := []int{
		min(r.Caching.Settled, len(lasting)) - 1,
		lastReply - 1, // the end of the previous prompt, which many tool results would put beyond the twenty blocks
		len(lasting) - 1,
	}
	if lasting[0].Role == chat.System {
		marks = append(marks, 0) // other conversations share the tools and the system prompt
	}
	return slices.DeleteFunc(marks, func(index int) bool { return index < 0 })
}

// Breakpoints is CacheMarks for OpenAI's newer models. They put a mark of their own at the end of each prompt, and
// find those of earlier prompts, which is all that a prompt needs as long as it only grows.
func (r Request) Breakpoints() (marks []int) {
	lasting := len(r.Messages) - r.Caching.Ephemeral
	if r.Caching.Edited {
		marks = append(marks, min(r.Caching.Settled, lasting)-1)
	}
	if r.Caching.Ephemeral > 0 {
		marks = append(marks, lasting-1)
	}
	return slices.DeleteFunc(marks, func(index int) bool { return index < 0 })
}
