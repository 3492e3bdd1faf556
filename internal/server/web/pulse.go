package web

import (
	"context"
	"errors"
	"net/url"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/turn/embedder"
)

// pulsePeriod is how often an open page learns whether the engine has gone, come back or changed.
const pulsePeriod = time.Second

// pulse shares one look at the engine among all who ask within a period.
type pulse struct {
	mu   sync.Mutex
	at   time.Time
	last beat

	silentSince time.Time // zero unless the last look got no answer
}

// beat is all that a gauge depends on besides its log.
type beat struct {
	engine   string
	trouble  string // why the engine cannot answer
	defaults int
	embedder embedder.State
}

var errSilent = chat.Errorf(chat.CodeNotReady,
	"The engine is starting or loading a model, try again: it does not answer.")

// beat returns how things stand, by a look at the engine that is at most half a period old.
func (s *Server) beat(ctx context.Context) beat {
	p := &s.pulse
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.at) > pulsePeriod/2 {
		identity, err := s.look(ctx)
		p.note(identity, err, time.Now())
	}
	_, p.last.defaults = s.Defaults.Policy()
	p.last.embedder = s.Agent.Embedder()
	return p.last
}

// look asks the engine. Others wait for the answer too, so it does not end with the request that happened to ask.
func (s *Server) look(ctx context.Context) (identity string, err error) {
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), 2*pulsePeriod, errSilent)
	defer cancel()
	return s.Engines.Pulse(ctx)
}

// startGrace is how long an engine that does not answer may still be starting. One that loads a model says so.
const startGrace = 5 * time.Second

const engineIsGone = "The engine has stopped answering. Start it again, or check --engine. " +
	"Nothing is lost, and this page goes on by itself when it is back."

// note takes the result of a look.
func (p *pulse) note(identity string, err error, now time.Time) {
	p.at = now
	p.last = beat{engine: identity}
	if err != nil {
		p.last.trouble = err.Error()
	}
	_, unreachable := errors.AsType[*url.Error](err)
	switch {
	case !unreachable && !errors.Is(err, errSilent):
		p.silentSince = time.Time{}
	case p.silentSince.IsZero():
		p.silentSince = now
	case now.Sub(p.silentSince) > startGrace:
		p.last.trouble = engineIsGone
	}
}
