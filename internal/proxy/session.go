package proxy

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"precis/internal/align"
)

// session is a client's own name for a conversation. Histories of different sessions are never one conversation.
type session struct {
	id     string // empty if the client gives none
	agent  string // one of the session's sub-agents
	parent string // the session that started this one
}

// sessionNames are how the headers that name a conversation end, the most exact first.
var sessionNames = []string{"conversation-id", "thread-id", "chat-id", "session-id"}

// sessionOf reads headers by their names' endings, since each client puts its own name in front.
func sessionOf(header http.Header) session {
	names := slices.Sorted(maps.Keys(header))
	find := func(ofParent bool, endings ...string) string {
		for _, ending := range endings {
			for _, name := range names {
				plain := strings.ReplaceAll(strings.ToLower(name), "_", "-")
				if strings.HasSuffix(plain, ending) && strings.Contains(plain, "parent") == ofParent {
					return header[name][0]
				}
			}
		}
		return ""
	}
	s := session{id: find(false, sessionNames...), parent: find(true, sessionNames...)}
	if s.id != "" {
		s.agent = find(false, "agent-id")
	}
	return s
}

// own returns a digest that only this session's histories have.
func (s session) own(d align.Digest) align.Digest {
	if s.id == "" {
		return d
	}
	return d.Then(digestOfText(s.id, s.agent))
}

// agentKey is how the keys of the conversations that an agent of the session has begun all start.
func (s session) agentKey() string {
	return sessionMark + firstField(digestOfText(s.id)) + field(digestOfText(s.agent))
}

// family names the work that the user started, which its sub-agents and side requests are part of. It may be empty.
func (s session) family() string {
	if s.id == "" {
		return ""
	}
	return firstField(digestOfText(cmp.Or(s.parent, s.id)))
}
