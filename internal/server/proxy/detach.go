package proxy

import (
	"context"

	"precis/internal/turn"
)

// Stop cancels the work that outlasts a client, so that the requests under way can end.
func (p *Proxy) Stop() { p.cancel() }

// detachingLog is a request's log that also controls the context of its work. Normally that context is cancelled as
// soon as the client hangs up. While a summary is being written it is not: the client will most likely retry, so the
// summary is finished and stored, and the retry waits for it.
type detachingLog struct {
	requestLog
	proxy  *Proxy
	client context.Context
	cancel context.CancelFunc // of the work

	detach func() bool // stops a hang-up from cancelling the work
	unlock func()      // lets a retry go on; set while a summary is being written
}

// detachDuringSummary returns the context for a request's work, and the log that the work must use. The caller must
// close the log.
func (p *Proxy) detachDuringSummary(client context.Context, log requestLog) (context.Context, *detachingLog) {
	ctx, cancel := context.WithCancel(p.ctx)
	l := &detachingLog{requestLog: log, proxy: p, client: client, cancel: cancel}
	l.attach()
	return ctx, l
}

// Notify implements turn.Log. The update says when a summary starts and ends.
func (l *detachingLog) Notify(update turn.Update) {
	switch {
	case update.Stage == turn.Compacting && l.unlock == nil:
		unlock, err := l.proxy.preparing.lock(l.client, newestPlace(l.Branch))
		if err == nil { // else the client has gone already
			l.detach()
			l.unlock = unlock
		}
	case update.Stage == turn.Thinking:
		l.endSummary()
	}
	l.Branch.Notify(update)
}

func (l *detachingLog) endSummary() {
	if l.unlock == nil {
		return
	}
	l.unlock()
	l.unlock = nil
	l.attach()
}

// attach makes a hang-up cancel the work.
func (l *detachingLog) attach() {
	l.detach = context.AfterFunc(l.client, l.cancel)
	if l.client.Err() != nil {
		l.cancel() // at once, so that the engine is not asked
	}
}

func (l *detachingLog) close() {
	l.endSummary()
	l.detach()
	l.cancel()
}
