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

// thinkingAllowance is the tokens added to the limit of a side question for a model that may think, since that counts
// against the limit too. Only what is used is paid for.
const thinkingAllowance = 16_384

// cacheExpired reports whether a service's cache of the last prompt on a path has outlived its TTL, or is another's.
func (job Job) cacheExpired(path []chat.Entry, model chat.Model) bool {
	for _, e := range slices.Backward(path) {
		if e.IsReply() {
			life := max(job.CacheLife, model.API.CacheLife, chat.ShortCacheLife)
			return e.Message.Generated && (time.Since(e.At) > life || e.Message.Service != model.Service)
		}
	}
	return false
}

// sideRequest returns the request for a side question, such as for a summary, to a model with a structured template.
// It keeps the job's tool_choice and thinking options, since changing them would invalidate the cache.
func (job Job) sideRequest(view *window.View, messages []chat.Message, tokens int) engine.Request {
	options := engine.Options{"max_tokens": tokens}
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
		Passthrough: job.passthrough(view),
		Caching:     engine.Caching{TTL: job.CacheLife, Settled: view.StableMessages(), Ephemeral: 1},
	}
}

// passthrough returns what a backend needs to give its service the view as the proxy client sent it.
func (job Job) passthrough(view *window.View) engine.Passthrough {
	if view.Native == "" {
		return engine.Passthrough{}
	}
	return engine.Passthrough{Original: job.OriginalRequest, History: view.Path, Defers: view.Deferral != nil}
}

// relaysOwnEvents reports whether a proxy client gets a service's events in an API in which Précis writes none.
func relaysOwnEvents(view *window.View) bool {
	return view.Native != "" && view.Native != chat.Completions
}

// Charge logs the usage of a paid request that leaves no other entry, so that the bill is complete.
func (job Job) Charge(ctx context.Context, model chat.Model, usage *chat.Usage) {
	if model.Paid && usage != nil && *usage != (chat.Usage{}) {
		// The client may have disconnected. If the log cannot be written, the next message reports that.
		_ = job.Log.Append(context.WithoutCancel(ctx), chat.Entry{Kind: chat.KindCharge, Usage: usage})
	}
}

// CountAtService returns a hosted service's own count of the job's prompt, or 0 if the engine has none to give.
func (b *Builder) CountAtService(ctx context.Context, job Job) (int, error) {
	view, err := b.View(ctx, job)
	if err != nil || !view.Model.Paid {
		return 0, err
	}
	return b.Client(job).CountAtService(ctx, job.Request(view))
}
