package anthropic

import (
	"crypto/rand"
	"encoding/json"
	"net/http"
	"strings"

	"precis/internal/chat"
	"precis/internal/wire"
)

// NewReply returns a model's reply as the body of an answer.
func NewReply(model string, reply chat.Message) wire.Object {
	content := []wire.Object{}
	if reply.Reasoning != "" {
		content = append(content, textBlock("thinking", reply.Reasoning))
	}
	if reply.Text != "" {
		content = append(content, textBlock("text", reply.Text))
	}
	for _, call := range reply.Calls {
		content = append(content, toolUse(call, input(call)))
	}
	return wire.Object{
		"id":            "msg_" + rand.Text(),
		"type":          "message",
		"role":          "assistant",
		"model":         model,
		"content":       content,
		"stop_reason":   stopReason(reply),
		"stop_sequence": nil,
		"usage":         usage(reply),
	}
}

func stopReason(reply chat.Message) string {
	switch {
	case reply.Ending == chat.Cut:
		return "max_tokens"
	case len(reply.Calls) > 0:
		return "tool_use"
	}
	return "end_turn"
}

func usage(reply chat.Message) wire.Object {
	var u chat.Usage
	u.Add(reply.Usage)
	return wire.Object{"input_tokens": u.Prompt - u.Cached, "cache_read_input_tokens": u.Cached, "output_tokens": u.Reply}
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

// input returns a call's arguments if they are a JSON object, which is all that this API can carry.
func input(call chat.Call) string {
	if strings.HasPrefix(strings.TrimSpace(call.Arguments), "{") && json.Valid([]byte(call.Arguments)) {
		return call.Arguments
	}
	return "{}"
}

// NewError returns the body of an answer, or of an event, for a failure with the given HTTP status.
func NewError(status int, text string) wire.Object {
	kind := "api_error"
	switch status {
	case http.StatusBadRequest:
		kind = "invalid_request_error"
	case http.StatusNotFound:
		kind = "not_found_error"
	case http.StatusRequestEntityTooLarge:
		kind = "request_too_large"
	case http.StatusTooManyRequests:
		kind = "rate_limit_error"
	}
	return wire.Object{"type": "error", "error": wire.Object{"type": kind, "message": text}}
}
