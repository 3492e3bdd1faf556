package responses

import (
	"cmp"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// Response writes one response, as events or as a whole. Text and reasoning go as they come, and each call goes whole.
type Response struct {
	ID      ID // it must not change once the response has begun
	Model   string
	Created int64 // in Unix time
	Tools   Tools
	Echo    wire.Object                          // the members of the request that a response repeats
	Send    func(name string, data []byte) error // nil means that only the whole is wanted

	output   []wire.Object // the items that are done
	open     *partialItem
	counts   map[string]int // items so far, by the prefix of their ids
	sequence int            // events so far
	err      error          // the first that Send returned
}

// partialItem is an item whose words are still arriving.
type partialItem struct {
	prose
	id   string
	text strings.Builder
}

// Begun reports whether anything has been written.
func (r *Response) Begun() bool { return r.counts != nil }

// Heartbeat sends a keep-alive event, since some clients time out in spite of SSE comments.
func (r *Response) Heartbeat() {
	if r.Begun() {
		r.send("response.in_progress", wire.Object{"response": r.body(inProgress)})
	}
	r.begin()
}

// Write adds more of the reply.
func (r *Response) Write(thought, text string) error {
	r.begin()
	r.write(reasoning, thought)
	r.write(message, text)
	return r.err
}

// End adds the reply's calls and its usage, and returns the whole response.
func (r *Response) End(reply chat.Message) wire.Object {
	r.begin()
	status := completed
	if reasons[reply.Ending] != "" {
		status = incomplete
	}
	if len(reply.Calls) == 0 && r.counts[message.prefix] == 0 {
		r.start(message) // so that even an empty reply has a place in the client's history
	}
	r.stop(status)
	for _, call := range reply.Calls {
		r.writeCall(status, call)
	}
	return r.end(reply.Ending, reply.Usage)
}

// EndCompacted ends a response whose output is a compaction, and returns the whole of it.
func (r *Response) EndCompacted(compaction Compaction, cost *chat.Usage) wire.Object {
	r.begin()
	r.added(compaction.item())
	r.done(compaction.item())
	return r.end("", cost)
}

// Compacted returns the answer of the route that compacts. Its one item stands for the whole history.
func (r *Response) Compacted(compaction Compaction, cost *chat.Usage) wire.Object {
	return wire.Object{
		"id":         r.ID.String(),
		"object":     "response.compaction",
		"created_at": r.Created,
		"output":     []wire.Object{compaction.item()},
		"usage":      usage(cost),
	}
}

// Fail ends a stream with an error. The API has two events for that, and clients differ in which they read.
func (r *Response) Fail(status int, failure *chat.Error) {
	r.fail(details(status, failure), wire.Object{"code": failedCode(status, failure), "message": failure.Text})
}

// FailAs is Fail with the error that a service of this API gave, in the body of a response or in an event.
func (r *Response) FailAs(given gjson.Result) {
	if inner := given.Get("error"); inner.IsObject() {
		given = inner
	}
	told, _ := given.Value().(wire.Object)
	r.fail(told, told)
}

func (r *Response) fail(told, ofResponse wire.Object) {
	r.begin()
	r.send("error", wire.Object{"code": told["code"], "message": told["message"], "param": told["param"], "error": told})
	body := r.body(failed)
	body["error"] = ofResponse
	r.send("response.failed", wire.Object{"response": body})
}

func (r *Response) begin() {
	if r.Begun() {
		return
	}
	r.counts = map[string]int{}
	r.send("response.created", wire.Object{"response": r.body(inProgress)})
	r.send("response.in_progress", wire.Object{"response": r.body(inProgress)})
}

// reasons are this API's names for why a reply is incomplete.
var reasons = map[chat.Ending]string{chat.Cut: "max_output_tokens", chat.Refused: "content_filter"}

func (r *Response) end(ending chat.Ending, cost *chat.Usage) wire.Object {
	status, body := completed, r.body(completed)
	if reason := reasons[ending]; reason != "" {
		status, body = incomplete, r.body(incomplete)
		body["incomplete_details"] = wire.Object{"reason": reason}
	}
	body["usage"] = usage(cost)
	r.send("response."+status, wire.Object{"response": body})
	return body
}

func (r *Response) body(status string) wire.Object {
	body := wire.Object{
		"id":                  r.ID.String(),
		"object":              "response",
		"created_at":          r.Created,
		"model":               r.Model,
		"status":              status,
		"output":              append([]wire.Object{}, r.output...),
		"error":               nil,
		"incomplete_details":  nil,
		"usage":               nil,
		"parallel_tool_calls": true,
		"tool_choice":         "auto",
		"tools":               []any{},
	}
	maps.Copy(body, r.Echo)
	return body
}

func (r *Response) nextID(prefix string) string {
	id := r.ID.item(prefix, r.counts[prefix])
	r.counts[prefix]++
	return id
}

// write adds text to an item of the given sort, which it starts if need be.
func (r *Response) write(sort prose, text string) {
	if text == "" {
		return
	}
	if r.open == nil || r.open.prose != sort {
		r.start(sort)
	}
	r.open.text.WriteString(text)
	r.sendPart("response."+sort.part+".delta", wire.Object{"delta": text, "logprobs": []any{}})
}

func (r *Response) start(sort prose) {
	r.stop(completed)
	r.open = &partialItem{prose: sort, id: r.nextID(sort.prefix)}
	r.added(sort.item(r.open.id, inProgress))
	r.sendPart("response.content_part.added", wire.Object{"part": sort.content("")})
}

func (r *Response) stop(status string) {
	if r.open == nil {
		return
	}
	text := r.open.text.String()
	part := r.open.content(text)
	r.sendPart("response."+r.open.part+".done", wire.Object{"text": text, "logprobs": []any{}})
	r.sendPart("response.content_part.done", wire.Object{"part": part})
	r.done(r.open.item(r.open.id, status, part))
	r.open = nil
}

func (r *Response) writeCall(status string, call chat.Call) {
	id := r.nextID(callPrefix)
	item, member, events := r.Tools.callItem(id, status, call)
	empty := maps.Clone(item)
	empty["status"] = inProgress
	if member == "" {
		r.added(empty)
	} else {
		empty[member] = ""
		r.added(empty)
		r.sendItem("response."+events+".delta", wire.Object{"item_id": id, "delta": item[member]})
		r.sendItem("response."+events+".done", wire.Object{"item_id": id, "name": item["name"], member: item[member]})
	}
	r.done(item)
}

func (r *Response) added(item wire.Object) {
	r.sendItem("response.output_item.added", wire.Object{"item": item})
}

func (r *Response) done(item wire.Object) {
	r.sendItem("response.output_item.done", wire.Object{"item": item})
	r.output = append(r.output, item)
}

// sendPart sends an event about the words of the open item.
func (r *Response) sendPart(kind string, event wire.Object) {
	event["item_id"] = r.open.id
	event["content_index"] = 0
	r.sendItem(kind, event)
}

// sendItem sends an event about the item that is next to be done.
func (r *Response) sendItem(kind string, event wire.Object) {
	event["output_index"] = len(r.output)
	r.send(kind, event)
}

func (r *Response) send(kind string, event wire.Object) {
	if r.Send == nil {
		return
	}
	event["type"] = kind
	event["sequence_number"] = r.sequence
	r.sequence++
	r.err = cmp.Or(r.err, r.Send(kind, wire.Encode(event)))
}
