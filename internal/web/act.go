package web

import (
	"cmp"
	"context"
	"slices"

	"precis/internal/agent"
	"precis/internal/chat"
	"precis/internal/frame"
	"precis/internal/live"
	"precis/internal/prompt"
)

// revisionOf returns the change to the view that f asks for, if it asks for one.
func revisionOf(f *frame.Request) (prompt.Revision, bool) {
	kinds := []string{prompt.Pin, prompt.Restore, prompt.Undo, prompt.EditSummary, prompt.Resummarise}
	return prompt.Revision{Kind: string(f.Type), Seq: f.Seq, Text: f.Text}, slices.Contains(kinds, string(f.Type))
}

// act does what a frame, or a form, asks of an open conversation.
func (s *Server) act(ctx context.Context, c *live.Conversation, f *frame.Request) error {
	if revision, ok := revisionOf(f); ok {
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
func (s *Server) converse(ctx context.Context, c *live.Conversation, f *frame.Request) error {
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
		return chat.Errorf(chat.CodeBadRequest, "No frame has the type %q. See the manual's page on the API.", chat.Line(string(f.Type), 40))
	}
	return nil
}
