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

// What matters only in front of a hosted service.

// cacheMark is a request to cache a prompt. Within a JSON text its quotes would be escaped.
var (
	cacheMark = regexp.MustCompile(`"cache_control"\s*:\s*\{[^}]*`)
	longMark  = regexp.MustCompile(`"ttl"\s*:\s*"1h"`)
)

// cacheLife returns for how long the client asks for its prompt to be cached, or 0. Clients mark its two ends.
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

var passedHeader = regexp.MustCompile(`^(Anthropic-.*|User-Agent|X-App|X-Claude-Code-.*)$`)

// native returns the request as it goes to an engine of its own API. It must be called before any member is taken.
func (r *request) native() *anthropic.Native {
	native := &anthropic.Native{
		System:  r.members["system"],
		Tools:   r.members["tools"],
		Members: map[string]json.RawMessage{},
		Header:  http.Header{},
	}
	for name, values := range r.source.Header {
		if passedHeader.MatchString(name) {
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

// paidRefusal returns the refusal of a hosted service that is in err, or nil.
func paidRefusal(err error) *engine.APIError {
	if refusal, refused := errors.AsType[*engine.APIError](err); refused && refusal.Paid {
		return refusal
	}
	return nil
}

// adviseRetry tells the client what the service said of trying again.
func adviseRetry(header http.Header, err error) {
	if refusal := paidRefusal(err); refusal != nil && refusal.RetryAfter > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(refusal.RetryAfter.Seconds()))))
	}
}
