package responses

import (
	"encoding/json"

	"github.com/tidwall/gjson"

	"precis/internal/wire"
)

// Relay passes a service's own events on to a client of this API, with all that they hold. Several of the service's
// responses may make up the client's one.
//
// The response gets an id of ours, since a later request that names it needs the history that Précis has. So do its
// items, if the client may name those.
type Relay struct {
	Response *Response
	Hidden   func(tool string) bool // reports whether a function's calls are kept from the client
	IsStored bool                   // the client may name it in a later request

	shown  map[int64]shownItem // by the index in the service's present response
	items  int                 // shown so far
	ending gjson.Result        // the last event of the service's last response, which waits until the reply is stored
}

// shownItem is an item as the client has it.
type shownItem struct {
	index int
	id    string // "" if it keeps the service's
}

// Begun reports whether any event has been passed.
func (r *Relay) Begun() bool { return r.shown != nil }

// Pass takes one event.
func (r *Relay) Pass(data []byte) error {
	event := gjson.Parse(string(data))
	kind, index := event.Get("type").Str, event.Get("output_index")
	if kind == responseCreated || r.shown == nil {
		r.shown = map[int64]shownItem{}
	}
	switch item := event.Get("item"); {
	case kind == responseCreated && r.Response.Begun(): // by an earlier response, or by a heartbeat
		return nil
	case kind == responseCreated:
		r.Response.counts = map[string]int{}
	case isLast(event):
		r.ending = event
		return nil
	case kind == itemAdded && (kindOf(item) != "function_call" || !r.Hidden(calledName(item))):
		r.Response.begin()
		r.shown[index.Int()] = r.show(item)
	}
	members := membersOf(event)
	if response := event.Get("response"); response.IsObject() {
		members["response"] = r.response(response)
	}
	if !index.Exists() {
		return r.send(kind, members)
	}
	shown, isShown := r.shown[index.Int()]
	if !isShown {
		return nil
	}
	return r.passOfItem(event, members, shown)
}

func (r *Relay) show(item gjson.Result) shownItem {
	shown := shownItem{index: r.items}
	r.items++
	if !r.IsStored {
		return shown
	}
	switch read := readItems(item.Raw); {
	case kindOf(item) == message.kind:
		shown.id = r.Response.nextID(message.prefix)
	case kindOf(item) == reasoning.kind:
		shown.id = r.Response.nextID(reasoning.prefix)
	case read.Calls != nil:
		shown.id = r.Response.nextID(callPrefix)
	case kindOf(item) != "mcp_approval_request": // whose answer names it by the service's id
		shown.id = r.Response.nextID(otherPrefix)
	}
	return shown
}

// passOfItem passes an event about one item.
func (r *Relay) passOfItem(event gjson.Result, members wire.Object, shown shownItem) error {
	members["output_index"] = shown.index
	if shown.id != "" && members["item_id"] != nil {
		members["item_id"] = shown.id
	}
	kind := event.Get("type").Str
	if given := event.Get("item"); given.IsObject() {
		item := membersOf(given)
		if shown.id != "" {
			item["id"] = shown.id
		}
		members["item"] = item
		if kind == itemDone {
			r.Response.output = append(r.Response.output, item)
		}
	}
	return r.send(kind, members)
}

// response returns the service's as the client is to see it.
func (r *Relay) response(given gjson.Result) wire.Object {
	body := membersOf(given)
	body["id"] = r.Response.ID.String()
	body["output"] = append([]wire.Object{}, r.Response.output...)
	for _, name := range []string{"instructions", "previous_response_id", "tools"} { // the service has had others
		if own := r.Response.Echo[name]; own != nil {
			body[name] = own
		}
	}
	return body
}

func (r *Relay) send(kind string, event wire.Object) error {
	r.Response.send(kind, event)
	return r.Response.err
}

// End ends the stream, and returns the whole response.
func (r *Relay) End() wire.Object {
	last := membersOf(r.ending)
	body := r.response(r.ending.Get("response"))
	last["response"] = body
	r.Response.send(r.ending.Get("type").Str, last)
	return body
}

// membersOf returns an object's members, each with its JSON unchanged.
func membersOf(object gjson.Result) wire.Object {
	members := wire.Object{}
	for name, value := range object.Map() {
		members[name] = json.RawMessage(value.Raw)
	}
	return members
}
