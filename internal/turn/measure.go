package turn

import (
	"context"
	"hash/maphash"
	"maps"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/turn/settings"
)

// maxCountedWindows is the largest view, in windows, that the engine is asked to count. A larger one is estimated.
const maxCountedWindows = 8

// Model returns the one that would answer the job now.
func (b *Builder) Model(ctx context.Context, job Job) (model chat.Model, err error) {
	b.pool(job).WithFailover(job.ID, func() bool {
		model, err = b.Client(job).Model(ctx, job.Model)
		return err != nil
	})
	return model, err
}

// View returns the job's view under the model that the engine runs now.
func (b *Builder) View(ctx context.Context, job Job) (*window.View, error) {
	model, err := b.Model(ctx, job)
	if err != nil {
		return nil, err
	}
	if err := b.checkConsent(job, model); err != nil && !model.Estimated { // even a count would send it there
		return nil, err
	}
	path := job.Log.Path()
	rules := window.Rules{Model: model, Setup: job.Setup, Count: b.Counters.For(ctx, b.Client(job), model).Count}
	rules.CacheExpired = model.Template.Structured && job.cacheExpired(path, model)
	if slices.Contains(model.API.Speaks, job.ClientAPI) {
		rules.Native = job.ClientAPI
	}
	layers := settings.Layers{Base: job.Policy, Conversation: path, Request: job.Changes}
	if rules.Policy, err = layers.Policy(); err != nil {
		return nil, err
	}
	if err := b.joinProject(ctx, job, &rules); err != nil {
		return nil, err
	}
	if err := b.declareTools(ctx, job, &rules); err != nil {
		return nil, err
	}
	return window.Replay(path, rules), nil
}

// Request returns the request that carries view.
func (job Job) Request(view *window.View) engine.Request {
	request := engine.Request{
		Model:       view.Model.Name,
		Tools:       view.Tools(),
		Options:     job.Options,
		Caching:     engine.Caching{TTL: job.CacheLife, Edited: !view.Whole()},
		Passthrough: job.passthrough(view),
	}
	if job.Setup.Proxied {
		request.ClientOptions = slices.Collect(maps.Keys(job.Options))
	}
	if view.Model.Template.Structured {
		request.Messages, request.Caching.Ephemeral = job.withEphemeralMessage(view)
		request.Caching.Settled = view.StableMessages()
	} else {
		request.Messages = job.withEphemeralText(view, view.Messages())
	}
	return request
}

// withRequest returns view as it would be after a user message.
func withRequest(view *window.View, text string) *window.View {
	return view.With(chat.Said(chat.Message{Role: chat.User, Text: text}))
}

// measure has the engine count a view's prompt.
func (b *Builder) measure(ctx context.Context, job Job, view *window.View) (Prompt, error) {
	load, err := b.fixedLoad(ctx, job, view)
	if err != nil {
		return Prompt{}, err
	}
	p := Prompt{Prompt: ladder.Prompt{View: view, Load: load}, Request: job.Request(view)}
	p.Load.Used = load.Fixed() + view.Size().Unscaled()
	p.Load.Estimated = p.Load.Used > maxCountedWindows*view.Model.Window
	messages := p.Request.Messages
	if p.Load.Estimated || len(messages) == 0 {
		return p, nil
	}
	p.Load.Used, err = b.Client(job).Count(ctx, p.Request)
	last := messages[len(messages)-1].Role
	waitsForUser := last == chat.Assistant || last == chat.System
	if waitsForUser && engine.IsRejection(err) { // some templates render only a conversation that waits for a reply
		p.Load.Used, err = b.Client(job).Count(ctx, job.Request(withRequest(view, "")))
	}
	p.Load.Used += p.Request.Media() * view.Model.PerMedia
	return p, err
}

var seed = maphash.MakeSeed()

// fixedLoad returns the tokens that no edit can free. Ephemeral text counts as part of the system prompt.
func (b *Builder) fixedLoad(ctx context.Context, job Job, view *window.View) (window.Load, error) {
	rules := view.Rules
	rules.Setup.Tools = view.Tools()
	load, err := b.setupLoad(ctx, job, rules)
	load.Tools += view.OpeningOfferSize()
	if job.EphemeralText != "" {
		load.System += view.Count(job.EphemeralText)
	}
	return load, err
}

// setupLoad returns the engine's count of the system prompt and the tools.
func (b *Builder) setupLoad(ctx context.Context, job Job, rules window.Rules) (window.Load, error) {
	const oneToken = "a" // a template needs some request to render
	view := withRequest(window.Replay(nil, rules), oneToken)
	key := maphash.Comparable(seed, [3]string{view.Model.ID, view.Setup.System, string(view.Tools())})
	if load, known := b.setupLoads.get(key); known {
		return load, nil
	}
	request := engine.Request{Model: view.Model.Name, Messages: view.Messages()}
	bare, err := b.Client(job).Count(ctx, request)
	if err != nil {
		return window.Load{}, err
	}
	load := window.Load{System: max(bare-view.Model.Template.PerMessage-1, 0)}
	request.Tools = view.Tools()
	if request.Tools != nil {
		whole, err := b.Client(job).Count(ctx, request)
		if err != nil {
			return window.Load{}, err
		}
		load.Tools = max(whole-bare, 0)
	}
	b.setupLoads.put(key, load)
	return load, nil
}

// Admit checks that a user message, or a selection of it, can fit the window. It returns the model that would answer.
// If it cannot, the error gives the sizes.
func (b *Builder) Admit(ctx context.Context, job Job, text string) (chat.Model, error) {
	view, err := b.allowedView(ctx, job)
	if err != nil {
		return chat.Model{}, err
	}
	b.pool(job).WithFailover(job.ID, func() bool {
		err = b.admit(ctx, job, view, text)
		return err != nil
	})
	return view.Model, err
}

func (b *Builder) admit(ctx context.Context, job Job, view *window.View, text string) error {
	load, err := b.fixedLoad(ctx, job, view)
	if err != nil {
		return err
	}
	if view.SelectionBudget(load.Fixed()) > 0 {
		return nil
	}
	tokens := view.Count(text)
	if tokens < maxCountedWindows*view.Model.Window {
		tokens, err = b.Client(job).CountText(ctx, view.Model.Name, view.Model.Template.Defuse(text))
		if err != nil {
			return err
		}
	}
	tokens += view.Model.Template.PerMessage
	if tokens > view.LargestRequest(load.Fixed()) {
		return view.TooLarge(tokens, load.Fixed())
	}
	return nil
}
