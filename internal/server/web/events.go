package web

import (
	"precis/internal/agent"
	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/live/frame"
	"precis/views"
)

// subscribe subscribes the socket to its conversation's events, and returns the state that they start from.
func (s *socket) subscribe() live.Snapshot {
	var now live.Snapshot
	now, s.events, s.unsubscribe = s.c.Listen()
	s.state = now.State
	s.seq = min(s.seq, len(now.Log))
	return now
}

// closeConversation unsubscribes from the open conversation, if there is one, and releases it.
func (s *socket) closeConversation() {
	if s.c == nil {
		return
	}
	s.unsubscribe()
	s.c.Release()
	s.c = nil
	s.events = nil
	s.reply = streamingReply{}
	s.place = agent.Place{}
}

// forward sends an event to the client. A closed channel means that the socket was dropped for being slow: it then
// subscribes again and catches up from the log.
func (s *socket) forward(event *live.Event, ok bool) {
	if ok {
		s.sendEvent(event)
		return
	}
	now := s.subscribe()
	s.catchUp(now)
	switch {
	case now.Deleted:
		s.sendDeleted()
	case now.State == live.Idle:
		s.send(s.status())
	}
}

// forwardPending sends the events that are already queued.
func (s *socket) forwardPending() {
	for left := len(s.events); left > 0 && len(s.events) > 0; left-- {
		event, ok := <-s.events
		s.forward(event, ok)
	}
}

// catchUp sends what the client has missed: the entries, then whatever is under way.
func (s *socket) catchUp(now live.Snapshot) {
	if missed := now.Log[s.seq:]; len(missed) > 0 {
		thread := s.thread(s.c, now.Log, len(now.Log))
		for i := range missed {
			s.sendEntry(thread, &missed[i])
		}
	}
	s.reply = streamingReply{}
	if now.State != live.Idle {
		s.send(s.status())
		s.sendDelta(&live.Delta{Text: now.Text, Reasoning: now.Reasoning, Progress: now.Progress})
	}
	if now.Approval != nil {
		s.sendApproval(now.Approval)
	}
	s.sendGauge()
}

func (s *socket) sendEvent(e *live.Event) {
	if e.EndsReply() {
		s.reply = streamingReply{}
	}
	switch {
	case e.Entry != nil:
		s.sendNewEntry(e.Entry)
	case e.Delta != nil:
		s.sendDelta(e.Delta)
	case e.State != "":
		s.state = e.State
		s.send(s.status())
	case e.Gauge != nil && s.place.IsEnd() && !s.c.Outdates(e.Gauge):
		s.send(e.Gauge)
	case e.Gauge != nil:
		s.sendGauge()
	case e.Approval != nil:
		s.sendApproval(e.Approval)
	case e.Title != "":
		s.send(frame.Title{Text: e.Title})
	case e.Deleted:
		s.sendDeleted()
	case e.Unquoted:
		s.send(frame.Unquoted{})
		s.sendGauge()
	case e.Error != nil:
		s.sendError(e.Error, "")
	default:
		s.send(frame.Notice{Text: e.Notice})
	}
}

func (s *socket) sendNewEntry(e *chat.Entry) {
	s.sendEntry(s.thread(s.c, s.c.Log()[:e.Seq], e.Seq), e)
	// While idle, no worker publishes the gauge after an entry such as a pin. Of several entries, only the last needs one.
	lastChange := s.state == live.Idle && e.Message == nil && len(s.events) == 0
	duringTurn := s.state != live.Idle && e.ChangesSettings()
	if lastChange || duringTurn {
		s.sendGauge()
	}
}

func (s *socket) sendEntry(thread *views.Thread, e *chat.Entry) {
	s.seq = e.Seq
	f := frame.NewEntry(e, views.String(views.EntryUpdate(thread, e)))
	f.Coverage, f.InPart = thread.Coverage(e)
	for _, p := range e.Remembered() {
		if f.Titles == nil {
			f.Titles = map[string]string{}
		}
		f.Titles[p.Source.Conversation] = thread.TitleOf(p.Source.Conversation)
	}
	s.send(f)
}

// sendDeleted also releases the conversation, so that a tab which stays open does not keep its log in memory.
func (s *socket) sendDeleted() {
	s.deleted = s.c.ID
	s.closeConversation()
	s.send(frame.Deleted{})
	if s.state != live.Idle {
		s.state = live.Idle
		s.send(s.status())
	}
}

func (s *socket) status() frame.Status {
	state := string(s.state)
	status := frame.Status{State: state, Label: views.Activity(state)}
	if s.c != nil && s.state == live.Idle {
		status.Unfinished = views.Retriable(s.c.Path())
	}
	return status
}

func (s *socket) sendApproval(a *live.Approval) {
	f := frame.Approval{ID: a.ID}
	if a.ID != "" {
		html := views.String(views.Approval(s.c.ID, a.ID, a.Call, a.Rewrite))
		f.Question = &frame.Question{Name: a.Call.Name, Arguments: a.Call.Arguments, HTML: html, Rewrite: a.Rewrite}
	}
	s.send(f)
}

// health returns that of the open conversation's engine.
func (s *socket) health() health { return s.currentHealth(s.ctx, chat.SetupOf(s.c.Path())) }

// sendEngine tells the client if the engine has gone away or come back, and returns its health.
func (s *socket) sendEngine() health {
	now := s.health()
	if now.engineError != s.lastHealth.engineError {
		s.send(frame.Engine{Ready: now.engineError == "", Text: now.engineError})
		s.lastHealth = health{engineError: now.engineError} // no gauge has been sent for the rest
	}
	return now
}

// sendGauge sends the gauge as it is now, or says why the engine cannot give one.
func (s *socket) sendGauge() {
	now := s.sendEngine()
	s.lastHealth = now
	if now.engineError != "" {
		return
	}
	gauge, err := s.Agent.GaugeAt(s.ctx, s.c, s.place)
	switch {
	case err == nil:
		s.send(gauge)
	case chat.Explain(err).Code == chat.CodeNotReady:
		s.lastHealth.engine = "" // so that the next health check tries again
	default:
		s.sendError(err, "")
	}
}
