package proxy

import (
	"bytes"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/transcript"
)

// openAI is the dialect of /v1/chat/completions, which is also the engine's: what it sends passes through as it is.
type openAI struct {
	response
	usage, progress bool     // the client asked for such events
	held            [][]byte // the end of the answer, which waits until the reply is stored
}

func (o *openAI) read(r *request) error {
	r.parse = transcript.OpenAI
	if tools := r.take("tools"); len(tools.Array()) > 0 {
		r.setup.Tools = json.RawMessage(tools.Raw)
	}
	var system []string
	for len(r.messages) > 1 {
		first, err := r.parse(r.messages[0])
		if err != nil || first[0].Role != chat.System {
			break
		}
		system, r.messages, r.skipped = append(system, first[0].Text), r.messages[1:], r.skipped+1
	}
	r.setup.System = strings.Join(system, "\n\n")
	o.stream, o.usage, o.progress = r.take("stream").Bool(), r.take("stream_options").Get("include_usage").Bool(), r.members["return_progress"].Bool()
	for name := range r.members {
		r.pass(name, name)
	}
	r.options["stream"] = o.stream
	return nil
}

func (o *openAI) relay(event []byte) error {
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

func (o *openAI) finish(chat.Message) {
	if !o.stream {
		o.whole(http.StatusOK, o.held[len(o.held)-1])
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
