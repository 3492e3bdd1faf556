package proxy

import (
	"net/http"
	"regexp"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/anthropic"
	"precis/internal/wire/openai"
)

// messagesAPI is the dialect of Anthropic's /v1/messages.
type messagesAPI struct {
	out       *response
	streaming bool
	stream    anthropic.Stream
}

func newMessagesAPI(out *response) dialect {
	return &messagesAPI{out: out, stream: anthropic.Stream{Send: out.event}}
}

// billing is a line that Claude Code puts first, with a hash that changes at every step and would void the cache.
var billing = regexp.MustCompile(`^x-anthropic-billing-header:.*\n?`)

func (a *messagesAPI) read(r *request) error {
	setup, err := anthropic.ReadSetup(r.take("system"), r.take("tools"))
	if err != nil {
		return bad("%v.", err)
	}
	r.api = "messages"
	r.parse = anthropic.ReadMessage
	r.setup.System = billing.ReplaceAllString(setup.System, "")
	r.setup.Tools = setup.Tools
	a.streaming = r.take("stream").Bool()
	a.stream.Model = r.model
	r.pass("stop_sequences", "stop")
	readToolChoice(r, r.take("tool_choice"))
	if r.take("thinking").Get("type").Str == "disabled" {
		r.options["chat_template_kwargs"] = wire.Object{"enable_thinking": false}
	}
	r.take("metadata")
	r.passRest()
	r.offerRecall()
	return nil
}

func readToolChoice(r *request, choice gjson.Result) {
	switch choice.Get("type").Str {
	case "none":
		r.options["tool_choice"] = "none"
	case "any":
		r.options["tool_choice"] = "required"
	case "tool": // the engine cannot be told which, except by being offered no other
		r.setup.Tools = openai.OnlyTool(r.setup.Tools, choice.Get("name").Str)
		r.options["tool_choice"] = "required"
	}
	if choice.Get("disable_parallel_tool_use").Bool() {
		r.options["parallel_tool_calls"] = false
	}
}

func (a *messagesAPI) relay(event []byte) error {
	if !a.streaming {
		return nil
	}
	delta := gjson.GetBytes(event, "choices.0.delta")
	return a.stream.Write(delta.Get("reasoning_content").Str, delta.Get("content").Str)
}

func (a *messagesAPI) again() {}

func (a *messagesAPI) finish(reply chat.Message) {
	if a.streaming {
		_ = a.stream.End(reply) // the client went away
		return
	}
	a.out.whole(http.StatusOK, wire.Encode(anthropic.NewReply(a.stream.Model, reply)))
}

func (a *messagesAPI) fail(err error) {
	code := status(err)
	a.out.refuse(code, "error", anthropic.NewError(code, chat.Explain(err).Text))
}
