package web

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"strings"

	"precis/internal/agent"
	"precis/internal/chat"
	"precis/internal/frame"
	"precis/internal/ledger"
	"precis/internal/live"
	"precis/internal/store"
	"precis/internal/transcript"
	"precis/internal/words"
)

var errNotOpen = chat.Errorf(chat.CodeBadRequest, `Open a conversation first: send {"type": "open"}.`)

// query answers a frame that asks for something, and reports whether f is one. The conversation may be nil.
func (s *Server) query(ctx context.Context, c *live.Conversation, f *frame.Request) (result any, asked bool, err error) {
	offset := int(max(f.Page, 1)-1) * historyPage
	switch f.Type {
	case "list":
		found, err := s.Hub.Store.List(ctx, store.Filter{Archived: f.Archived, Tag: f.Tag}, offset, historyPage)
		return append([]chat.Conversation{}, found...), true, err
	case "search":
		found, err := s.Hub.Store.Search(ctx, f.Text, offset, historyPage)
		for i := range found {
			found[i].Text = strings.Join(words.Passage(found[i].Text, f.Text), "")
		}
		return append([]chat.Hit{}, found...), true, err
	case "tags":
		result, err = s.Hub.Store.Tags(ctx, f.Archived)
	case "presets", "save_preset", "remove_preset":
		result, err = s.presets(ctx, f)
	case "models":
		result, err = s.Agent.Builder.Engines.For("").Names(ctx)
	case "import":
		result, err = s.importFrom(ctx, transcript.NewReport(), "the file", bytes.NewReader(f.Data))
	case "loss":
		if err = errNotOpen; c != nil {
			result, err = s.loss(ctx, c, f.Seq)
		}
	case "export":
		var text strings.Builder
		if err = errNotOpen; c != nil {
			err = export(ctx, c, f.Format, func(chat.Conversation, string) io.Writer { return &text })
		}
		result = text.String()
	default:
		return nil, false, nil
	}
	return result, true, err
}

// presets makes the change that f asks for, if any, and returns them all.
func (s *Server) presets(ctx context.Context, f *frame.Request) (_ map[string]json.RawMessage, err error) {
	switch f.Type {
	case "save_preset":
		err = agent.SavePreset(ctx, s.Hub.Store, f.Text, f.Setup)
	case "remove_preset":
		err = agent.RemovePreset(ctx, s.Hub.Store, f.Text)
	}
	if err != nil {
		return nil, err
	}
	return agent.Presets(ctx, s.Hub.Store)
}

// loss returns which facts of the messages that a compaction took are in view now.
func (s *Server) loss(ctx context.Context, c *live.Conversation, seq int) (ledger.Loss, error) {
	view, err := s.Agent.Builder.View(ctx, s.Agent.Job(c))
	if err != nil {
		return ledger.Loss{}, err
	}
	e := chat.Find(view.Path, seq)
	if e == nil || e.Compaction == nil {
		return ledger.Loss{}, chat.Errorf(chat.CodeNotFound, "This branch has no such compaction.")
	}
	return ledger.LossOf(ledger.Taken(view.Path, e), view.Text()), nil
}
