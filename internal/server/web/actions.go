package web

import (
	"cmp"
	"context"

	"precis/internal/agent"
	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/live/frame"
	"precis/internal/turn"
)

// revisionOf returns the change to the view that r asks for, if it asks for one.
func revisionOf(r *frame.Request) (_ turn.Revision, ok bool) {
	switch r.Type {
	case frame.Pin, frame.Rule, frame.Restore, frame.Undo, frame.Summary, frame.Resummarise:
		return turn.Revision{Kind: string(r.Type), Seq: r.Seq, ID: r.ID, Text: r.Text}, true
	}
	return turn.Revision{}, false
}

// perform carries out a request, from a frame or a form, on an open conversation.
func (s *Server) perform(ctx context.Context, c *live.Conversation, r *frame.Request) error {
	if r.Type == frame.Undo && chat.IsQueued(c.Log(), r.Seq) { // the queue belongs to no branch
		return s.Agent.Withdraw(ctx, c, r.Seq)
	}
	choosesOwnBranch := isMessage(r) || r.Type == frame.Switch
	if !choosesOwnBranch {
		if err := s.Agent.Visit(ctx, c, r.Branch); err != nil {
			return err
		}
	}
	if revision, ok := revisionOf(r); ok {
		return s.Agent.Revise(ctx, c, revision)
	}
	switch r.Type {
	case frame.Settings:
		return s.Agent.Configure(ctx, c, r.Settings, r.Defaults)
	case frame.SaveDefaults:
		return s.Agent.SaveDefaults(ctx, c)
	case frame.Switch:
		return s.Agent.Switch(ctx, c, r.Seq)
	case frame.Rename:
		return s.Agent.Rename(ctx, c, r.Text)
	case frame.Archive, frame.Unarchive:
		return s.Store.Archive(ctx, c.ID, r.Type == frame.Archive)
	case frame.Star, frame.Unstar:
		return s.Store.Star(ctx, c.ID, r.Type == frame.Star)
	case frame.Tag:
		return s.Store.Tag(ctx, c.ID, r.Text)
	case frame.Temporary:
		return s.Store.MakeTemporary(ctx, c.ID)
	case frame.Delete:
		return s.Agent.Delete(ctx, c.ID)
	case frame.Move, frame.Exclude, frame.Include:
		return s.fileForMemory(ctx, c.ID, r)
	case frame.ShareRule:
		return s.shareRule(ctx, c.ID, r.Text)
	}
	if chat.Proxied(c.Log()) {
		return chat.Errorf(chat.CodeBadRequest,
			"Another program holds this conversation through the proxy. Go on with it there.")
	}
	return s.performChatAction(ctx, c, r)
}

// performChatAction carries out the requests that are not allowed in a conversation of the proxy.
func (s *Server) performChatAction(ctx context.Context, c *live.Conversation, r *frame.Request) error {
	switch r.Type {
	case frame.Send, frame.Edit:
		return s.Agent.Send(ctx, c, messageOf(r))
	case frame.Stop:
		s.Agent.Stop(c)
		return nil
	case frame.Compact:
		s.Agent.Compact(c)
		return nil
	case frame.Retry:
		return s.Agent.Retry(ctx, c)
	case frame.Regenerate:
		return s.Agent.Regenerate(ctx, c, r.Seq)
	case frame.Continue:
		return s.Agent.Continue(ctx, c, r.Seq)
	case frame.ReadWhole:
		return s.Agent.ReadWhole(ctx, c, r.Seq)
	case frame.Approve:
		return s.Agent.Approve(c, r.ID, r.Allow)
	case frame.Setup:
		return s.Agent.SetUp(ctx, c, r.Setup)
	case frame.Allow:
		return s.Agent.Allow(ctx, c, r.Text)
	}
	const quoted = 40 // characters of a wrong type
	return chat.Errorf(chat.CodeBadRequest,
		"No frame has the type %q. See the manual's page on the API.", chat.Line(string(r.Type), quoted))
}

func isMessage(r *frame.Request) bool { return r.Type == frame.Send || r.Type == frame.Edit }

func messageOf(r *frame.Request) agent.Request {
	message := agent.Request{Key: r.Key, Text: r.Text, Audit: r.Audit, Files: r.Attachments}
	message.Branch = r.Branch
	if r.Type == frame.Edit {
		message.Drop = r.Drop
		const noEntry = -1 // so that an edit without a seq is refused, and not sent as a new message
		message.Edits = cmp.Or(r.Seq, noEntry)
	}
	return message
}
