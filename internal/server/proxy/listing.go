package proxy

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"precis/internal/chat"
)

// listing returns the title, tier, session and project of a conversation that begins with these entries.
func (h *history) listing(id string, entries []chat.Entry) chat.Conversation {
	title := withoutLeadingTags(taskRequest(entries))
	c := chat.Conversation{ID: id, Title: title, Tier: chat.OneShot, Session: h.session.family()}
	c.ProjectID = h.session.project
	if h.session.agent != "" || h.session.parent != "" {
		c.Tier = chat.SubAgent
	}
	return c
}

// setListing stores how a new conversation is listed. A client names only a sub-agent's direct parent, and a side
// request may not name the person. So those two inherit the session of the newest conversation that they do name.
func (p *Proxy) setListing(ctx context.Context, h *history, c chat.Conversation) error {
	if h.session.parent == "" && h.session.person != "" || c.Session == "" {
		return p.store.SetListing(ctx, c)
	}
	begun, err := p.store.Chained(ctx, h.session.familyKey(), 1)
	if err != nil {
		return err
	}
	for _, place := range begun {
		parent, _ := p.store.Conversation(ctx, place.Conversation) // it may have been deleted since
		c.Session = cmp.Or(parent.Session, c.Session)
	}
	return p.store.SetListing(ctx, c)
}

// taskRequest returns the user message that states a history's task. Clients put context and examples before that, with
// short replies of their own, so it is the last one before the first tool call. If that one follows a long reply, the
// history is a chat, and it is the first.
func taskRequest(entries []chat.Entry) string {
	const maxStockReply = 300 // bytes in a reply that the client wrote itself, such as "Understood."
	var first, last string
	afterLongReply := false
	for i := range entries {
		switch m := entries[i].Message; {
		case m == nil:
		case len(m.Calls) > 0 || m.IsResult():
			return cmp.Or(last, first)
		case m.Role == chat.Assistant:
			afterLongReply = len(m.Text) > maxStockReply
		case m.IsRequest() && afterLongReply:
			last = ""
		case m.IsRequest():
			first = cmp.Or(first, m.Text)
			last = m.Text
		}
	}
	return cmp.Or(last, first)
}

// openingTag matches the start of an element at the start of a text.
var openingTag = regexp.MustCompile(`^<([A-Za-z][\w-]*)[^<>\n]{0,200}>`)

// withoutLeadingTags returns a request without the XML elements that a client has put before it. If that leaves
// nothing, it returns the content of the first.
func withoutLeadingTags(request string) string {
	first := ""
	for {
		request = strings.TrimSpace(request)
		tag := openingTag.FindStringSubmatch(request)
		if tag == nil {
			return cmp.Or(request, first)
		}
		inside, after, closed := strings.Cut(request[len(tag[0]):], "</"+tag[1]+">")
		if !closed {
			return request
		}
		first = cmp.Or(first, strings.TrimSpace(inside))
		request = after
	}
}
