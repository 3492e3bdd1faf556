package web

import (
	"encoding/json"
	"errors"

	"precis/internal/agent"
	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/live/frame"
)

// maxEchoedKey bounds, in bytes, the key that an error repeats. It may be refused for its very length.
const maxEchoedKey = 1024

// handle does what a request asks, or tells the client why not.
func (s *socket) handle(next arrival) {
	r := next.request
	err := next.refusal
	if err == nil {
		err = s.answer(r)
	}
	if err == nil {
		return
	}
	// What a refusal is about comes before it. But a deleted frame that came first would be taken for success.
	if !errors.Is(err, agent.ErrUnfinished) {
		s.takePending()
	}
	if errors.Is(err, agent.ErrRepeated) {
		s.send(frame.Stored{Key: r.Key})
	} else {
		s.sendError(err, r.Key)
	}
	awaited := r.Key != "" || isMessage(r)
	if awaited && s.state == live.Idle {
		s.send(s.status()) // the work of this request is over too
	}
}

func (s *socket) answer(r *frame.Request) error {
	if ask := queries[r.Type]; ask != nil {
		return s.sendResult(r, ask)
	}
	switch {
	case r.Type == frame.Open:
		return s.open(r)
	case s.deletesAnother(r):
		return s.deleteAnother(r)
	case r.Type == frame.Delete && s.deleted != "" && !r.Dry:
		return s.acknowledge(r, s.deleteAgain())
	case s.c == nil:
		return s.notOpen()
	case r.Dry:
		return s.sendCost(r)
	case r.Type == frame.Place:
		return s.acknowledge(r, s.setPlace(r))
	}
	return s.acknowledge(r, s.act(s.ctx, s.c, r))
}

// acknowledge tells the client that a request with a key has not failed. A message has its entry for that.
func (s *socket) acknowledge(r *frame.Request, err error) error {
	if err == nil && r.Key != "" && !isMessage(r) {
		s.takePending()
		s.send(frame.Done{Key: chat.Head(r.Key, maxEchoedKey)})
	}
	return err
}

// setPlace has every gauge from now on count a message that would go where r says.
func (s *socket) setPlace(r *frame.Request) error {
	place := agent.Place{Branch: r.Branch, Edits: r.Seq, Drop: r.Drop}
	if err := place.Check(s.c.Log()); err != nil {
		return err
	}
	s.place = place
	s.takePending()
	if s.c != nil { // else one of those events deleted it
		s.sendGauge()
	}
	return nil
}

// notOpen returns why the socket has no conversation.
func (s *socket) notOpen() error {
	if s.deleted != "" {
		return chat.Errorf(chat.CodeNotFound,
			"There is no conversation here now: it has been deleted. Pick one from the history, or start a new one.")
	}
	return chat.Errorf(chat.CodeBadRequest, `Open a conversation first: send {"type": "open"}.`)
}

func (s *socket) open(r *frame.Request) error {
	c, err := s.Hub.Open(s.ctx, r.Conversation)
	if err != nil {
		return err
	}
	s.leave()
	s.c = c
	s.deleted = ""
	s.seq = max(r.After, 0)
	s.lastBeat = beat{}
	now := s.listen()
	s.send(frame.Opened{Conversation: c.ID, Status: s.status()})
	s.catchUp(now)
	s.Agent.Resume(c)
	return nil
}

// deletesAnother reports whether r deletes a conversation that is not the open one. That is the way for one that is
// too damaged to open.
func (s *socket) deletesAnother(r *frame.Request) bool {
	if r.Type != frame.Delete || r.Conversation == "" || r.Dry {
		return false
	}
	return s.c == nil || s.c.ID != r.Conversation
}

// deleteAnother answers with a result, since a deleted frame speaks of the open conversation.
func (s *socket) deleteAnother(r *frame.Request) error {
	if err := s.Agent.Delete(s.ctx, r.Conversation); err != nil {
		return err
	}
	s.send(frame.Result{Of: string(r.Type), Key: r.Key})
	return nil
}

// deleteAgain goes on with an unfinished delete of the conversation that was open.
func (s *socket) deleteAgain() error {
	err := s.Agent.Delete(s.ctx, s.deleted)
	if err == nil {
		s.send(frame.Deleted{})
	}
	return err
}

func (s *socket) sendResult(r *frame.Request, ask query) error {
	result, err := ask(s, s.ctx, r)
	if err != nil {
		return err
	}
	data, err := json.Marshal(result)
	if err != nil {
		return err
	}
	s.send(frame.Result{Of: string(r.Type), Key: r.Key, Data: data})
	return nil
}

// sendCost answers a request that only asks what it would cost.
func (s *socket) sendCost(r *frame.Request) error {
	revision, ok := revisionOf(r)
	if !ok {
		return chat.Errorf(chat.CodeBadRequest, "Only pin, rule, restore, undo, summary and resummarise can be dry.")
	}
	cost, err := s.Agent.Cost(s.ctx, s.c, agent.Place{Branch: r.Branch}, revision)
	if err != nil {
		return err
	}
	s.send(frame.Cost{
		Before:  cost.Before,
		After:   cost.After,
		Reread:  cost.Reread,
		Seconds: cost.Seconds,
		Text:    cost.Text,
		Key:     chat.Head(r.Key, maxEchoedKey),
	})
	return nil
}

func (s *socket) sendError(err error, key string) {
	if s.ctx.Err() != nil {
		return // the error is only that the client has gone
	}
	known := s.explain(err)
	s.send(frame.Error{Code: known.Code, Text: known.Text, Key: chat.Head(key, maxEchoedKey)})
}
