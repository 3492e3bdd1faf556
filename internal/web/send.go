package web

import (
	"encoding/json"
	"fmt"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/frame"
	"precis/internal/live"
	"precis/views"
)

// minPause is the least time between two renderings of a reply that is arriving.
const minPause = 50 * time.Millisecond

type object = map[string]any

// catchUp sends what the client has missed: the entries, then whatever is under way.
func (s *socket) catchUp(now live.Snapshot) {
	if missed := now.Log[s.seq:]; len(missed) > 0 {
		thread := views.NewThread(s.c.ID, now.Log, len(now.Log), s.Agent.Job(s.c).Policy)
		for i := range missed {
			s.sendEntry(thread, &missed[i])
		}
	}
	s.forgetReply()
	if now.State != live.Idle {
		s.sendStatus()
		s.sendDelta(&engine.Delta{Text: now.Text, Reasoning: now.Reasoning})
	}
	if now.Approval != nil {
		s.sendApproval(now.Approval)
	}
	s.sendGauge()
}

func (s *socket) sendEvent(e *live.Event) {
	if e.EndsReply() {
		s.forgetReply()
	}
	switch {
	case e.Entry != nil:
		s.sendEntry(views.NewThread(s.c.ID, s.c.Log()[:e.Entry.Seq], e.Entry.Seq, s.Agent.Job(s.c).Policy), e.Entry)
		if s.state == live.Idle && e.Entry.Message == nil && len(s.events) == 0 {
			s.sendGauge()
		}
	case e.Delta != nil:
		s.sendDelta(e.Delta)
	case e.State != "":
		s.state = e.State
		s.sendStatus()
	case e.Gauge != nil:
		s.send(gaugeFrame(e.Gauge))
	case e.Approval != nil:
		s.sendApproval(e.Approval)
	case e.Title != "":
		s.send(frame.Title{Text: e.Title})
	case e.Deleted:
		s.send(frame.Deleted{})
	case e.Error != nil:
		s.sendError(e.Error, "")
	default:
		s.send(frame.Notice{Text: e.Notice})
	}
}

func (s *socket) sendEntry(thread *views.Thread, e *chat.Entry) {
	s.seq = e.Seq
	s.send(frame.NewEntry(e, views.String(views.News(thread, e))))
}

func (s *socket) sendDelta(d *engine.Delta) {
	if p := d.Progress; p != nil {
		s.send(frame.Progress{Place: p.Place, Read: p.Read, Total: p.Total, Label: progressLabel(p)})
	}
	if d.Reasoning != "" {
		s.reasoning.WriteString(d.Reasoning)
		s.send(frame.Reasoning{Text: d.Reasoning})
	}
	if d.Text != "" {
		s.text.WriteString(d.Text)
		s.send(frame.Delta{Text: d.Text})
	}
	if s.repaint == nil && d.Text+d.Reasoning != "" {
		s.repaint = time.After(s.pause)
	}
}

func progressLabel(p *engine.Progress) string {
	switch {
	case p.Place > 0:
		return fmt.Sprintf("waiting for the engine, place %d", p.Place)
	case p.Read < p.Total:
		return fmt.Sprintf("reading, %d%%", 100*p.Read/p.Total)
	}
	return ""
}

// sendPartial renders the reply so far. The pause grows with the cost, so that a long reply takes a tenth of a core at most.
func (s *socket) sendPartial() {
	started := time.Now()
	html := views.String(views.Partial(s.reasoning.String(), s.text.String()))
	s.repaint, s.pause = nil, max(minPause, 10*time.Since(started))
	s.send(frame.Partial{HTML: html})
}

func (s *socket) forgetReply() {
	s.text.Reset()
	s.reasoning.Reset()
	s.repaint, s.pause = nil, 0
}

func (s *socket) status() frame.Status {
	unfinished := s.state == live.Idle && views.Retriable(s.c.Path())
	return frame.Status{State: string(s.state), Label: views.Activity(string(s.state)), Unfinished: unfinished}
}

func (s *socket) sendStatus() { s.send(s.status()) }

func (s *socket) sendApproval(a *live.Approval) {
	f := frame.Approval{ID: a.ID}
	if a.ID != "" {
		html := views.String(views.Approval(s.c.ID, a.ID, a.Call))
		f.Question = &frame.Question{Name: a.Call.Name, Arguments: a.Call.Arguments, HTML: html}
	}
	s.send(f)
}

func gaugeFrame(g *live.Gauge) frame.Gauge {
	counter := frame.Counter{Vocabulary: g.Counter.Vocabulary, Estimate: g.Counter.Estimate}
	return frame.Gauge{Gauge: g.Gauge, Basis: g.Basis, Counter: counter}
}

// sendGauge sends the gauge as it is now, or says why the engine cannot give one.
func (s *socket) sendGauge() {
	now := s.beat(s.ctx)
	if now.trouble != s.lastBeat.trouble {
		s.send(frame.Engine{Ready: now.trouble == "", Text: now.trouble})
	}
	if s.lastBeat = now; now.trouble != "" {
		return
	}
	if gauge, err := s.gauge(s.ctx, s.c); err == nil {
		s.send(gaugeFrame(gauge))
	} else if known := chat.Explain(err); known.Code == chat.CodeNotReady {
		s.lastBeat.engine = "" // try again at the next beat
	} else {
		s.sendError(err, "")
	}
}

func (s *socket) sendError(err error, key string) {
	if s.ctx.Err() != nil {
		return
	}
	known := s.explain(err)
	s.send(frame.Error{Code: known.Code, Text: known.Text, Key: chat.Head(key, 1024)})
}

func (s *socket) sendResult(f *frame.Request, result any) error {
	data, err := json.Marshal(result)
	if err == nil {
		s.send(frame.Result{Of: string(f.Type), Key: f.Key, Data: data})
	}
	return err
}

// sendCost answers a frame that only asks what it would cost.
func (s *socket) sendCost(f *frame.Request) error {
	revision, ok := revisionOf(f)
	if !ok {
		return chat.Errorf(chat.CodeBadRequest, "Only pin, restore, undo, summary and resummarise can be dry.")
	}
	cost, err := s.Agent.Revise(s.ctx, s.c, revision, true)
	if err == nil {
		s.send(frame.Cost(cost))
	}
	return err
}
