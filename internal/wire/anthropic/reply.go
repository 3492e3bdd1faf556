package anthropic

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"

	"precis/internal/chat"
	"precis/internal/wire"
)

// Reply is a model's reply, with what else this API tells of it.
type Reply struct {
	chat.Message
	StopSequence string        // the one that ended it, if any
	Cleared      *wire.Cleared // set if the request had a context_management
}

// NewReply returns a reply as the body of an answer.
func NewReply(model string, reply Reply) wire.Object {
	content := []wire.Object{}
	if reply.Reasoning != "" {
		content = append(content, textBlock("thinking", reply.Reasoning))
	}
	if reply.Text != "" {
		content = append(content, textBlock("text", reply.Text))
	}
	for _, call := range reply.Calls {
		content = append(content, toolUse(call, wire.Arguments(call)))
	}
	body := reply.ending()
	body["id"] = "msg_" + rand.Text()
	body["type"] = "message"
	body["role"] = "assistant"
	body["model"] = model
	body["content"] = content
	reply.addUsage(body)
	return body
}

// ending says why the reply ended.
func (reply Reply) ending() wire.Object {
	ending := wire.Object{"stop_reason": "end_turn", "stop_sequence": nil}
	switch {
	case reply.Ending == chat.Cut:
		ending["stop_reason"] = "max_tokens"
	case reply.Ending == chat.Refused:
		ending["stop_reason"] = "refusal"
	case len(reply.Calls) > 0:
		ending["stop_reason"] = "tool_use"
	case reply.StopSequence != "":
		ending["stop_reason"] = "stop_sequence"
		ending["stop_sequence"] = reply.StopSequence
	}
	return ending
}

// addUsage adds to body what the reply cost, and what its prompt lacked.
func (reply Reply) addUsage(body wire.Object) {
	body["usage"] = usage(reply.Message)
	if reply.Cleared != nil {
		body["context_management"] = appliedEdits(reply.Cleared)
	}
}

func usage(reply chat.Message) wire.Object {
	var u chat.Usage
	u.Add(reply.Usage)
	usage := wire.Object{
		"input_tokens":            u.Prompt - u.Cached - u.Stored,
		"cache_read_input_tokens": u.Cached,
		"output_tokens":           u.Reply,
	}
	if u.Stored > 0 {
		usage["cache_creation_input_tokens"] = u.Stored
	}
	return usage
}

func textBlock(kind, text string) wire.Object {
	block := wire.Object{"type": kind, kind: text}
	if kind == "thinking" {
		block["signature"] = ""
	}
	return block
}

func toolUse(call chat.Call, input string) wire.Object {
	return wire.Object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": json.RawMessage(input)}
}

// StatusOverloaded is the service's own status for having too much to do.
const StatusOverloaded = 529

var errorTypes = map[int]string{
	http.StatusBadRequest:            "invalid_request_error",
	http.StatusUnauthorized:          "authentication_error",
	http.StatusPaymentRequired:       "billing_error",
	http.StatusForbidden:             "permission_error",
	http.StatusNotFound:              "not_found_error",
	http.StatusRequestEntityTooLarge: "request_too_large",
	http.StatusTooManyRequests:       "rate_limit_error",
	http.StatusGatewayTimeout:        "timeout_error",
	StatusOverloaded:                 "overloaded_error",
}

// StatusOf returns the HTTP status of a type of error, which one in mid-stream lacks, or 0.
func StatusOf(kind string) int {
	for status, name := range errorTypes {
		if name == kind {
			return status
		}
	}
	return 0
}

// NewError returns the body of an answer, or of an event, for a failure with the given HTTP status.
func NewError(status int, text string) wire.Object {
	kind := cmp.Or(errorTypes[status], "api_error")
	return wire.Object{"type": "error", "error": wire.Object{"type": kind, "message": text}}
}
