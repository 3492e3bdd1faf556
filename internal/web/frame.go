package web

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"

	"precis/internal/agent"
	"precis/internal/attachment"
	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/prompt"
)

// frame is what a client sends. docs/api.md says which fields go with which type.
type frame struct {
	Type         string            `json:"type"`
	Conversation string            `json:"conversation"`
	After        int               `json:"after"`
	Key          string            `json:"key"`
	Text         string            `json:"text"`
	Audit        bool              `json:"audit"`
	Attachments  []attachment.File `json:"attachments"`
	ID           string            `json:"id"`
	Allow        bool              `json:"allow"`
	Settings     json.RawMessage   `json:"settings"`
	Defaults     bool              `json:"defaults"`
	Setup        json.RawMessage   `json:"setup"`
	Seq          int               `json:"seq"`
	Dry          bool              `json:"dry"`
	Page         int32             `json:"page"`
	Archived     bool              `json:"archived"`
	Tag          string            `json:"tag"`
	Format       string            `json:"format"`
	Data         []byte            `json:"data"`
}

var errTooLarge = chat.Errorf(chat.CodeTooLarge, "That is larger than the limit of %d MB. Send less at once.", MaxFrame>>20)

func parseFrame(data []byte) (*frame, error) {
	f := new(frame)
	if chat.MoreValues(string(data), MaxValues) {
		return f, chat.Errorf(chat.CodeBadRequest, "A frame is a JSON object of at most %s values. Send less at once.", chat.Number(MaxValues))
	}
	err := json.Unmarshal(data, f)
	switch wrong := new(json.UnmarshalTypeError); {
	case errors.As(err, &wrong) && wrong.Field != "":
		return f, chat.Errorf(chat.CodeBadRequest, "The frame's %q cannot be a JSON %s.", wrong.Field, wrong.Value)
	case errors.As(err, new(base64.CorruptInputError)):
		return f, chat.Errorf(chat.CodeBadRequest, `The frame's "data" must be base64.`)
	case err != nil || f.Type == "":
		return f, chat.Errorf(chat.CodeBadRequest, `A frame is a JSON object with a type, such as {"type": "open"}.`)
	}
	return f, nil
}

// revision returns the change to the view that f asks for, if it asks for one.
func (f *frame) revision() (prompt.Revision, bool) {
	kinds := []string{prompt.Pin, prompt.Restore, prompt.Undo, prompt.EditSummary, prompt.Resummarise}
	return prompt.Revision{Kind: f.Type, Seq: f.Seq, Text: f.Text}, slices.Contains(kinds, f.Type)
}

// act does what a frame, or a form, asks of an open conversation.
func (s *Server) act(ctx context.Context, c *live.Conversation, f *frame) error {
	if revision, ok := f.revision(); ok {
		_, err := s.Agent.Revise(ctx, c, revision, false)
		return err
	}
	switch f.Type {
	case "settings":
		return s.Agent.Configure(ctx, c, f.Settings, f.Defaults)
	case "switch":
		return s.Agent.Switch(ctx, c, f.Seq)
	case "rename":
		return s.Agent.Rename(ctx, c, f.Text, true)
	case "archive", "unarchive":
		return c.Store().Archive(ctx, c.ID, f.Type == "archive")
	case "star", "unstar":
		return c.Store().Star(ctx, c.ID, f.Type == "star")
	case "tag":
		return c.Store().Tag(ctx, c.ID, f.Text)
	case "temporary":
		return c.Store().MakeTemporary(ctx, c.ID)
	case "delete":
		return s.Agent.Delete(ctx, c)
	}
	if chat.Proxied(c.Log()) {
		return chat.Errorf(chat.CodeBadRequest, "Another program holds this conversation through the proxy. Go on with it there.")
	}
	return s.converse(ctx, c, f)
}

// converse does what only the one who holds a conversation may ask.
func (s *Server) converse(ctx context.Context, c *live.Conversation, f *frame) error {
	switch f.Type {
	case "send":
		return s.Agent.Send(ctx, c, agent.Request{Key: f.Key, Text: f.Text, Audit: f.Audit, Files: f.Attachments})
	case "edit":
		return s.Agent.Send(ctx, c, agent.Request{Key: f.Key, Text: f.Text, Audit: f.Audit, Files: f.Attachments, Edits: cmp.Or(f.Seq, -1)})
	case "stop":
		s.Agent.Stop(c)
	case "compact":
		s.Agent.Compact(c)
	case "retry":
		return s.Agent.Retry(ctx, c)
	case "regenerate":
		return s.Agent.Regenerate(ctx, c, f.Seq)
	case "continue":
		return s.Agent.Continue(c)
	case "approve":
		return s.Agent.Approve(c, f.ID, f.Allow)
	case "setup":
		return s.Agent.SetUp(ctx, c, f.Setup)
	default:
		return chat.Errorf(chat.CodeBadRequest, "No frame has the type %q. See the manual's page on the API.", chat.Line(f.Type, 40))
	}
	return nil
}
