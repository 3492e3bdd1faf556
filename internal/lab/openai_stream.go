package lab

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
)

// outputOf returns the items of the reply to the request with that number.
func outputOf(r OpenAIRequest, reply OpenAIReply, number int) (items []object) {
	ending := ""
	id := func(prefix string) string { return fmt.Sprintf("%s_%d_%d%s", prefix, number, len(items), ending) }
	if reply.Thinks > 0 {
		thought := object{"type": "reasoning", "id": fmt.Sprint("rs_", number), "summary": []object{}}
		thought["encrypted_content"] = encrypted(fmt.Sprint("rs_", number))
		if reply.Thought != "" && r.Body.Get("reasoning.summary").Exists() {
			thought["summary"] = []object{{"type": "summary_text", "text": reply.Thought}}
		}
		items, ending = append(items, thought), afterThought
	}
	part := object{"type": "output_text", "text": reply.Text, "annotations": []object{}}
	if reply.Refusal != "" {
		part = object{"type": "refusal", "refusal": reply.Refusal}
	}
	if reply.Text+reply.Refusal != "" {
		items = append(items, object{
			"type": "message", "id": id("msg"), "role": "assistant", "status": "completed", "content": []object{part},
		})
	}
	items = append(items, reply.Items...)
	for _, call := range reply.Calls {
		items = append(items, object{
			"type": "function_call", "id": id("fc"), "call_id": call.ID, "name": call.Name, "arguments": call.Arguments,
		})
	}
	return items
}

func writeAsResponses(w http.ResponseWriter, r OpenAIRequest, reply OpenAIReply, number int) {
	u := r.Usage
	begun := object{"id": fmt.Sprint("resp_", number), "object": "response", "status": "in_progress", "output": []object{}}
	whole := maps.Clone(begun)
	items := outputOf(r, reply, number)
	whole["output"], whole["status"] = items, "completed"
	whole["usage"] = object{
		"input_tokens": u.Fresh + u.Cached + u.Stored, "output_tokens": u.Output,
		"total_tokens":          u.Fresh + u.Cached + u.Stored + u.Output,
		"input_tokens_details":  object{"cached_tokens": u.Cached, "cache_write_tokens": u.Stored},
		"output_tokens_details": object{"reasoning_tokens": reply.Thinks},
	}
	switch {
	case reply.Fails != "":
		whole["status"], whole["error"], items = "failed", object{"code": reply.Fails, "message": "as the test asked"}, nil
	case r.isCutInThought(reply):
		whole["status"], whole["incomplete_details"] = "incomplete", object{"reason": "max_output_tokens"}
	}
	if !r.Body.Get("stream").Bool() {
		writeJSON(w, whole)
		return
	}
	send := func(kind string, event object) {
		event["type"] = "response." + kind
		writeEvent(w, event)
	}
	send("created", object{"response": begun})
	for i, item := range items {
		send("output_item.added", object{"output_index": i, "item": emptied(item)})
		streamWords(item, func(kind string, event object) {
			event["output_index"], event["item_id"] = i, item["id"]
			send(kind, event)
		})
		send("output_item.done", object{"output_index": i, "item": item})
	}
	send(whole["status"].(string), object{"response": whole})
}

// emptied returns an item as it is before its words have come.
func emptied(item object) object {
	item = maps.Clone(item)
	for _, name := range []string{"content", "summary"} {
		if item[name] != nil {
			item[name] = []object{}
		}
	}
	return item
}

func streamWords(item object, send func(kind string, event object)) {
	if summary, _ := item["summary"].([]object); len(summary) > 0 {
		send("reasoning_summary_part.added", object{"summary_index": 0, "part": object{"type": "summary_text", "text": ""}})
		send("reasoning_summary_text.delta", object{"summary_index": 0, "delta": summary[0]["text"]})
	}
	content, _ := item["content"].([]object)
	for i, part := range content {
		kind, member := "output_text", "text"
		if part["type"] == "refusal" {
			kind, member = "refusal", "refusal"
		}
		send("content_part.added", object{"content_index": i, "part": object{"type": kind, member: ""}})
		for word := range strings.SplitAfterSeq(fmt.Sprint(part[member]), " ") {
			send(kind+".delta", object{"content_index": i, "delta": word})
		}
	}
}

func writeAsCompletions(w http.ResponseWriter, r OpenAIRequest, reply OpenAIReply) {
	message, finish := object{"role": "assistant", "content": reply.Text}, "stop"
	var calls []object
	for i, call := range reply.Calls {
		function := object{"name": call.Name, "arguments": call.Arguments}
		calls = append(calls, object{"index": i, "id": call.ID, "type": "function", "function": function})
		message["tool_calls"], finish = calls, "tool_calls"
	}
	if reply.Refusal != "" {
		message["refusal"] = reply.Refusal
	}
	if r.isCutInThought(reply) {
		finish = "length"
	}
	u := r.Usage
	answer := object{"id": "chatcmpl-1", "object": "chat.completion", "model": OpenAIModel, "usage": object{
		"prompt_tokens": u.Fresh + u.Cached + u.Stored, "completion_tokens": u.Output,
		"prompt_tokens_details": object{"cached_tokens": u.Cached, "cache_write_tokens": u.Stored},
	}}
	if !r.Body.Get("stream").Bool() {
		answer["choices"] = []object{{"index": 0, "message": message, "finish_reason": finish}}
		writeJSON(w, answer)
		return
	}
	answer["choices"] = []object{{"index": 0, "delta": message, "finish_reason": finish}}
	writeEvent(w, answer)
}

func writeEvent(w http.ResponseWriter, event object) {
	w.Header().Set("Content-Type", "text/event-stream")
	data, _ := json.Marshal(event)              // plain data
	_, _ = fmt.Fprintf(w, "data: %s\n\n", data) // the client went away
}
