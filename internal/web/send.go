package web

import (
	"fmt"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/live"
	"precis/internal/prompt"
	"precis/views"
)

// minPause is the least time between two renderings of a reply that is arriving.
const minPause = 50 * time.Millisecond

type object = map[string]any

// catchUp sends what the client has missed: the entries, then whatever is under way.
func (s *socket) catchUp(now live.Snapshot) {
	if missed := now.Log[s.seq:]; len(missed) > 0 {
		thread := views.NewThread(s.c.ID, now.Log, len(now.Log))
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
		s.sendEntry(views.NewThread(s.c.ID, s.c.Log()[:e.Entry.Seq], e.Entry.Seq), e.Entry)
		if s.state == live.Idle && e.Entry.Message == nil && len(s.events) == 0 {
			s.sendGauge()
		}
	case e.Delta != nil:
		s.sendDelta(e.Delta)
	case e.State != "":
		s.state = e.State
		s.sendStatus()
	case e.Gauge != nil:
		s.send(gaugeFrame{"gauge", e.Gauge})
	case e.Approval != nil:
		s.sendApproval(e.Approval)
	case e.Title != "":
		s.send(object{"type": "title", "text": e.Title})
	case e.Deleted:
		s.send(object{"type": "deleted"})
	case e.Error != nil:
		s.sendError(e.Error, "")
	default:
		s.send(object{"type": "notice", "text": e.Notice})
	}
}

// sendEntry sends an entry with the fields of what it holds at the top level.
func (s *socket) sendEntry(thread *views.Thread, e *chat.Entry) {
	s.seq = e.Seq
	f := struct {
		Type string `json:"type"`
		HTML string `json:"html"`
		chat.Entry
		*chat.Message
		*chat.Compaction
		Media  int           `json:"media,omitempty"`
		Usage  *chat.Usage   `json:"usage,omitempty"`
		Masked []chat.Masked `json:"masked,omitempty"`
		Before int           `json:"before,omitempty"`
		After  int           `json:"after,omitempty"`
	}{Type: "entry", HTML: views.String(views.News(thread, e)), Entry: *e, Message: e.Message, Compaction: e.Compaction}
	f.Entry.Message, f.Entry.Compaction, f.Mask = nil, nil, nil
	switch {
	case e.Message != nil:
		f.Usage, f.Media = e.Message.Usage, len(e.Message.Media)
	case e.Compaction != nil:
		f.Before, f.After, f.Usage = e.Compaction.Before, e.Compaction.After, e.Compaction.Usage
	case e.Mask != nil:
		f.Before, f.After, f.Masked = e.Mask.Before, e.Mask.After, e.Mask.Masked
	}
	s.send(f)
}

func (s *socket) sendDelta(d *engine.Delta) {
	if p := d.Progress; p != nil {
		s.send(object{"type": "progress", "place": p.Place, "read": p.Read, "total": p.Total, "label": progressLabel(p)})
	}
	if d.Reasoning != "" {
		s.reasoning.WriteString(d.Reasoning)
		s.send(object{"type": "reasoning", "text": d.Reasoning})
	}
	if d.Text != "" {
		s.text.WriteString(d.Text)
		s.send(object{"type": "delta", "text": d.Text})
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
	s.send(object{"type": "partial", "html": html})
}

func (s *socket) forgetReply() {
	s.text.Reset()
	s.reasoning.Reset()
	s.repaint, s.pause = nil, 0
}

func (s *socket) status() object {
	unfinished := s.state == live.Idle && views.Retriable(s.c.Path())
	return object{"type": "status", "state": s.state, "label": views.Activity(string(s.state)), "unfinished": unfinished}
}

func (s *socket) sendStatus() { s.send(s.status()) }

func (s *socket) sendApproval(a *live.Approval) {
	f := object{"type": "approval", "id": a.ID}
	if a.ID != "" {
		f["name"], f["arguments"], f["html"] = a.Call.Name, a.Call.Arguments, views.String(views.Approval(s.c.ID, a.ID, a.Call))
	}
	s.send(f)
}

type gaugeFrame struct {
	Type string `json:"type"`
	*live.Gauge
}

// sendGauge sends the gauge as it is now, or says why the engine cannot give one.
func (s *socket) sendGauge() {
	now := s.beat(s.ctx)
	if now.trouble != s.lastBeat.trouble {
		s.send(object{"type": "engine", "ready": now.trouble == "", "text": now.trouble})
	}
	if s.lastBeat = now; now.trouble != "" {
		return
	}
	if gauge, err := s.gauge(s.ctx, s.c); err == nil {
		s.send(gaugeFrame{"gauge", gauge})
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
	f := object{"type": "error", "code": known.Code, "text": known.Text}
	if key != "" {
		f["key"] = chat.Head(key, 1024)
	}
	s.send(f)
}

// sendCost answers a frame that only asks what it would cost.
func (s *socket) sendCost(f *frame) error {
	revision, ok := f.revision()
	if !ok {
		return chat.Errorf(chat.CodeBadRequest, "Only pin, restore, undo, summary and resummarise can be dry.")
	}
	cost, err := s.Agent.Revise(s.ctx, s.c, revision, true)
	if err == nil {
		s.send(struct {
			Type string `json:"type"`
			prompt.Cost
		}{"cost", cost})
	}
	return err
}
