package proxy

import (
	"cmp"
	"net/http"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/anthropic"
	"precis/internal/wire/openai"
)

// anthropicOnlyMembers are the members of a request that only Anthropic's servers can follow.
var anthropicOnlyMembers = []string{
	"billing_policy", "compaction", "container", "diagnostics", "fallback_credit_token", "fallbacks", "inference_geo",
	"mcp_servers", "resumption", "server_timeout_minutes", "service_tier", "speed",
}

// messagesAPI serves Anthropic's /v1/messages.
type messagesAPI struct {
	out     *response
	request *request
	stream  anthropic.Stream
	native  anthropic.Relay // used instead of stream and stops if the engine speaks this API too
	stops   stopScanner
	stopped string // the stop sequence that ended the reply
}

func newMessagesAPI(out *response) clientAPI {
	return &messagesAPI{out: out, stream: anthropic.Stream{Send: out.event}}
}

func (a *messagesAPI) read(r *request) error {
	a.request = r
	r.asSent = &anthropic.Native{
		System:  r.members["system"],
		Tools:   r.members["tools"],
		Members: r.membersBut("system", "tools", "stream", "context_management"),
		Header:  r.headerMatching(anthropicHeader),
	}
	system, tools := r.take("system"), r.take("tools")
	setup, err := anthropic.ReadSetup(system, tools)
	if err != nil {
		return badRequest("%v.", err)
	}
	r.api = chat.Messages
	r.parse = anthropic.ReadWhole
	r.setup.System = anthropic.BillingLine.ReplaceAllString(setup.System, "")
	r.setup.Tools = setup.Tools
	r.ignored = anthropic.UnreadSetup(system, tools)
	r.ignoreUnread(anthropic.Unread)
	r.streaming = r.take("stream").Bool()
	a.stream.Model = r.model
	readToolChoice(r, r.take("tool_choice"))
	if err := cmp.Or(a.readStops(), readOutputConfig(r), readManagement(r), readThread(r)); err != nil {
		return err
	}
	r.ignored = append(r.ignored, wire.Unread("metadata", r.take("metadata"), "user_id")...)
	r.ignore(anthropicOnlyMembers...)
	r.passRest()
	r.offerServerTools()
	if r.streaming {
		a.native.Stream = &a.stream
	}
	a.native.Hidden = r.hides
	return nil
}

func (a *messagesAPI) readStops() error {
	sequences := a.request.take("stop_sequences")
	if err := checkStops("stop_sequences", sequences); err != nil {
		return err
	}
	for _, sequence := range sequences.Array() {
		if sequence.Str == "" {
			return badRequest("stop_sequences has an empty text, at which every reply would stop. Leave it out.")
		}
		a.stops.sequences = append(a.stops.sequences, sequence.Str)
	}
	return nil
}

func readOutputConfig(r *request) error {
	config := r.take("output_config")
	asked := r.take("output_format") // its earlier name
	if newer := config.Get("format"); newer.Exists() {
		asked = newer
	}
	format, err := openai.ResponseFormat(asked)
	if err != nil {
		return badRequest("output_config cannot be read: %v.", err)
	}
	r.setFormat("output_config.format", format)
	r.ignored = append(r.ignored, wire.Unread("output_config", config, "format", "effort")...)
	readThinking(r, r.take("thinking"), config.Get("effort").Str)
	return nil
}

func readThinking(r *request, thinking gjson.Result, effort string) {
	read := []string{"type", "budget_tokens", "block_binding"} // block_binding means nothing to another engine
	if thinking.Get("display").Str == "summarized" {
		read = append(read, "display")
	}
	r.ignored = append(r.ignored, wire.Unread("thinking", thinking, read...)...)
	switch thinking.Get("type").Str {
	case "disabled":
		r.setEffort("thinking", "none")
		return
	case "enabled":
		if budget := thinking.Get("budget_tokens").Int(); budget > 0 {
			r.translate("thinking_budget_tokens", "thinking.budget_tokens", budget)
		}
	case "adaptive", "":
	default:
		r.ignored = append(r.ignored, "thinking.type")
	}
	r.setEffort("output_config.effort", effort)
}

// readThread refuses to go on from a history that only Anthropic's servers have.
func readThread(r *request) error {
	if r.members["thread"].Get("type").Str == "continue" {
		return badRequest("Précis does not serve a thread that is continued. Leave thread out, and send the whole history.")
	}
	r.ignore("thread")
	return nil
}

func readManagement(r *request) error {
	asked := r.take("context_management")
	if asked.Type == gjson.Null {
		return nil
	}
	management, err := anthropic.ReadManagement(asked)
	if err != nil {
		return badRequest("context_management cannot be read: %v.", err)
	}
	r.management = &management
	r.unfollowed = management.Ignored
	return nil
}

func readToolChoice(r *request, choice gjson.Result) {
	switch choice.Get("type").Str {
	case "none":
		r.options["tool_choice"] = "none"
	case "any":
		r.options["tool_choice"] = "required"
	case "tool":
		r.requireTool(choice.Get("name").Str)
	case "auto":
	default:
		if !wire.IsIdle(choice) {
			r.ignored = append(r.ignored, "tool_choice")
		}
	}
	if choice.Get("disable_parallel_tool_use").Bool() {
		r.translate("parallel_tool_calls", "tool_choice.disable_parallel_tool_use", false)
	}
}

func (a *messagesAPI) heartbeat() { a.stream.Heartbeat() }

func (a *messagesAPI) relay(event []byte) error {
	if wire.IsTypedEvent(event) {
		a.request.separator = "\n" // each reply keeps its own blocks
		return a.native.Pass(event)
	}
	reasoning, text := openai.ReadDelta(event)
	text, a.stopped = a.stops.scan(text)
	err := a.write(reasoning, text)
	if err == nil && a.stopped != "" {
		return stopMet{a.stopped}
	}
	return err
}

func (a *messagesAPI) write(reasoning, text string) error {
	if !a.request.streaming {
		return nil
	}
	return a.stream.Write(reasoning, text)
}

func (a *messagesAPI) nextReply() { _ = a.write("", a.stops.flush()) } // if it fails, so will the next write

func (a *messagesAPI) finish(m chat.Message) {
	reply := anthropic.Reply{Message: m, StopSequence: a.stopped, Cleared: a.request.outcome.cleared}
	if a.native.Begun() {
		if a.request.defers {
			_ = a.native.AddCalls(m.Calls) // if it fails, so will the end
		}
		if whole, _ := a.native.End(reply); !a.request.streaming { // the client went away
			a.out.whole(http.StatusOK, whole)
		}
		return
	}
	if a.request.streaming {
		_ = cmp.Or(a.stream.Write("", a.stops.flush()), a.stream.End(reply)) // the client went away
		return
	}
	a.out.whole(http.StatusOK, wire.Encode(anthropic.NewReply(a.stream.Model, reply)))
}

func (a *messagesAPI) fail(err error) {
	code := status(err)
	a.out.refuse(code, "error", a.out.errorBody(err, anthropic.NewError(code, chat.Explain(err).Text)))
}
