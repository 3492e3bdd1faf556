package web

import (
	"context"
	"sync"
	"time"

	"precis/internal/chat"
)

// pulsePeriod is how often an open page learns whether the engine has gone, come back or changed.
const pulsePeriod = time.Second

// pulse shares one look at the engine among all who ask within a period.
type pulse struct {
	mu   sync.Mutex
	at   time.Time
	last beat
}

// beat is all that a gauge depends on besides its log.
type beat struct {
	engine   string
	trouble  string // why the engine cannot answer
	defaults int
}

var errSilent = chat.Errorf(chat.CodeNotReady,
	"The engine is starting or loading a model, try again: it does not answer.")

// beat returns how things stand, by a look at the engine that is at most half a period old.
func (s *Server) beat(ctx context.Context) beat {
	p := &s.pulse
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.at) > pulsePeriod/2 {
		p.last = s.look(ctx)
		p.at = time.Now()
	}
	_, p.last.defaults = s.Defaults.Policy()
	return p.last
}

// look asks the engine. Others wait for the answer too, so it does not end with the request that happened to ask.
func (s *Server) look(ctx context.Context) beat {
	ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), 2*pulsePeriod, errSilent)
	defer cancel()
	engine, err := s.Engines.Pulse(ctx)
	if err != nil {
		return beat{engine: engine, trouble: err.Error()}
	}
	return beat{engine: engine}
}
