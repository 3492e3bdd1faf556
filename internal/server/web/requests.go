package web

import (
	"encoding/json"
	"errors"

	"precis/internal/agent"
	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/live/frame"
)

// maxEchoedKey limits the bytes of a request's key that an answer repeats. The key's length may be the very error.
const maxEchoedKey = 1024

// handle carries out a request, or sends the error that refuses it.
func (s *socket) handle(next incoming) {
	r := next.request
	err := next.refusal
	if err == nil {
		err = s.dispatch(r)
	}
	if err == nil {
		return
	}
	// Send pending events first, since they may explain the error. After an unfinished delete, though, the client would
	// take the deleted frame for success.
	if !errors.Is(err, agent.ErrUnfinished) {
		s.forwardPending()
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

func (s *socket) dispatch(r *frame.Request) error {
	if ask := queries[r.Type]; ask != nil {
		return s.sendResult(r, ask)
	}
	switch {
	case r.Type == frame.Open:
		return s.acknowledge(r, s.open(r))
	case s.deletesAnother(r):
		return s.deleteAnother(r)
	case r.Type == frame.Delete && s.deleted != "" && !r.Dry:
		return s.acknowledge(r, s.retryDelete())
	case filesForMemory(r) && (r.Conversation != "" || r.Source != nil) && !r.Dry:
		return s.acknowledge(r, s.fileForMemory(s.ctx, r.Conversation, r))
	case s.c == nil:
		return s.notOpen()
	case r.Dry:
		return s.sendCost(r)
	case r.Type == frame.Place:
		return s.acknowledge(r, s.setPlace(r))
	}
	return s.acknowledge(r, s.perform(s.ctx, s.c, r))
}

// acknowledge sends a done frame for a successful request that has a key. A message is acknowledged by its entry.
func (s *socket) acknowledge(r *frame.Request, err error) error {
	if err == nil && r.Key != "" && !isMessage(r) {
		s.forwardPending()
		s.send(frame.Done{Key: chat.Head(r.Key, maxEchoedKey)})
	}
	return err
}

// setPlace records where the client's next message would go. Later gauges count that branch.
func (s *socket) setPlace(r *frame.Request) error {
	place := agent.Place{Branch: r.Branch, Edits: r.Seq, Drop: r.Drop}
	if err := place.Check(s.c.Log()); err != nil {
		return err
	}
	s.place = place
	s.forwardPending()
	if s.c != nil { // else one of those events deleted it
		s.sendGauge()
	}
	return nil
}

// notOpen returns the error for a request that needs an open conversation.
func (s *socket) notOpen() error {
	if s.deleted != "" {
		return chat.Errorf(chat.CodeNotFound,
			"There is no conversation here now: it has been deleted. Pick one from the history, or start a new one.")
	}
	return chat.Errorf(chat.CodeBadRequest, `Open a conversation first: send {"type": "open"}.`)
}

func (s *socket) open(r *frame.Request) error {
	c, err := s.openIn(s.ctx, r.Conversation, r.Project)
	if err != nil {
		return err
	}
	s.closeConversation()
	s.c = c
	s.deleted = ""
	s.seq = max(r.After, 0)
	s.lastHealth = health{}
	now := s.subscribe()
	s.send(frame.Opened{Conversation: c.ID, Status: s.status()})
	s.catchUp(now)
	s.Agent.Resume(c)
	return nil
}

// deletesAnother reports whether r deletes a conversation other than the open one. This is how one that is too damaged
// to open can be deleted.
func (s *socket) deletesAnother(r *frame.Request) bool {
	if r.Type != frame.Delete || r.Conversation == "" || r.Dry {
		return false
	}
	return s.c == nil || s.c.ID != r.Conversation
}

// deleteAnother answers with a result frame, since a deleted frame always means the open conversation.
func (s *socket) deleteAnother(r *frame.Request) error {
	if err := s.Agent.Delete(s.ctx, r.Conversation); err != nil {
		return err
	}
	s.send(frame.Result{Of: string(r.Type), Key: r.Key})
	return nil
}

// retryDelete retries an unfinished delete of the conversation that was open.
func (s *socket) retryDelete() error {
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

// sendCost answers a dry run with what the request would cost.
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
	if known.Code == chat.CodeNotReady && s.c != nil { // so that the client knows whether the error is an outage
		s.expireHealth(chat.SetupOf(s.c.Path()))
		s.sendEngine()
	}
	s.send(frame.Error{Code: known.Code, Text: known.Text, Key: chat.Head(key, maxEchoedKey)})
}
