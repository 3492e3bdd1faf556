package proxy

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/wire"
)

// This file has what the proxy needs only in front of a hosted service.

// These match cache_control in raw JSON. They cannot match inside a string, where the quotes would be escaped.
var (
	cacheMark = regexp.MustCompile(`"cache_control"\s*:\s*\{[^}]*`)
	longMark  = regexp.MustCompile(`"ttl"\s*:\s*"1h"`)
)

// cacheLife returns the cache TTL that the client asks for, or 0. Only the two ends of the prompt are searched, since
// that is where clients put their marks.
func (r *request) cacheLife() (life time.Duration) {
	const newest = 3 // messages
	places := slices.Concat(r.messages[:min(len(r.messages), 1)], r.messages[max(len(r.messages)-newest, 0):])
	places = append(places, r.members["system"].Raw, r.members["tools"].Raw)
	if whole := r.take("cache_control"); whole.IsObject() {
		places = append(places, `"cache_control":`+whole.Raw)
	}
	for _, place := range places {
		for _, mark := range cacheMark.FindAllString(place, -1) {
			life = max(life, chat.ShortCacheLife)
			if longMark.MatchString(mark) {
				life = chat.LongCacheLife
			}
		}
	}
	return life
}

// The headers of a request that go on to a service of the same API: those that name the client and its features.
var (
	anthropicHeader = regexp.MustCompile(`^(Anthropic-.*|User-Agent|X-App|X-Claude-Code-.*)$`)
	openAIHeader    = regexp.MustCompile(
		`^((X-)?Openai-.*|User-Agent|Originator|Session[-_][Ii]d|X-Codex-.*|X-Title|Http-Referer)$`)
)

func (r *request) headerMatching(pattern *regexp.Regexp) http.Header {
	header := r.source.Header.Clone()
	maps.DeleteFunc(header, func(name string, _ []string) bool { return !pattern.MatchString(name) })
	return header
}

// membersBut returns the members that go on to an engine of the same API. It must be called before any is taken.
func (r *request) membersBut(names ...string) map[string]json.RawMessage {
	members := map[string]json.RawMessage{}
	for name, member := range r.members {
		if !slices.Contains(names, name) {
			members[name] = json.RawMessage(strings.Clone(member.Raw))
		}
	}
	return members
}

var (
	// serviceHeader matches the headers in which a service tells of its limits, and of when to retry.
	serviceHeader = regexp.MustCompile(`^(Anthropic-|Openai-|X-|Retry-After|Ratelimit|Request-Id)`)
	// unsafeHeader matches those among them that a browser or a reverse proxy would obey, or that may hold a key.
	unsafeHeader = regexp.MustCompile(`^X-(Accel|Sendfile|Frame|Content|Xss|Api-Key|Goog-Api-Key)`)
)

// serviceHeaders returns the headers of a service's response that the client gets.
func serviceHeaders(given http.Header) http.Header {
	header := http.Header{}
	for name, values := range given {
		if serviceHeader.MatchString(name) && !unsafeHeader.MatchString(name) {
			header[name] = values
		}
	}
	return header
}

// serviceError returns the error response of a paid service that is in err, or nil.
func serviceError(err error) *engine.APIError {
	if apiErr, isAPI := errors.AsType[*engine.APIError](err); isAPI && apiErr.Paid {
		return apiErr
	}
	return nil
}

// errorHeaders returns those that tell a client whether and when to retry after err.
func errorHeaders(err error) http.Header {
	switch given := serviceError(err); {
	case given != nil:
		return serviceHeaders(given.Header)
	case errors.Is(err, engine.ErrMayBeBilled): // the official libraries would send it again
		return http.Header{"X-Should-Retry": {"false"}}
	}
	return nil
}

// ownError returns the error in err if a service gave it in the client's own API, and else nil. One about our key is
// not for the client: it may quote the key, and cannot say how to give Précis another.
func (r *response) ownError(err error) *engine.APIError {
	given := serviceError(err)
	if given == nil || given.Path != r.to.URL.Path || given.Body.Type != gjson.JSON || !gjson.Valid(given.Body.Raw) {
		return nil
	}
	if given.Status == http.StatusUnauthorized && !given.OfLogin {
		return nil
	}
	return given
}

// errorBody returns the service's own if there is one, since clients go by its very words, and else ours.
func (r *response) errorBody(err error, ours wire.Object) json.RawMessage {
	if given := r.ownError(err); given != nil {
		return json.RawMessage(given.Body.Raw)
	}
	return wire.Encode(ours)
}
