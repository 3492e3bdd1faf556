package proxy

import (
	"cmp"
	"context"
	"regexp"
	"strings"

	"precis/internal/chat"
)

// about says how a conversation that begins with these entries is listed.
func (h *history) about(id string, entries []chat.Entry) chat.Conversation {
	c := chat.Conversation{ID: id, Title: gist(task(entries)), Tier: chat.OneShot, Session: h.session.family()}
	if h.session.agent != "" || h.session.parent != "" {
		c.Tier = chat.SubAgent
	}
	return c
}

// introduce stores how a new conversation is listed. A client names only a sub-agent's parent, which may be a sub-agent
// itself, and a side request may not name the person. So those take the session of the last conversation before them.
func (p *Proxy) introduce(ctx context.Context, h *history, c chat.Conversation) error {
	if h.session.parent == "" && h.session.person != "" || c.Session == "" {
		return p.store.Introduce(ctx, c)
	}
	begun, err := p.store.Chained(ctx, h.session.familyKey(), 1)
	if err != nil {
		return err
	}
	for _, place := range begun {
		parent, _ := p.store.Conversation(ctx, place.Conversation) // it may have been deleted since
		c.Session = cmp.Or(parent.Session, c.Session)
	}
	return p.store.Introduce(ctx, c)
}

// task returns the request that sets a history's task. Before it, clients put their context and examples, in the user's
// role and with replies of their own. So it is the last before the first step, unless that is part of a talk.
func task(entries []chat.Entry) string {
	const longestStock = 300 // bytes in a reply that the client wrote itself, such as "Understood."
	var first, last string
	talking := false
	for i := range entries {
		switch m := entries[i].Message; {
		case m == nil:
		case len(m.Calls) > 0 || m.IsResult():
			return cmp.Or(last, first)
		case m.Role == chat.Assistant:
			talking = len(m.Text) > longestStock
		case m.IsRequest() && talking:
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

// gist returns a request without the elements that a client has put before it. If that leaves nothing, the request is
// in the first of them.
func gist(request string) string {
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
