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

func (s *Server) beat(ctx context.Context) beat {
	p := &s.pulse
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.at) > pulsePeriod/2 {
		silent := chat.Errorf(chat.CodeNotReady, "The engine is starting or loading a model, try again: it does not answer.")
		ctx, cancel := context.WithTimeoutCause(context.WithoutCancel(ctx), 2*pulsePeriod, silent)
		defer cancel()
		engine, err := s.Agent.Builder.Engines.Pulse(ctx)
		if p.last, p.at = (beat{engine: engine}), time.Now(); err != nil {
			p.last.trouble = err.Error()
		}
	}
	_, p.last.defaults = s.Agent.Defaults.Policy()
	return p.last
}
