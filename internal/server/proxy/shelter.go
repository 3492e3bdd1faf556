package proxy

import (
	"context"

	"precis/internal/turn"
)

// Stop ends the work that outlasts a client, so that the requests under way can end.
func (p *Proxy) Stop() { p.cancel() }

// sheltered is a request's log, through which it learns when a summary is being written. A client that hangs up then
// will most likely try again, so the summary is finished and stored, and the retry waits for it.
// At any other time a hang-up ends the work at once.
type sheltered struct {
	runLog
	proxy  *Proxy
	client context.Context
	cancel context.CancelFunc

	ignoreClient func() bool
	endSummary   func() // set while a summary is being written
}

// shelter returns the context for a request's work, and the log that the work must use, which must be closed.
func (p *Proxy) shelter(client context.Context, log runLog) (context.Context, *sheltered) {
	ctx, cancel := context.WithCancel(p.ctx)
	s := &sheltered{runLog: log, proxy: p, client: client, cancel: cancel}
	s.heedClient()
	return ctx, s
}

func (s *sheltered) Tell(news turn.News) {
	switch news.Stage {
	case turn.Compacting:
		s.enter()
	case turn.Thinking:
		s.leave()
	}
	s.Branch.Tell(news)
}

func (s *sheltered) enter() {
	if s.endSummary != nil {
		return
	}
	end, err := s.proxy.preparing.begin(s.client, newestPlace(s.Branch))
	if err != nil {
		return // the client has gone already
	}
	s.ignoreClient()
	s.endSummary = end
}

func (s *sheltered) leave() {
	if s.endSummary == nil {
		return
	}
	s.endSummary()
	s.endSummary = nil
	s.heedClient()
}

func (s *sheltered) heedClient() {
	s.ignoreClient = context.AfterFunc(s.client, s.cancel)
	if s.client.Err() != nil {
		s.cancel() // at once, so that the engine is not asked
	}
}

func (s *sheltered) close() {
	s.leave()
	s.ignoreClient()
	s.cancel()
}
