package prompt

import (
	"context"
	"fmt"
	"hash/maphash"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/settings"
	"precis/internal/window"
)

// countedWindows is how many windows' worth of view the engine is asked to count. Past it an estimate will do.
const countedWindows = 8

// Prompt is a view with the request that carries it and the engine's count of that request.
type Prompt struct {
	View    *window.View
	Request engine.Request
	Load    window.Load
}

func (p Prompt) fits() bool { return p.Load.Used <= p.View.Limit(p.Load.Fixed()) }

// optional reports whether the prompt could go on as it is.
func (p Prompt) optional(moment window.Moment) bool { return moment != window.Rescue && p.fits() }

// View returns the job's view under the model that the engine runs now.
func (b *Builder) View(ctx context.Context, job Job) (*window.View, error) {
	var model chat.Model
	var err error
	b.Engines.Try(job.ID, func() bool {
		model, err = b.engine(job).Model(ctx, job.Model)
		return err != nil
	})
	if err != nil {
		return nil, err
	}
	path := job.Log.Path()
	rules := window.Rules{Model: model, Setup: job.Setup, Count: b.Counters.For(ctx, b.engine(job), model).Count}
	layers := settings.Layers{Base: job.Policy, Conversation: path, Request: job.Changes}
	if rules.Policy, err = layers.Policy(); err != nil {
		return nil, err
	}
	load, err := b.fixedLoad(ctx, job, rules)
	if load.Fixed() > model.Window*crowdedPercent/100 {
		rules.Setup.Tools = terse(rules.Setup.Tools)
	} else if job.Recall && rules.Policy.Recall > 0 && load.Fixed() < model.Window/2 {
		rules.Setup.Tools = withRecall(rules.Setup.Tools)
	}
	return window.Replay(path, rules), err
}

// Request returns the request that carries view.
func (job Job) Request(view *window.View) engine.Request {
	return engine.Request{Model: view.Model.Name, Messages: view.Messages(), Tools: view.Tools(), Options: job.Options}
}

func (b *Builder) measure(ctx context.Context, job Job, view *window.View) (Prompt, error) {
	load, err := b.fixedLoad(ctx, job, view.Rules)
	p := Prompt{View: view, Request: job.Request(view), Load: load}
	if p.Load.Used = load.Fixed() + view.Size(); err != nil || p.Load.Used > countedWindows*view.Model.Window {
		p.Load.Estimated = true
		return p, err
	}
	last := len(p.Request.Messages) - 1
	if last < 0 {
		return p, nil
	}
	p.Load.Used, err = b.engine(job).Count(ctx, p.Request)
	if role := p.Request.Messages[last].Role; engine.Rejected(err) && (role == chat.Assistant || role == chat.System) {
		// Some templates render only a conversation that waits for a reply.
		p.Load.Used, err = b.engine(job).Count(ctx, job.Request(view.With(chat.Said(chat.Message{Role: chat.User}))))
	}
	p.Load.Used += p.Request.Media() * view.Model.PerMedia
	return p, err
}

var seed = maphash.MakeSeed()

// fixedLoad returns the engine's count of the system prompt and the tools.
func (b *Builder) fixedLoad(ctx context.Context, job Job, rules window.Rules) (window.Load, error) {
	view := window.Replay(chat.Extend(nil, chat.Said(chat.Message{Role: chat.User, Text: "a"})), rules)
	key := maphash.Comparable(seed, [3]string{view.Model.ID, view.Setup.System, string(view.Tools())})
	b.mu.Lock()
	load, known := b.fixed[key]
	b.mu.Unlock()
	if known {
		return load, nil
	}
	request := engine.Request{Model: view.Model.Name, Messages: view.Messages()}
	bare, err := b.engine(job).Count(ctx, request)
	whole := bare
	if request.Tools = view.Tools(); err == nil && request.Tools != nil {
		whole, err = b.engine(job).Count(ctx, request)
	}
	if err != nil {
		return load, err
	}
	load = window.Load{System: max(bare-view.Model.Template.PerMessage-1, 0), Tools: max(whole-bare, 0)}
	b.mu.Lock()
	defer b.mu.Unlock()
	remember(&b.fixed, key, load)
	return load, nil
}

