package proxy

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/turn"
	"precis/internal/wire"
)

const ignoredHeaderName = "Precis-Ignored"

// sessionMembers are never reported as ignored, since the proxy itself uses them to tell conversations apart.
var sessionMembers = []string{"user", "safety_identifier", "prompt_cache_key"}

// ignore removes unsupported members, and records those that are not at their default.
func (r *request) ignore(names ...string) {
	for _, name := range names {
		if !wire.IsIdle(r.take(name)) {
			r.ignored = append(r.ignored, name)
		}
	}
}

// ignoreUnread records the parts of the newest messages that parsing drops. Older ones were reported when they were
// new, and parsing all again would cost more than the rest of the request.
func (r *request) ignoreUnread(unread func(message gjson.Result) []string) {
	const newest = 32
	for _, message := range r.messages[max(len(r.messages)-newest, 0):] {
		if gjson.Valid(message) { // an invalid one is rejected later
			r.ignored = append(r.ignored, unread(gjson.Parse(message))...)
		}
	}
}

// ignoredHeader returns the Precis-Ignored header for what parsing dropped.
func (r *request) ignoredHeader() http.Header {
	return headerNaming(slices.Concat(r.ignored, r.unfollowed))
}

func headerNaming(ignored []string) http.Header {
	const (
		maxNames      = 64
		maxNameLength = 64
	)
	var names []string
	for _, name := range ignored {
		name = url.PathEscape(chat.Line(name, maxNameLength))
		if len(names) == maxNames {
			names = append(names, "...")
			break
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	if names == nil {
		return http.Header{ignoredHeaderName: nil}
	}
	return http.Header{ignoredHeaderName: {strings.Join(names, ", ")}}
}

// reportIgnored returns job, with hooks that keep the header up to date until the answer begins. A stream may begin
// before there is a prompt, and a service may reject an option after that.
func (t *roundTrip) reportIgnored(job turn.Job) turn.Job {
	client := t.proxy.builder.Client(job)
	early := engine.Request{Model: job.Model, Tools: job.Setup.Tools, Options: job.Options}
	if t.sent.View == nil {
		r := t.history.request
		t.out.addHeaders(headerNaming(slices.Concat(r.ignored, r.unfollowed, r.clientNames(client.Ignored(early)))))
	}
	report := func() { t.out.addHeaders(headerNaming(t.ignored(job))) }
	sending, relay := job.Sending, job.Relay
	answered := false
	job.Sending = func(built turn.Prompt) {
		sending(built)
		report()
	}
	job.Relay = func(event []byte) error {
		if !answered {
			answered = true
			report()
		}
		return relay(event)
	}
	return job
}

// ignored names everything that the client asked for and the last request to the engine lacks.
func (t *roundTrip) ignored(job turn.Job) (names []string) {
	r, view := t.history.request, t.sent.View
	if view.Native == "" {
		names = r.ignored
	}
	names = slices.Concat(names, r.unfollowed, r.clientNames(t.proxy.builder.Client(job).Ignored(t.sent.Request)))
	if job.Setup.Tools != nil && view.Tools() == nil { // the template has no place for them
		names = append(names, "tools")
	}
	if lacksMedia(view) {
		names = append(names, "media")
	}
	return names
}

// clientNames returns the client's names for the engine's options, without those that it did not give.
func (r *request) clientNames(options []string) (names []string) {
	for _, option := range options {
		name, isTranslated := r.origins[option]
		if !isTranslated {
			name = option
		}
		if name != "" && !slices.Contains(sessionMembers, name) {
			names = append(names, name)
		}
	}
	return names
}

// lacksMedia reports whether a note stands for a picture, a sound or a file that the model cannot take.
func lacksMedia(view *window.View) bool {
	return slices.ContainsFunc(view.Items, func(item window.Item) bool {
		given := len(item.Original.Media)
		return given > 0 && item.Masked == nil && len(view.Shown(&item).Media) < given
	})
}
