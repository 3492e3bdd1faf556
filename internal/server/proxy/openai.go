package proxy

import (
	"bytes"
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// Paths in the engine's events. They are valid, so setting them cannot fail.
const (
	callsPath   = "choices.0.delta.tool_calls"
	finishPath  = "choices.0.finish_reason"
	messagePath = "choices.0.message"
)

// hiddenCall is the index of a call that the client does not see.
const hiddenCall = -1

// completionsAPI serves OpenAI's /v1/chat/completions. The engine's events are in this API too, so most pass through
// unchanged.
type completionsAPI struct {
	out                       *response
	streaming                 bool
	wantsUsage, wantsProgress bool
	held                      [][]byte // the last events, which wait until the reply is stored
	model                     string
	id                        string // of the stream's first event
	rewritesID                bool   // that was a heartbeat, so the engine's events must take its id

	request *request
	indexes map[int64]int // the client's index for each call, by its index in the engine's reply
}

func newCompletionsAPI(out *response) clientAPI {
	return &completionsAPI{out: out, indexes: map[int64]int{}}
}

func (o *completionsAPI) read(r *request) error {
	r.api = chat.Completions
	r.parse = openai.ReadWhole
	r.ignoreUnread(openai.Unread)
	r.setup.System = takeSystemMessages(r)
	if err := cmp.Or(readTools(r), readCompletionsChoice(r)); err != nil {
		return err
	}
	r.forcesMedia = true
	r.asSent = &openai.Native{
		Opening:       wire.Opening{Messages: r.opening, Text: r.setup.System},
		Messages:      r.messages,
		StreamOptions: r.members["stream_options"],
		Header:        r.headerMatching(openAIHeader),
	}
	r.streaming = r.take("stream").Bool()
	o.streaming = r.streaming
	o.model = r.model
	streamOptions := r.take("stream_options")
	o.wantsUsage = streamOptions.Get("include_usage").Bool()
	r.ignored = append(r.ignored, wire.Unread("stream_options", streamOptions, "include_usage")...)
	o.wantsProgress = r.members["return_progress"].Bool()
	if effort := r.members["reasoning_effort"].Str; effort != "" {
		r.setTemplateEffort(effort)
	}
	r.passRest()
	r.options["stream"] = o.streaming
	r.offerServerTools()
	o.request = r
	return nil
}

// takeSystemMessages removes the system messages that open a request, and returns their text. It leaves at least
// one message.
func takeSystemMessages(r *request) string {
	var texts []string
	for len(r.messages) > 1 {
		first, err := r.message(0)
		if err != nil || first[0].Role != chat.System {
			break
		}
		text := window.SpeakerLabel(&first[0]) + first[0].Text
		if first[0].Media != nil {
			text = wire.WithoutMedia(text)
			r.ignored = append(r.ignored, "media")
		}
		texts = append(texts, text)
		r.opening = append(r.opening, r.messages[0])
		r.messages = r.messages[1:]
	}
	return strings.Join(texts, "\n\n")
}

// heartbeat sends an empty chunk, since some clients time out in spite of SSE comments.
func (o *completionsAPI) heartbeat() {
	if o.id == "" {
		o.id = "chatcmpl-" + rand.Text()
		o.rewritesID = true
	}
	_ = o.out.event("", wire.Encode(openai.EmptyChunk(o.id, o.model, time.Now().Unix()))) // the client went away
}

func (o *completionsAPI) relay(event []byte) error {
	event = o.withoutHidden(event)
	if o.streaming && o.unwanted(event) {
		return nil
	}
	if o.rewritesID {
		event, _ = sjson.SetBytes(event, "id", o.id)
	} else if o.id == "" {
		o.id = gjson.GetBytes(event, "id").Str
	}
	if !o.streaming || o.held != nil || gjson.GetBytes(event, finishPath).Str != "" {
		o.held = append(o.held, bytes.Clone(event))
		return nil
	}
	return o.out.event("", event)
}

// unwanted reports whether an event is one that we asked the engine for, and the client did not.
func (o *completionsAPI) unwanted(event []byte) bool {
	if !o.wantsProgress && gjson.GetBytes(event, "prompt_progress").Exists() {
		return true
	}
	return !o.wantsUsage && gjson.GetBytes(event, "choices.#").Int() == 0
}

// withoutHidden takes the pieces of hidden calls out of an event, and numbers the other calls anew.
func (o *completionsAPI) withoutHidden(event []byte) []byte {
	calls := gjson.GetBytes(event, callsPath).Array()
	if len(o.request.served) == 0 && !o.request.defers || len(calls) == 0 {
		return event
	}
	var kept []json.RawMessage
	for _, call := range calls {
		clientIndex := o.clientIndex(call)
		if piece, err := sjson.Set(call.Raw, "index", clientIndex); err == nil && clientIndex != hiddenCall {
			kept = append(kept, json.RawMessage(piece))
		}
	}
	if kept == nil {
		event, _ = sjson.DeleteBytes(event, callsPath)
	} else {
		event, _ = sjson.SetBytes(event, callsPath, kept)
	}
	return event
}

// clientIndex returns the client's index for the call that piece is part of. Only a call's first piece names its tool.
func (o *completionsAPI) clientIndex(piece gjson.Result) int {
	index := piece.Get("index").Int()
	if clientIndex, known := o.indexes[index]; known {
		return clientIndex
	}
	next := 0
	for _, clientIndex := range o.indexes {
		next = max(next, clientIndex+1)
	}
	if o.request.hides(piece.Get("function.name").Str) {
		next = hiddenCall
	}
	o.indexes[index] = next
	return next
}

func (o *completionsAPI) nextReply() {
	o.held = nil
	clear(o.indexes)
}

func (o *completionsAPI) finish(reply chat.Message) {
	for i, event := range o.held {
		if len(reply.Calls) == 0 && gjson.GetBytes(event, finishPath).Str == "tool_calls" {
			o.held[i], _ = sjson.SetBytes(event, finishPath, "stop")
		}
	}
	if !o.streaming {
		o.out.whole(http.StatusOK, o.withReply(o.held[len(o.held)-1], reply))
		return
	}
	if o.request.defers && o.held != nil {
		o.held = append(openai.CallChunks(reply, o.held[0]), o.held...)
	}
	for _, event := range append(o.held, []byte("[DONE]")) {
		_ = o.out.event("", event) // the client went away
	}
}

// withReply puts reply in the engine's answer, if lookups or deferred tools have made the two differ.
func (o *completionsAPI) withReply(answer []byte, reply chat.Message) []byte {
	said := gjson.GetBytes(answer, messagePath)
	otherCalls := len(said.Get("tool_calls").Array()) != len(reply.Calls) || o.request.defers && reply.Calls != nil
	if said.Get("content").Str+said.Get("refusal").Str != reply.Text || otherCalls {
		message := openai.NewMessage(reply)
		message.Sign(reply)
		answer, _ = sjson.SetBytes(answer, messagePath, message)
	}
	return answer
}

func (o *completionsAPI) fail(err error) {
	code := openAIStatus(err)
	o.out.refuse(code, "", o.out.errorBody(err, openai.NewError(code, chat.Explain(err))))
}
