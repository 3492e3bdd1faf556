package turn

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/engine"
)

// What a hosted service needs of a request, besides the view.

// thoughtRoom is the tokens that a model may think for before it answers a question of ours, where thinking cannot be
// turned off without voiding the cache.
const thoughtRoom = 4096

// lapsed reports whether a service has forgotten the last prompt on a path by now.
func (job Job) lapsed(path []chat.Entry) bool {
	for _, e := range slices.Backward(path) {
		if e.IsReply() {
			return e.Message.IsGenerated() && time.Since(e.At) > max(job.CacheLife, chat.ShortCacheLife)
		}
	}
	return false
}

// withPassingApart is withPassing for a structured template. The text gets a message of its own, so that the cache can
// end before it. It also returns how many messages there are from that one on.
func (job Job) withPassingApart(view *window.View) ([]chat.Message, int) {
	messages := view.Messages()
	if job.Passing == "" {
		return messages, 0
	}
	at := len(messages)
	for at > 1 && (messages[at-1].Role == chat.Assistant || messages[at-1].Role == chat.System) {
		at--
	}
	passing := chat.Message{Role: chat.User, Text: view.RequestText(job.Passing, nil)}
	return slices.Insert(messages, at, passing), len(messages) + 1 - at
}

// question returns a request of ours for a structured template. It has what the cached prompt had, since another
// tool_choice or thinking would void that.
func (job Job) question(view *window.View, messages []chat.Message, tokens int) engine.Request {
	options := engine.Options{"max_tokens": tokens + thoughtRoom}
	for _, name := range []string{"reasoning_effort", "reasoning", "thinking", "parallel_tool_calls", "tool_choice"} {
		if job.Options[name] != nil {
			options[name] = job.Options[name]
		}
	}
	if choice, _ := json.Marshal(options["tool_choice"]); string(choice) == `"required"` {
		options["tool_choice"] = "none" // or there could be no answer at all
	}
	return engine.Request{
		Model:       view.Model.Name,
		Messages:    messages,
		Tools:       view.Tools(),
		Options:     options,
		Passthrough: engine.Passthrough{Original: job.Native, History: view.Path, SideTokens: tokens + thoughtRoom},
		Caching:     engine.Caching{TTL: job.CacheLife, Settled: view.Settled(), Ephemeral: 1},
	}
}

// Charge records a paid request that leaves no other entry, so that the bill is whole.
func (job Job) Charge(ctx context.Context, model chat.Model, usage *chat.Usage) {
	if model.Paid && usage != nil && *usage != (chat.Usage{}) {
		// The client may have hung up. A log that cannot be written fails the next message too.
		_ = job.Log.Append(context.WithoutCancel(ctx), chat.Entry{Kind: chat.KindCharge, Usage: usage})
	}
}

// CountAtService returns a hosted service's own count of the job's prompt, or 0 if the engine has none to give.
func (b *Builder) CountAtService(ctx context.Context, job Job) (int, error) {
	view, err := b.View(ctx, job)
	if err != nil || !view.Model.Paid {
		return 0, err
	}
	return b.engine(job).CountAtService(ctx, job.Request(view))
}