// Admit returns an error with the numbers if a request with this text could never be answered,
// and else the model that would answer it.
func (b *Builder) Admit(ctx context.Context, job Job, text string) (chat.Model, error) {
	view, err := b.View(ctx, job)
	if err != nil {
		return chat.Model{}, err
	}
	b.Engines.Try(job.ID, func() bool {
		err = b.admit(ctx, job, view, text)
		return err != nil
	})
	return view.Model, err
}

func (b *Builder) admit(ctx context.Context, job Job, view *window.View, text string) error {
	load, err := b.fixedLoad(ctx, job, view.Rules)
	if err != nil {
		return err
	}
	tokens := view.Count(text)
	if tokens < countedWindows*view.Model.Window {
		if tokens, err = b.engine(job).CountText(ctx, view.Model.Name, view.Model.Template.Defuse(text)); err != nil {
			return err
		}
	}
	if tokens += view.Model.Template.PerMessage; tokens > view.Room(load.Fixed()) {
		return view.TooLarge(tokens, load.Fixed())
	}
	return nil
}

// Gauge returns the gauge of a conversation that waits for the user.
func (b *Builder) Gauge(ctx context.Context, job Job) (*Gauge, error) {
	view, err := b.View(ctx, job)
	if err != nil {
		return nil, err
	}
	key := maphash.Bytes(seed, fmt.Append(job.Request(view).Body(), view.Model.ID, view.Model.Window, view.Model.PerMedia))
	b.mu.Lock()
	c, known := b.counted[key]
	b.mu.Unlock()
	if !known || view.Model.Estimated {
		if c, err = b.count(ctx, job, view); err != nil {
			return nil, err
		}
		b.mu.Lock()
		remember(&b.counted, key, c)
		b.mu.Unlock()
	}
	return b.gauge(ctx, job, Prompt{View: view, Load: c.load}, c.seam), nil
}

// counted is what the engine said of a view that waits for the user.
type counted struct {
	load window.Load
	seam *window.Seam
}

func (b *Builder) count(ctx context.Context, job Job, view *window.View) (c counted, err error) {
	prompt, err := b.measure(ctx, job, view)
	if c.load = prompt.Load; err == nil && !c.load.Estimated && !view.Model.Estimated {
		c.seam, err = b.seam(ctx, job, view)
	}
	return c, err
}

func (b *Builder) gauge(ctx context.Context, job Job, p Prompt, seam *window.Seam) *Gauge {
	basis := window.Basis{Rules: p.View.Rules, Load: p.Load, Seam: seam, Embeds: b.Embeddings != nil}
	if path := p.View.Path; len(path) > 0 {
		basis.Seq = path[len(path)-1].Seq
	}
	return &Gauge{Gauge: p.View.Gauge(p.Load), Basis: basis, Counter: b.Counters.For(ctx, b.engine(job), p.View.Model)}
}

func (b *Builder) show(ctx context.Context, job Job, p Prompt, seam *window.Seam) {
	job.Log.Tell(News{Gauge: b.gauge(ctx, job, p, seam)})
}

// seam renders the view with a stand-in for the next request, and notes what surrounds it.
// It returns nil for a template that does not show a request exactly once.
func (b *Builder) seam(ctx context.Context, job Job, view *window.View) (*window.Seam, error) {
	const standIn, reach = "qzxDRAFTxzq", 96
	prompt, err := b.engine(job).Render(ctx, job.Request(view.With(chat.Said(chat.Message{Role: chat.User, Text: standIn + " "}))))
	if err != nil || strings.Count(prompt, standIn) != 1 {
		return nil, err
	}
	before, after, _ := strings.Cut(prompt, standIn)
	after, spaced := strings.CutPrefix(after, " ")
	seam := &window.Seam{Before: strings.Clone(chat.Tail(before, reach)), After: strings.Clone(chat.Head(after, reach)), Trim: !spaced}
	whole, err := b.engine(job).CountPrompt(ctx, view.Model.Name, before+standIn+after)
	if err != nil {
		return nil, err
	}
	near, err := b.engine(job).CountText(ctx, view.Model.Name, seam.Before+standIn+seam.After)
	seam.Rest = whole - near + job.Request(view).Media()*view.Model.PerMedia
	return seam, err
}
