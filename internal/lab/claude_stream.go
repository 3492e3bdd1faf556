package lab

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
)

// writeAsClaude answers with a message, whole or as a stream.
func writeAsClaude(w http.ResponseWriter, r ClaudeRequest, content []object, reply ClaudeReply) {
	reason := "end_turn"
	if len(content) > 0 && content[len(content)-1]["type"] == "tool_use" {
		reason = "tool_use"
	}
	if reply.Refuses {
		reason = "refusal"
	}
	message := object{
		"id": "msg_" + rand.Text(), "type": "message", "role": "assistant", "model": r.Body.Get("model").Str,
		"content": content, "stop_reason": reason, "stop_sequence": nil, "usage": r.Usage,
	}
	if !r.Body.Get("stream").Bool() {
		writeJSON(w, message)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	send := func(kind string, event object) {
		event["type"] = kind
		data, _ := json.Marshal(event)                               // plain data
		_, _ = fmt.Fprintf(w, "event: %s\ndata: %s\n\n", kind, data) // the client went away
		_ = http.NewResponseController(w).Flush()
	}
	opening := r.Usage
	opening.Output = 1
	maps.Copy(message, object{"content": []object{}, "stop_reason": nil, "usage": opening})
	send("message_start", object{"message": message})
	send("ping", object{})
	for i, block := range content {
		start, deltas := inPieces(block)
		send("content_block_start", object{"index": i, "content_block": start})
		for _, delta := range deltas {
			send("content_block_delta", object{"index": i, "delta": delta})
		}
		send("content_block_stop", object{"index": i})
	}
	switch reply.BreaksWith {
	case "":
		ending := object{"stop_reason": reason, "stop_sequence": nil}
		send("message_delta", object{"delta": ending, "usage": object{"output_tokens": r.Usage.Output}})
		send("message_stop", object{})
	case "nothing":
	default:
		send("error", claudeError(reply.BreaksWith, "as the test asked"))
	}
}

// inPieces returns a block as a stream starts it, and the deltas that fill it, a word each.
func inPieces(block object) (start object, deltas []object) {
	start = maps.Clone(block)
	split := func(kind, member, text string) {
		for word := range strings.SplitAfterSeq(text, " ") {
			deltas = append(deltas, object{"type": kind, member: word})
		}
	}
	for _, member := range []string{"text", "thinking", "signature"} {
		if text, has := block[member].(string); has {
			start[member] = ""
			split(member+"_delta", member, text)
		}
	}
	if input, has := block["input"].(json.RawMessage); has {
		start["input"] = object{}
		split("input_json_delta", "partial_json", string(input))
	}
	return start, deltas
}
