// Package proxy is the way in for programs that speak OpenAI's or Anthropic's API. They resend their whole history
// and know nothing of Précis; the proxy finds that history in the log, and sends the engine its view.
//
// A request goes through these steps.
//
//  1. The adapter for its API parses it (request.go), and its messages are hashed (history.go).
//  2. Its branch is found (search.go), and package align diffs the two. What is new is stored (follow.go).
//  3. Package turn makes room and asks the engine, whose events the adapter relays (answer.go).
//  4. The reply is stored, and room is made in the background for the next request.
package proxy

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"runtime/debug"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
	"precis/internal/live"
	"precis/internal/server/proxy/align"
	"precis/internal/store"
	"precis/internal/turn"
	"precis/internal/turn/settings"
	"precis/internal/wire"
)

var errPanicked = chat.Errorf(chat.CodeInternal,
	"This request met a fault in Précis. Try again, and if it recurs, report it with the server's log.")

// Proxy serves /v1. It is safe for concurrent use.
type Proxy struct {
	hub      *live.Hub
	store    *store.Store
	builder  *turn.Builder
	defaults *settings.Defaults
	logger   *slog.Logger

	requests atomic.Int32 // under way
	digests  digestCache
	storing  keyedLock[string] // by a history's chainKey, so that two clients with one new history store it once

	ctx       context.Context // of the work between requests
	cancel    context.CancelFunc
	working   sync.WaitGroup
	preparing keyedLock[store.Place] // held during that work, by the message that it follows
	cancels   sync.Map               // the context.CancelFunc of that work, by the same key
}

// New returns a proxy, which must be closed.
func New(
	hub *live.Hub, database *store.Store, builder *turn.Builder, defaults *settings.Defaults, logger *slog.Logger,
) *Proxy {
	p := &Proxy{hub: hub, store: database, builder: builder, defaults: defaults, logger: logger, digests: newDigestCache()}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// Close ends the work between requests, and waits for it.
func (p *Proxy) Close() {
	p.cancel()
	p.working.Wait()
}

// recoverPanic runs work, and recovers from a panic in it with an error.
func (p *Proxy) recoverPanic(work func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			p.logger.Error("a proxied request met a fault", "panic", value, "stack", string(debug.Stack()))
			err = errPanicked
		}
	}()
	return work()
}

// countTokens answers with about the size of the history as it was sent. It stores nothing.
func (p *Proxy) countTokens(x exchange) error {
	h, err := p.readHistory(x)
	if err != nil {
		return err
	}
	whole := align.Align(h.sent, align.Branch{})
	log := &turn.ReplayLog{Entries: chat.Extend(nil, h.graft(whole, whole.Outcome()).Fresh...)}
	job := turn.Job{Log: log, Policy: window.Default(), Setup: h.setup}
	job.Engine, job.Model = h.choice.Engine, h.choice.Model
	if err := p.builder.OfferTools(x.in.Context(), job); err != nil {
		return err
	}
	gauge, err := p.builder.Gauge(x.in.Context(), job)
	if err != nil {
		return err
	}
	job.ClientAPI, job.OriginalRequest = h.api, h.asSent
	counted, err := p.builder.CountAtService(x.in.Context(), job)
	if err != nil {
		return err
	}
	if p.builder.Client(job).ClientKeys {
		x.out.header().Set("Precis-Client-Keys", "true")
	}
	x.out.header().Set("Precis-Model", gauge.Basis.Rules.Model.Name)
	x.out.header().Set("Precis-Window", strconv.Itoa(gauge.Window))
	x.out.whole(http.StatusOK, wire.Encode(wire.Object{"input_tokens": cmp.Or(counted, gauge.Used)}))
	return nil
}

func (p *Proxy) readHistory(x exchange) (*history, error) {
	r, err := readRequest(x.in, x.client)
	if err != nil {
		return nil, err
	}
	if r.choice, err = p.builder.Engines.Find(x.in.Context(), r.model); err != nil {
		return nil, err
	}
	h, err := p.history(r)
	if err != nil || h.unknown == nil {
		return h, err
	}
	model, err := p.builder.Model(x.in.Context(), turn.Job{Engine: h.choice.Engine, Model: h.choice.Model})
	if err == nil && !slices.Contains(model.API.Speaks, h.api) {
		err = h.unknown
	}
	return h, err
}

// job returns the turn.Job for a history that is stored on branch.
func (p *Proxy) job(h *history, branch *live.Branch) turn.Job {
	policy, _ := p.defaults.Policy()
	return turn.Job{
		ID:            branch.ID,
		Log:           requestLog{Branch: branch, history: h},
		Policy:        policy,
		Setup:         h.setup,
		Engine:        h.choice.Engine,
		Model:         h.choice.Model,
		Options:       h.options,
		Project:       h.session.project,
		Changes:       h.settings,
		ServerTools:   h.served,
		EphemeralText: h.ephemeral,
		Cleared:       h.cleared,

		NoSummary: whyNoSummary(branch),

		InsistsOnMedia:  h.forcesMedia,
		ClientAPI:       h.api,
		OriginalRequest: h.asSent,
		CacheLife:       h.caching,
	}
}

// prepareNext makes room for the next request and warms the engine's cache, while the client runs a tool or its user
// reads.
func (p *Proxy) prepareNext(branch *live.Branch, job turn.Job, sent turn.Prompt, reply chat.Message) {
	job.EphemeralText = ""       // the next request brings its own
	paid := sent.View.Model.Paid // a summary would be billed whether or not another request comes
	usage := reply.Usage
	if usage == nil {
		usage = estimatedUsage(reply, sent)
	}
	if paid || usage.Prompt+usage.Reply < sent.View.Threshold(sent.Load.Fixed()) {
		branch.Publish(live.Event{State: live.Idle})
		sent.View = window.Replay(branch.Path(), sent.View.Rules)
		p.builder.Warm(job, sent)
		return
	}
	p.inBackground(branch, func(ctx context.Context) error {
		built, err := p.builder.Compact(ctx, job, planner.TurnEnd)
		if err == nil {
			p.builder.Warm(job, built)
		}
		return err
	})
}

// inBackground starts work that the next request on branch waits for.
func (p *Proxy) inBackground(branch *live.Branch, work func(context.Context) error) {
	place := newestPlace(branch)
	unlock, err := p.preparing.lock(p.ctx, place)
	if err != nil {
		return // the proxy is closing
	}
	ctx, cancel := context.WithCancel(p.ctx)
	p.cancels.Store(place, cancel)
	branch.Hold()
	p.working.Go(func() {
		defer unlock()
		defer branch.Release()
		defer p.cancels.Delete(place)
		defer cancel()
		_ = p.recoverPanic(func() error { return work(ctx) }) // the next request tries again
		branch.Publish(live.Event{State: live.Idle})
	})
}

// newestPlace returns where a branch's newest message is.
func newestPlace(branch *live.Branch) store.Place {
	place := store.Place{Conversation: branch.ID}
	if last := chat.LastMessage(branch.Path()); last != nil {
		place.Seq = last.Seq
	}
	return place
}

// cancelBackground cancels the work between a conversation's requests, which would go on sending the engine words that
// were taken back.
func (p *Proxy) cancelBackground(id string) {
	for place, cancel := range p.cancels.Range {
		if place.(store.Place).Conversation == id {
			cancel.(context.CancelFunc)()
		}
	}
	p.builder.Abandon(id)
}
