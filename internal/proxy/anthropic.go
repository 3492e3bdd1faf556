package proxy

import (
	"cmp"
	"net/http"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/recall"
	"precis/internal/wire"
	"precis/internal/wire/anthropic"
	"precis/internal/wire/openai"
)

// messagesAPI is the dialect of Anthropic's /v1/messages.
type messagesAPI struct {
	out     *response
	request *request
	stream  anthropic.Stream
	native  anthropic.Relay // takes the place of all that follows if the engine speaks this API too
	stops   stops
	stopped string // the stop sequence that ended the reply
}

func newMessagesAPI(out *response) dialect {
	return &messagesAPI{out: out, stream: anthropic.Stream{Send: out.event}}
}

func (a *messagesAPI) read(r *request) error {
	a.request = r
	r.asSent = r.native()
	tools := r.take("tools")
	setup, err := anthropic.ReadSetup(r.take("system"), tools)
	if err != nil {
		return bad("%v.", err)
	}
	r.api = "messages"
	r.parse = anthropic.ReadWhole
	r.setup.System = anthropic.BillingLine.ReplaceAllString(setup.System, "")
	r.setup.Tools = setup.Tools
	r.ignored = anthropic.LeftOut(tools)
	r.streaming = r.take("stream").Bool()
	a.stream.Model = r.model
	readToolChoice(r, r.take("tool_choice"))
	if err := cmp.Or(a.readStops(), readOutputConfig(r), readManagement(r)); err != nil {
		return err
	}
	r.take("metadata")
	r.ignore("container", "mcp_servers", "compaction")
	r.passRest()
	r.offerRecall()
	if r.streaming {
		a.native.Stream = &a.stream
	}
	if r.recall {
		a.native.Hidden = recall.ToolName
	}
	return nil
}

func (a *messagesAPI) readStops() error {
	sequences := a.request.take("stop_sequences").Array()
	for _, sequence := range sequences {
		if sequence.Str == "" || len(sequence.Str) > maxStopLength || len(sequences) > maxStops {
			return bad("stop_sequences must be at most %d texts, each of 1 to %d bytes.", maxStops, maxStopLength)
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
		return bad("output_config cannot be read: %v.", err)
	}
	r.setFormat(format)
	if config.Get("task_budget").Type != gjson.Null {
		r.ignored = append(r.ignored, "task_budget")
	}
	effort := config.Get("effort").Str
	if r.take("thinking").Get("type").Str == "disabled" {
		effort = "none"
	}
	r.setEffort(effort)
	return nil
}

func readManagement(r *request) error {
	asked := r.take("context_management")
	if asked.Type == gjson.Null {
		return nil
	}
	management, err := anthropic.ReadManagement(asked)
	if err != nil {
		return bad("context_management cannot be read: %v.", err)
	}
	r.management = &management
	r.ignored = append(r.ignored, management.Ignored...)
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
	}
	if choice.Get("disable_parallel_tool_use").Bool() {
		r.options["parallel_tool_calls"] = false
	}
}

func (a *messagesAPI) beat() { a.stream.Beat() }

func (a *messagesAPI) relay(event []byte) error {
	if anthropic.IsEvent(event) {
		a.request.joint = "\n" // each reply keeps its own blocks
		return a.native.Pass(event)
	}
	reasoning, text := openai.ReadDelta(event)
	text, a.stopped = a.stops.take(text)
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

func (a *messagesAPI) again() { _ = a.write("", a.stops.rest()) } // the next write finds a client that went away

func (a *messagesAPI) finish(m chat.Message) {
	reply := anthropic.Reply{Message: m, StopSequence: a.stopped, Cleared: a.request.outcome.cleared}
	if a.native.Begun() {
		if whole, _ := a.native.End(reply); !a.request.streaming { // the client went away
			a.out.whole(http.StatusOK, whole)
		}
		return
	}
	if a.request.streaming {
		_ = cmp.Or(a.stream.Write("", a.stops.rest()), a.stream.End(reply)) // the client went away
		return
	}
	a.out.whole(http.StatusOK, wire.Encode(anthropic.NewReply(a.stream.Model, reply)))
}

func (a *messagesAPI) fail(err error) {
	code := status(err)
	a.out.refuse(code, "error", anthropic.NewError(code, chat.Explain(err).Text))
}
