package engine

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/wire/anthropic"
	"precis/internal/wire/openai"
)

// Anthropic's Messages API, at Anthropic or at a service that speaks it. The official library is not used: its types
// would drop whatever a client sends that is newer than they are.

const (
	anthropicHost   = "api.anthropic.com"
	anthropicWindow = 200_000 // of a model that the service does not describe; no Claude has less
)

// speaksAnthropic reports whether an address says so. Other makers publish theirs with /anthropic at the end.
func speaksAnthropic(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == anthropicHost || strings.HasSuffix(parsed.Path, "/anthropic"))
}

// noteAnthropic reports whether a refusal shows, for the first time, that the engine speaks that API.
// Some gateways refuse in its shape and serve OpenAI's too, so only a word about its own headers counts.
func (s *site) noteAnthropic(err error) bool {
	r, refused := errors.AsType[*Refusal](err)
	if !refused || !r.wantsAnthropic || s.knownMaker() == Anthropic {
		return false
	}
	s.noteMaker(Anthropic)
	return true
}

// listsAsAnthropic reports whether a list of models is in that API's shape, and not in OpenAI's too.
func listsAsAnthropic(list gjson.Result) bool {
	return list.Get("data.0.type").Str == "model" && !list.Get("object").Exists()
}

// describeAnthropic describes the model that is wanted, and never another in its place. The service knows aliases that
// it does not list, so only asking for a reply can tell that there is no such model.
func (s *site) describeAnthropic(ctx context.Context, wanted string) (description, error) {
	name := cmp.Or(wanted, s.Name)
	var all catalog
	if s.canAsk(ctx) {
		var err error
		all, err = s.list(ctx)
		// Some services have no list, and a client's login may not be allowed to read it.
		if err != nil && (name == "" || !Rejected(err) && s.login(ctx) == nil) {
			return description{}, err
		}
	}
	model, listed := all.find(name)
	switch {
	case name == "" && len(all.models) > 0:
		model = s.usualModel(ctx, all)
	case !listed && len(all.models) > 0:
		entry, err := s.get(ctx, "/v1/models/"+url.PathEscape(name), nil)
		if wanted == "" && refusedWith(err, http.StatusNotFound) && strings.Contains(err.Error(), name) {
			return description{}, missing(name, all.names())
		}
		model = offer{name: name, entry: gjson.ParseBytes(entry)}
	case !listed:
		model = offer{name: cmp.Or(name, clientsModel)}
	}
	d := newOther(model)
	d.structured = true
	d.provisional = !s.canAsk(ctx)
	d.longestReply = model.entry.Get("max_tokens").Int()
	d.props.Settings.Window = cmp.Or(int(model.entry.Get("max_input_tokens").Int()), s.client.Window, anthropicWindow)
	d.props.Modalities.Vision = model.entry.Get("capabilities.image_input.supported").Type != gjson.False
	return s.withWindow(d, all)
}

// exchangeAnthropic sends a call and gathers its reply. A client of the same API is relayed the service's own events,
// and any other gets them as OpenAI's.
func (s *site) exchangeAnthropic(ctx context.Context, d description, call Call, r *reply, alive func()) error {
	body, header := s.anthropicRequest(ctx, d, call.Request)
	body["stream"] = true
	response, err := s.openPaid(ctx, "/v1/messages", encode(body), header)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	stream := anthropicStream{call: call, other: openai.Answer{Model: call.Model, Created: time.Now().Unix()}}
	defer func() { r.take(stream.answer.Message()) }()
	broken, err := readReply(response, alive, func(event []byte) error {
		if gjson.GetBytes(event, "type").Str == "error" {
			return s.refusal(0, event, nil)
		}
		return stream.take(event)
	})
	if err != nil {
		return err
	}
	if !stream.answer.Ended() {
		return s.brokeOff(ctx, broken)
	}
	return stream.end()
}

// anthropicStream passes one reply on as it arrives.
type anthropicStream struct {
	call   Call
	answer anthropic.Answer
	other  openai.Answer
}

func (a *anthropicStream) take(event []byte) error {
	reasoning, text := a.answer.Add(gjson.ParseBytes(event))
	hasWords := reasoning != "" || text != ""
	if hasWords {
		a.call.Emit(Delta{Text: text, Reasoning: reasoning})
	}
	switch {
	case a.call.Relay == nil:
	case a.call.Native != nil:
		return a.call.Relay(event)
	case hasWords && !a.call.wantsWhole():
		a.other.ID = a.answer.ID()
		return a.call.Relay(a.other.Words(reasoning, text))
	}
	return nil
}

func (a *anthropicStream) end() error {
	if a.call.Relay == nil || a.call.Native != nil {
		return nil
	}
	a.other.ID = a.answer.ID()
	a.other.Refused = a.answer.Refused()
	if a.call.wantsWhole() {
		return a.call.Relay(a.other.Whole(a.answer.Message()))
	}
	for _, event := range a.other.End(a.answer.Message()) {
		if err := a.call.Relay(event); err != nil {
			return err
		}
	}
	return nil
}

// CountAtService returns a hosted service's own count of r, or 0 if it has no route for that.
func (c *Client) CountAtService(ctx context.Context, r Request) (int, error) {
	s, err := c.locate()
	if err != nil || s.knownMaker() != Anthropic || !s.canAsk(ctx) {
		return 0, err
	}
	d, _ := s.other(r.Model)
	whole, header := s.anthropicRequest(ctx, d, r)
	body := Options{}
	for _, name := range []string{"model", "messages", "system", "tools", "tool_choice", "thinking", "output_config"} {
		if whole[name] != nil {
			body[name] = whole[name]
		}
	}
	answer, err := s.getWith(ctx, "/v1/messages/count_tokens", encode(body), header)
	if refusedWith(err, http.StatusNotFound) {
		return 0, nil
	}
	return int(gjson.GetBytes(answer, "input_tokens").Int()), err
}
