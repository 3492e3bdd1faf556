package proxy

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/server/proxy/align"
)

// session is the ids that a client gives for its user and its conversation. Histories of different sessions are
// never one conversation.
type session struct {
	person string // a hash of all that names the person, or empty if the client gives none
	user   string // the same with prompt_cache_key, which a sub-agent may have of its own
	id     string // the client's own name for the conversation, or empty
	agent  string // one of the session's sub-agents
	parent string // the session that started this one

	project string // the id of the one that it has named, or empty
}

// sessionNames are the suffixes of the headers that name a conversation, the most specific first.
var sessionNames = []string{"conversation-id", "thread-id", "chat-id", "session-id"}

// sessionOf matches headers by suffix, since each client puts its own name in front.
func sessionOf(header http.Header, body map[string]gjson.Result) session {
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
	s.person = hashOfNames(
		find(false, "user-id"),
		body["user"].String(),
		body["safety_identifier"].String(), // OpenAI has split "user" into this and prompt_cache_key
		body["metadata"].Get("user_id").String(),
	)
	s.user = hashOfNames(s.person, body["prompt_cache_key"].String())
	return s
}

// hashOfNames returns "" if all are empty.
func hashOfNames(names ...string) string {
	if cmp.Or(names...) == "" {
		return ""
	}
	return longHex(digestOfText(names...))
}

// lessSpecific returns the sessions that say less than s does, the closest first. A client may begin to name its user
// or its conversation in the middle of one.
func (s session) lessSpecific() (all []session) {
	if s.user != "" && s.id != "" {
		all = append(all, session{id: s.id, agent: s.agent, parent: s.parent, project: s.project})
		all = append(all, session{user: s.user, project: s.project})
	}
	if s.user != "" || s.id != "" {
		all = append(all, session{project: s.project})
	}
	return all
}

// scoped mixes the session into a digest, so that the histories of two sessions never share a key.
func (s session) scoped(d align.Digest) align.Digest {
	if s.id != "" {
		d = d.Then(digestOfText(s.id, s.agent))
	}
	if s.user != "" {
		d = d.Then(digestOfText(s.user))
	}
	if s.project != "" {
		d = d.Then(digestOfText("project", s.project))
	}
	return d
}

// family names the work that the user started, which its sub-agents and side requests are part of. It may be empty.
func (s session) family() string {
	if s.id == "" {
		return ""
	}
	if s.person != "" {
		return hashOfNames(cmp.Or(s.parent, s.id), s.person)
	}
	return hashOfNames(cmp.Or(s.parent, s.id))
}

// familyKey is the prefix of the sessionKeys of the session's parent, or else of its own.
func (s session) familyKey() string { return sessionMark + hashOfNames(cmp.Or(s.parent, s.id)) }
