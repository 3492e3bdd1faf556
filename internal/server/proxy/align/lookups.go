package align

import (
	"iter"
	"slices"
	"strings"

	"precis/internal/chat"
)

// ClientMessage is a message of a proxied branch as its client has it.
type ClientMessage struct {
	Entry   *chat.Entry
	Message *chat.Message // the entry's, or for a reply after lookups a copy that starts with their text
	Lookups []*chat.Entry // the lookups just before it, with their results
}

// ClientMessages yields the messages of path, but for the lookups and their results, which the client never saw.
func ClientMessages(path []chat.Entry) iter.Seq[ClientMessage] {
	return func(yield func(ClientMessage) bool) {
		var lookups []*chat.Entry
		resultsDue := 0
		for i := range path {
			switch e := &path[i]; {
			case e.Kind != chat.KindMessage:
			case resultsDue > 0:
				lookups = append(lookups, e)
				resultsDue--
			case e.Lookup:
				lookups = append(lookups, e)
				resultsDue = len(e.Message.Calls)
			default:
				if !yield(ClientMessage{Entry: e, Message: withLookups(e, lookups), Lookups: lookups}) {
					return
				}
				lookups = nil
			}
		}
	}
}

// withLookups returns e's message. A reply gets the text and the reasoning of the lookups that led to it.
func withLookups(e *chat.Entry, lookups []*chat.Entry) *chat.Message {
	if lookups == nil || !e.IsReply() {
		return e.Message
	}
	joined := *e.Message
	joined.Reasoning = ""
	var texts []string
	for _, part := range append(slices.Clip(lookups), e) {
		if !part.IsReply() {
			continue
		}
		joined.Reasoning += part.Message.Reasoning
		if part.Message.Text != "" {
			texts = append(texts, part.Message.Text)
		}
	}
	joined.Text = strings.Join(texts, e.Separator)
	return &joined
}
