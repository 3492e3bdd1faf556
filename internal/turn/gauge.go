package turn

import (
	"context"
	"fmt"
	"hash/maphash"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/window"
)

// Gauge returns the gauge of a conversation that waits for the user.
func (b *Builder) Gauge(ctx context.Context, job Job) (*Gauge, error) {
	view, err := b.View(ctx, job)
	if err != nil {
		return nil, err
	}
	model := view.Model
	key := maphash.Bytes(seed, fmt.Append(job.Request(view).Body(), model.ID, model.Window, model.PerMedia))
	c, known := b.counts.get(key)
	if !known || model.Estimated { // an estimate is recalibrated by each reply
		c, err = b.count(ctx, job, view)
		if err != nil {
			return nil, err
		}
		b.counts.put(key, c)
	}
	b.embedSoon(job, view, c.load)
	b.embedProjectSoon(view, "") // while the user reads or types
	return b.gauge(ctx, job, ladder.Prompt{View: view, Load: c.load}, c.seam), nil
}

// counted is the engine's count of a view that waits for the user.
type counted struct {
	load window.Load
	seam *window.Seam
}

func (b *Builder) count(ctx context.Context, job Job, view *window.View) (c counted, err error) {
	prompt, err := b.measure(ctx, job, view)
	c.load = prompt.Load
	if err == nil && !c.load.Estimated && !view.Model.Estimated {
		c.seam, err = b.seam(ctx, job, view)
	}
	return c, err
}

func (b *Builder) gauge(ctx context.Context, job Job, p ladder.Prompt, seam *window.Seam) *Gauge {
	embedding := b.Embedder.State()
	searches := p.View.Searches()
	basis := window.Basis{
		Seq:    chat.LastSeq(p.View.Path),
		Rules:  p.View.Rules,
		Load:   p.Load,
		Seam:   seam,
		Embeds: searches && embedding.Ready,
	}
	basis.Rules.Setup, basis.Rules.HiddenSetup = chat.Setup{}, p.View.SetupTokens()
	if searches {
		basis.WordsAlone = embedding.Note
	}
	basis.RejectedAt, _ = b.rejectedAt.get(job.ID)
	return &Gauge{
		Gauge:         p.View.Gauge(p.Load),
		Basis:         basis,
		Counter:       b.Counters.For(ctx, b.Client(job), p.View.Model),
		AwaitsConsent: b.awaitsConsent(job, p.View.Model),
	}
}

// notifyGauge sends the watchers the gauge of a running turn.
func (b *Builder) notifyGauge(ctx context.Context, job Job, p ladder.Prompt) {
	job.Log.Notify(Update{Gauge: b.gauge(ctx, job, p, nil)})
}

// seam returns the text that the template puts around the next user message, so that the browser can count a draft
// exactly. It renders the view with a placeholder message, and returns nil unless that appears exactly once.
func (b *Builder) seam(ctx context.Context, job Job, view *window.View) (*window.Seam, error) {
	const (
		placeholder = "qzxDRAFTxzq"
		margin      = 96 // bytes on either side: more than any token that could span the boundary
	)
	prompt, err := b.Client(job).Render(ctx, job.Request(withRequest(view, placeholder+" ")))
	if err != nil || strings.Count(prompt, placeholder) != 1 {
		return nil, err
	}
	before, after, _ := strings.Cut(prompt, placeholder)
	after, spaced := strings.CutPrefix(after, " ")
	seam := &window.Seam{
		Before: strings.Clone(chat.Tail(before, margin)), // or the cache would hold the whole prompt
		After:  strings.Clone(chat.Head(after, margin)),
		Trim:   !spaced,
	}
	whole, err := b.Client(job).CountPrompt(ctx, view.Model.Name, before+placeholder+after)
	if err != nil {
		return nil, err
	}
	near, err := b.Client(job).CountText(ctx, view.Model.Name, seam.Before+placeholder+seam.After)
	seam.Rest = whole - near + job.Request(view).Media()*view.Model.PerMedia
	return seam, err
}
