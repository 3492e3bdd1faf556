// Package proxy is the way in for programs that speak OpenAI's or Anthropic's API. They resend their whole history
// and know nothing of Précis; the proxy finds that history in the log, and sends the engine its view.
package proxy

import (
	"context"
	"log/slog"
	"net/http"
	"sync"
	"sync/atomic"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/prompt"
	"precis/internal/settings"
	"precis/internal/store"
	"precis/internal/window"
)

// MaxRequests is how many requests may be under way at once. Each holds its history in memory while it waits.
const MaxRequests = 1024

var errCrowded = chat.Errorf(chat.CodeBusy, "%s requests are under way, which is the limit. Try again when some have been answered.", chat.Number(MaxRequests))

// Proxy serves /v1. It is safe for concurrent use.
type Proxy struct {
	hub      *live.Hub
	store    *store.Store
	room     *prompt.Builder
	defaults *settings.Defaults
	logger   *slog.Logger

	requests atomic.Int32 // under way
	digests  digests
	matching sync.Mutex // so that two clients with one new history store it once

	ctx     context.Context // of the work between requests
	cancel  context.CancelFunc
	working sync.WaitGroup
	between sync.Map // by the store.Place of a reply: a channel that closes when the work after it is over
}

// New returns a proxy, which must be closed.
func New(
	hub *live.Hub, database *store.Store, room *prompt.Builder, defaults *settings.Defaults, logger *slog.Logger,
) *Proxy {
	p := &Proxy{hub: hub, store: database, room: room, defaults: defaults, logger: logger}
	p.ctx, p.cancel = context.WithCancel(context.Background())
	return p
}

// Close ends the work between requests, and waits for it.
func (p *Proxy) Close() {
	p.cancel()
	p.working.Wait()
}

// Routes adds the proxy's routes to mux.
func (p *Proxy) Routes(mux *http.ServeMux) {
	mux.HandleFunc("POST /v1/chat/completions", func(w http.ResponseWriter, r *http.Request) { p.serve(r, &openAI{response: response{w: w}}) })
	mux.HandleFunc("POST /v1/messages", func(w http.ResponseWriter, r *http.Request) { p.serve(r, &messagesAPI{response: response{w: w}}) })
	mux.HandleFunc("POST /v1/messages/count_tokens", p.countTokens)
	mux.HandleFunc("GET /v1/models", p.models)
	mux.HandleFunc("/v1/{rest...}", func(w http.ResponseWriter, _ *http.Request) {
		(&openAI{response: response{w: w}}).fail(chat.Errorf(chat.CodeNotFound,
			"The proxy serves POST /v1/chat/completions, POST /v1/messages and GET /v1/models. Ask the engine itself for anything else."))
	})
}

func (p *Proxy) models(w http.ResponseWriter, r *http.Request) {
	client := &openAI{response: response{w: w}}
	if list, err := p.room.Engines.Models(r.Context()); err != nil {
		client.fail(err)
	} else {
		client.whole(http.StatusOK, list)
	}
}

// dialect is one API's way of putting a request, and of answering it.
type dialect interface {
	header() http.Header
	// read turns a body's members into a request.
	read(*request) error
	// relay passes one of the engine's events on.
	relay(event []byte) error
	// again says that the reply so far only looked something up, and that another follows.
	again()
	// finish ends the answer, given the reply as the client is to have it.
	finish(reply chat.Message)
	fail(error)
	// drain returns when the client has all of the answer, or has gone.
	drain()
}

func (p *Proxy) serve(r *http.Request, client dialect) {
	defer client.drain()
	defer p.requests.Add(-1)
	if p.requests.Add(1) > MaxRequests {
		client.header().Set("Retry-After", "5")
		client.fail(errCrowded)
		return
	}
	request, err := readRequest(r, client)
	if err == nil {
		err = p.answer(r.Context(), request, client)
	}
	if err != nil && r.Context().Err() == nil {
		p.logger.Warn("a proxied request failed", "error", err)
		client.fail(err)
	}
}

func (p *Proxy) answer(ctx context.Context, r *request, client dialect) error {
	history, err := p.history(r)
	if err != nil {
		return err
	}
	branch, before, err := p.follow(ctx, history)
	if err != nil {
		return err
	}
	defer branch.Release()
	policy, _ := p.defaults.Policy()
	job := prompt.Job{ID: branch.ID, Log: branch, Policy: policy, Setup: r.setup, Model: r.model, Options: r.options, Changes: r.settings, Relay: client.relay, Recall: r.recall}
	var sent prompt.Prompt
	job.Sending = func(built prompt.Prompt) {
		sent = built
		describe(client.header(), job, built, before)
	}
	reply, seen, err := p.ask(ctx, job, client)
	if err == nil {
		err = branch.Append(ctx, history.answer(reply, seen))
	}
	if err != nil {
		branch.Publish(live.Event{State: live.Idle})
		return err
	}
	p.prepare(branch, job, sent, reply)
	client.finish(seen)
	return nil
}

// prepare makes room for the next request while the client runs a tool or its user reads.
func (p *Proxy) prepare(branch *live.Branch, job prompt.Job, sent prompt.Prompt, reply chat.Message) {
	if reply.Usage == nil || reply.Usage.Prompt+reply.Usage.Reply < sent.View.Threshold(sent.Load.Fixed()) {
		branch.Publish(live.Event{State: live.Idle})
		sent.View = window.Replay(branch.Path(), sent.View.Rules)
		p.room.Warm(job, sent)
		return
	}
	place, done := store.Place{Conversation: branch.ID, Seq: branch.Leaf}, make(chan struct{})
	p.between.Store(place, done)
	branch.Hold()
	p.working.Go(func() {
		if built, err := p.room.Make(p.ctx, job, window.TurnEnd); err == nil { // else the next request tries again
			p.room.Warm(job, built)
		}
		branch.Publish(live.Event{State: live.Idle})
		branch.Release()
		p.between.Delete(place)
		close(done)
	})
}
