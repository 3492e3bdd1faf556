package proxy

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/recall"
	"precis/internal/wire/openai"
)

// openAI is the dialect of /v1/chat/completions, which is also the engine's: what it sends passes through as it is.
type openAI struct {
	response
	usage, progress bool     // the client asked for such events
	held            [][]byte // the end of the answer, which waits until the reply is stored

	recall bool          // calls to that tool are not the client's
	places map[int64]int // by a call's index in the engine's reply: the client's index for it, or -1
}

func (o *openAI) read(r *request) error {
	r.parse = openai.ReadMessage
	if tools := r.take("tools"); len(tools.Array()) > 0 {
		r.setup.Tools = json.RawMessage(tools.Raw)
	}
	var system []string
	for len(r.messages) > 1 {
		first, err := r.message(0)
		if err != nil || first[0].Role != chat.System {
			break
		}
		system, r.messages, r.skipped = append(system, first[0].Text), r.messages[1:], r.skipped+1
	}
	r.setup.System = strings.Join(system, "\n\n")
	o.stream, o.usage, o.progress = r.take("stream").Bool(), r.take("stream_options").Get("include_usage").Bool(), r.members["return_progress"].Bool()
	if name := r.members["tool_choice"].Get("function.name").Str; name != "" { // llama-server would take it for "auto"
		r.take("tool_choice")
		r.setup.Tools, r.options["tool_choice"] = onlyTool(r.setup.Tools, name), "required"
	}
	for name := range r.members {
		r.pass(name, name)
	}
	r.options["stream"] = o.stream
	r.offerRecall()
	o.recall = r.recall
	return nil
}

// withoutRecalls takes the pieces of calls to the recall tool out of an event, and numbers the other calls anew.
func (o *openAI) withoutRecalls(event []byte) []byte {
	const path = "choices.0.delta.tool_calls"
	calls := gjson.GetBytes(event, path).Array()
	if !o.recall || len(calls) == 0 {
		return event
	}
	kept := []json.RawMessage{}
	for _, call := range calls {
		index := call.Get("index").Int()
		if _, known := o.places[index]; !known {
			o.place(index, call.Get("function.name").Str == recall.ToolName)
		}
		if piece, err := sjson.Set(call.Raw, "index", o.places[index]); err == nil && o.places[index] >= 0 {
			kept = append(kept, json.RawMessage(piece))
		}
	}
	if len(kept) == 0 {
		event, _ = sjson.DeleteBytes(event, path) // the path is valid
	} else {
		event, _ = sjson.SetBytes(event, path, kept)
	}
	return event
}

func (o *openAI) place(index int64, hidden bool) {
	next := 0
	for _, place := range o.places {
		next = max(next, place+1)
	}
	if hidden {
		next = -1
	}
	if o.places == nil {
		o.places = map[int64]int{}
	}
	o.places[index] = next
}

func (o *openAI) again() { o.held, o.places = nil, nil }

func (o *openAI) relay(event []byte) error {
	event = o.withoutRecalls(event)
	switch {
	case !o.progress && o.stream && gjson.GetBytes(event, "prompt_progress").Exists():
	case !o.usage && o.stream && gjson.GetBytes(event, "choices.#").Int() == 0:
	case !o.stream || o.held != nil || gjson.GetBytes(event, "choices.0.finish_reason").Str != "":
		o.held = append(o.held, bytes.Clone(event))
	default:
		return o.event("", event)
	}
	return nil
}

func (o *openAI) finish(reply chat.Message) {
	for i, event := range o.held {
		if len(reply.Calls) == 0 && gjson.GetBytes(event, "choices.0.finish_reason").Str == "tool_calls" {
			o.held[i], _ = sjson.SetBytes(event, "choices.0.finish_reason", "stop") // the path is valid
		}
	}
	if !o.stream {
		body := o.held[len(o.held)-1]
		if said := gjson.GetBytes(body, "choices.0.message"); said.Get("content").Str != reply.Text || len(said.Get("tool_calls").Array()) != len(reply.Calls) {
			body, _ = sjson.SetBytes(body, "choices.0.message", openai.NewMessage(reply))
		}
		o.whole(http.StatusOK, body)
		return
	}
	for _, event := range append(o.held, []byte("[DONE]")) {
		_ = o.event("", event) // the client went away
	}
}

func (o *openAI) fail(err error) {
	known, kind := chat.Explain(err), "invalid_request_error"
	code := known.Code
	if status(err) >= http.StatusInternalServerError {
		kind = "server_error"
	} else if code == chat.CodeTooLarge && known != errTooLarge {
		code = "context_length_exceeded"
	}
	o.refuse(status(err), "", object{"error": object{"message": known.Text, "type": kind, "param": nil, "code": code}})
}
