package proxy

import (
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/wire/anthropic"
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

var forwardedHeader = regexp.MustCompile(`^(Anthropic-.*|User-Agent|X-App|X-Claude-Code-.*)$`)

// native returns the request as it goes to an engine of its own API. It must be called before any member is taken.
func (r *request) native() *anthropic.Native {
	native := &anthropic.Native{
		System:  r.members["system"],
		Tools:   r.members["tools"],
		Members: map[string]json.RawMessage{},
		Header:  http.Header{},
	}
	for name, values := range r.source.Header {
		if forwardedHeader.MatchString(name) {
			native.Header[name] = values
		}
	}
	for name, member := range r.members {
		if !slices.Contains([]string{"system", "tools", "stream", "context_management"}, name) {
			native.Members[name] = json.RawMessage(strings.Clone(member.Raw))
		}
	}
	return native
}

// serviceError returns the error response of a paid service that is in err, or nil.
func serviceError(err error) *engine.APIError {
	if apiErr, isAPI := errors.AsType[*engine.APIError](err); isAPI && apiErr.Paid {
		return apiErr
	}
	return nil
}

// setRetryAfter passes a service's Retry-After on to the client.
func setRetryAfter(header http.Header, err error) {
	if apiErr := serviceError(err); apiErr != nil && apiErr.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(apiErr.RetryAfter.Seconds()))))
	}
}
