package proxy

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/prompt"
	"precis/internal/window"
	"precis/internal/wire/anthropic"
)

// anthropic is the dialect of /v1/messages. Text and reasoning stream as they come; each call is sent whole, once
// its arguments are known to be JSON.
type messagesAPI struct {
	response
	model  string
	open   string // the type of the block that is arriving
	blocks int    // those that have ended
}

// billing is a line that Claude Code puts first, with a hash that changes at every step and would void the cache.
var billing = regexp.MustCompile(`^x-anthropic-billing-header:.*\n?`)

func (a *messagesAPI) read(r *request) error {
	setup, err := anthropic.ReadSetup(r.take("system"), r.take("tools"))
	if err != nil {
		return bad("%v.", err)
	}
	r.parse, r.setup.System, r.setup.Tools = anthropic.ReadMessage, billing.ReplaceAllString(setup.System, ""), setup.Tools
	a.stream, a.model = r.take("stream").Bool(), r.model
	r.pass("stop_sequences", "stop")
	choice := r.take("tool_choice")
	switch kind := choice.Get("type").Str; kind {
	case "none":
		r.options["tool_choice"] = kind
	case "tool": // the engine cannot be told which, except by being offered no other
		r.setup.Tools = onlyTool(r.setup.Tools, choice.Get("name").Str)
		fallthrough
	case "any":
		r.options["tool_choice"] = "required"
	}
	if choice.Get("disable_parallel_tool_use").Bool() {
		r.options["parallel_tool_calls"] = false
	}
	if r.take("thinking").Get("type").Str == "disabled" {
		r.options["chat_template_kwargs"] = object{"enable_thinking": false}
	}
	r.take("metadata")
	for name := range r.members {
		r.pass(name, name)
	}
	r.offerRecall()
	return nil
}

func onlyTool(tools json.RawMessage, name string) json.RawMessage {
	for _, tool := range gjson.ParseBytes(tools).Array() {
		if tool.Get("function.name").Str == name {
			return json.RawMessage("[" + tool.Raw + "]")
		}
	}
	return tools
}

func (a *messagesAPI) relay(event []byte) error {
	if !a.stream {
		return nil
	}
	delta := gjson.GetBytes(event, "choices.0.delta")
	reasoning, text := delta.Get("reasoning_content").Str, delta.Get("content").Str
	if reasoning+text == "" && a.started {
		return a.send("ping", object{}) // so that a long prompt or call is no silence
	}
	return errors.Join(a.begin(), a.write("thinking", reasoning), a.write("text", text))
}

func (a *messagesAPI) again() {}

func (a *messagesAPI) send(kind string, body object) error {
	body["type"] = kind
	return a.event(kind, encode(body))
}

func (a *messagesAPI) begin() error {
	if a.started {
		return nil
	}
	return a.send("message_start", object{"message": a.message(nil)})
}

// write adds text to a block of the given type, which it opens if need be.
func (a *messagesAPI) write(kind, text string) (err error) {
	if text == "" {
		return nil
	}
	if a.open != kind {
		err = a.start(textBlock(kind, ""))
	}
	return errors.Join(err, a.delta(object{"type": kind + "_delta", kind: text}))
}

func (a *messagesAPI) start(block object) error {
	err := a.stop()
	a.open, _ = block["type"].(string)
	return errors.Join(err, a.send("content_block_start", object{"index": a.blocks, "content_block": block}))
}

func (a *messagesAPI) delta(delta object) error {
	return a.send("content_block_delta", object{"index": a.blocks, "delta": delta})
}

func (a *messagesAPI) stop() error {
	if a.open == "" {
		return nil
	}
	a.open, a.blocks = "", a.blocks+1
	return a.send("content_block_stop", object{"index": a.blocks - 1})
}

func (a *messagesAPI) finish(reply chat.Message) {
	message := a.message(&reply)
	if !a.stream {
		a.whole(http.StatusOK, encode(message))
		return
	}
	err := a.begin()
	for _, call := range reply.Calls {
		err = errors.Join(err, a.start(toolUse(call, "{}")), a.delta(object{"type": "input_json_delta", "partial_json": input(call)}))
	}
	end := object{"delta": object{"stop_reason": message["stop_reason"], "stop_sequence": nil}, "usage": message["usage"]}
	_ = errors.Join(err, a.stop(), a.send("message_delta", end), a.send("message_stop", object{})) // the client went away
}

// message returns a reply in Anthropic's shape, or the empty one with which a stream starts.
func (a *messagesAPI) message(reply *chat.Message) object {
	content, usage := []object{}, chat.Usage{}
	var reason any
	if reply != nil {
		usage.Add(reply.Usage)
		if reason = "end_turn"; reply.Reasoning != "" {
			content = append(content, textBlock("thinking", reply.Reasoning))
		}
		if reply.Text != "" {
			content = append(content, textBlock("text", reply.Text))
		}
		for _, call := range reply.Calls {
			content, reason = append(content, toolUse(call, input(call))), "tool_use"
		}
		if reply.Ending == chat.Cut {
			reason = "max_tokens"
		}
	}
	return object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": a.model, "content": content, "stop_reason": reason, "stop_sequence": nil,
		"usage": object{"input_tokens": usage.Prompt - usage.Cached, "cache_read_input_tokens": usage.Cached, "output_tokens": usage.Reply},
	}
}

func textBlock(kind, text string) object {
	if kind == "thinking" {
		return object{"type": kind, kind: text, "signature": ""}
	}
	return object{"type": kind, kind: text}
}

func toolUse(call chat.Call, input string) object {
	return object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(input)}
}

func input(call chat.Call) string {
	if strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") && json.Valid([]byte(call.Arguments)) {
		return call.Arguments
	}
	return "{}"
}

func (a *messagesAPI) fail(err error) {
	kinds := map[int]string{
		http.StatusBadRequest: "invalid_request_error", http.StatusNotFound: "not_found_error",
		http.StatusRequestEntityTooLarge: "request_too_large", http.StatusTooManyRequests: "rate_limit_error",
	}
	problem := object{"type": cmp.Or(kinds[status(err)], "api_error"), "message": chat.Explain(err).Text}
	a.refuse(status(err), "error", object{"type": "error", "error": problem})
}

// countTokens answers with about the size of the history as it was sent. It stores nothing.
func (p *Proxy) countTokens(w http.ResponseWriter, r *http.Request) {
	client := &messagesAPI{response: response{w: w}}
	if tokens, err := p.count(r, client); err != nil {
		client.fail(err)
	} else {
		client.whole(http.StatusOK, encode(object{"input_tokens": tokens}))
	}
}

func (p *Proxy) count(r *http.Request, client dialect) (int, error) {
	request, err := readRequest(r, client)
	if err != nil {
		return 0, err
	}
	h, err := p.history(request)
	if err != nil {
		return 0, err
	}
	log := &prompt.Memory{Entries: chat.Extend(nil, h.entries(nil, 0)...)}
	gauge, err := p.room.Gauge(r.Context(), prompt.Job{Log: log, Policy: window.Default(), Setup: h.setup, Model: h.model})
	if err != nil {
		return 0, err
	}
	return gauge.Used, nil
}
