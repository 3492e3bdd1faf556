package responses

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// writer turns the messages of a prompt into items. A message keeps the items that its client sent, or else those that
// the service gave, as long as they still say what it does. Only one that Précis has changed is written anew.
type writer struct {
	Request
	sent    []*wire.Sent // by the index of the message
	items   []json.RawMessage
	calls   map[string]string // the type of each call's item, by the call's id
	thought map[string]bool   // the encrypted reasoning among the items
}

func newWriter(r Request) *writer {
	w := &writer{Request: r, sent: make([]*wire.Sent, len(r.Messages)), items: []json.RawMessage{}}
	w.calls, w.thought = map[string]string{}, map[string]bool{}
	if r.Native == nil {
		return w
	}
	// A group that is only named by an id, or whose items have ids of ours, means nothing to the service.
	isOurs := func(group string) bool {
		hasOurID := func(id gjson.Result) bool { _, ours := ParseReference(id.Str); return ours }
		return !gjson.Parse(group).IsArray() || slices.ContainsFunc(gjson.Get(group, "#.id").Array(), hasOurID)
	}
	w.sent = wire.MatchSent(r.Messages, slices.DeleteFunc(slices.Clone(r.Native.Groups), isOurs), ReadGroup)
	for _, addition := range r.Native.Additions {
		w.items = append(w.items, json.RawMessage(addition))
	}
	return w
}

// add appends the items of the message at index i.
func (w *writer) add(i int) {
	m, kept := w.Messages[i], w.kept(i)
	switch {
	case kept.Exists() && w.canBeAnswered(i, kept):
		w.copy(kept)
	case m.Role == chat.Tool && w.answers(m.CallID, w.sent[i]):
		item, _ := sjson.SetRaw(w.sent[i].JSON.Get("0").Raw, "output", string(wire.EncodePlain(contentOf(m))))
		w.items = append(w.items, json.RawMessage(item))
	default:
		w.write(m)
	}
}

// kept returns the list of items that say what the message at index i does, if there is one.
func (w *writer) kept(i int) gjson.Result {
	m := &w.Messages[i]
	if sent := w.sent[i]; sent.Says(m) && sent.Message.Reasoning == m.Reasoning {
		if m.Role != chat.Tool || w.calls[m.CallID] == "" || w.answers(m.CallID, sent) {
			return sent.JSON
		}
	}
	if m.Items == nil {
		return gjson.Result{}
	}
	stored := wire.Sent{JSON: gjson.ParseBytes(m.Items)}
	if read, _ := ReadGroup(stored.JSON); len(read) > 0 {
		stored.Message = read[0]
	}
	if !stored.Says(m) {
		return gjson.Result{}
	}
	return stored.JSON
}

// answers reports whether a result, which may be nil, is of the type that goes with its call as that was written.
func (w *writer) answers(callID string, result *wire.Sent) bool {
	if result == nil {
		return false
	}
	kind := kindOf(result.JSON.Get("0"))
	return kind == w.calls[callID]+"_output" || kind == "tool_search_output" && w.calls[callID] == "tool_search_call"
}

// textualCalls are the types of call whose result can be any text, such as a placeholder.
var textualCalls = []string{"function_call", "custom_tool_call", "apply_patch_call", "local_shell_call"}

// canBeAnswered reports whether each call among the items of the message at index i can be given its result.
// Else they must all be written as calls of functions.
func (w *writer) canBeAnswered(i int, items gjson.Result) bool {
	calls := w.Messages[i].Calls
	for _, item := range items.Array() {
		n := slices.IndexFunc(calls, func(call chat.Call) bool { return call.ID == callID(item) })
		if n < 0 || slices.Contains(textualCalls, kindOf(item)) {
			continue
		}
		if result := i + 1 + n; result >= len(w.Messages) || !w.sent[result].Says(&w.Messages[result]) {
			return false
		}
	}
	return true
}

// copy appends a list of items as they are, but for reasoning that the service would refuse.
func (w *writer) copy(items gjson.Result) {
	lacksReasoning := false
	for _, item := range items.Array() {
		kind, raw := kindOf(item), item.Raw
		if kind == reasoning.kind && !w.admit(item) {
			lacksReasoning = true
			continue
		}
		if lacksReasoning && (kind == message.kind || kind == "function_call" || kind == "custom_tool_call") {
			raw, _ = sjson.Delete(raw, "id") // with it, the service would ask for the reasoning before it
		}
		if readerOf(item, kind).role == chat.Assistant {
			w.calls[callID(item)] = kind
		}
		w.items = append(w.items, json.RawMessage(raw))
	}
}

// admit reports whether an item of reasoning can be sent, and notes that it has been. After a lookup the client's copy
// of a reply also has the reasoning of that.
func (w *writer) admit(item gjson.Result) bool {
	encrypted := item.Get("encrypted_content").Str
	if w.NoReasoning || w.thought[encrypted] || encrypted == "" && w.Members["store"] == false {
		return false
	}
	if encrypted != "" {
		w.thought[encrypted] = true
	}
	return true
}

// write appends new items for m.
func (w *writer) write(m chat.Message) {
	add := func(item wire.Object) { w.items = append(w.items, wire.Encode(item)) }
	switch m.Role {
	case chat.Assistant:
		w.writeReply(m)
	case chat.Tool:
		kind := w.calls[m.CallID]
		if !slices.Contains(textualCalls, kind) {
			kind = "function_call"
		}
		add(wire.Object{"type": kind + "_output", "call_id": m.CallID, "output": contentOf(m)})
	case chat.System:
		add(wire.Object{"type": message.kind, "role": "developer", "content": contentOf(m)})
	case chat.User, chat.Note:
		add(wire.Object{"type": message.kind, "role": chat.User, "content": contentOf(m)})
	}
}

func (w *writer) writeReply(m chat.Message) {
	for _, item := range gjson.ParseBytes(m.Items).Array() {
		if kindOf(item) == reasoning.kind && item.Get("encrypted_content").Str != "" && w.admit(item) {
			w.items = append(w.items, json.RawMessage(item.Raw))
		}
	}
	if m.Text != "" {
		w.items = append(w.items, wire.Encode(wire.Object{"type": message.kind, "role": m.Role, "content": m.Text}))
	}
	var tools Tools
	if w.Native != nil {
		tools = w.Native.Tools
	}
	for _, call := range m.Calls {
		item, member, _ := tools.callItem("", completed, call)
		if member == "" { // only the client could write its result
			item, _, _ = Tools{}.callItem("", completed, call)
		}
		delete(item, "id")
		delete(item, "status")
		w.calls[call.ID], _ = item["type"].(string)
		w.items = append(w.items, wire.Encode(item))
	}
}

// mark asks for the prompt so far to be cached. Only a part of text from the user, the system or a tool can carry that.
func (w *writer) mark() {
	if len(w.items) == 0 {
		return
	}
	last := &w.items[len(w.items)-1]
	item, member := gjson.ParseBytes(*last), "content"
	if kind := kindOf(item); kind == "function_call_output" || kind == "custom_tool_call_output" {
		member = "output"
	} else if kind != message.kind || item.Get("role").Str == string(chat.Assistant) {
		return
	}
	if content := item.Get(member); content.Type == gjson.String { // the paths are valid
		*last, _ = sjson.SetBytes(*last, member, []wire.Object{textPart(content.Str)})
	}
	parts := gjson.GetBytes(*last, member).Array()
	if n := len(parts) - 1; n >= 0 && kindOf(parts[n]) == "input_text" && !parts[n].Get(openai.Breakpoint).Exists() {
		path := member + "." + strconv.Itoa(n) + "." + openai.Breakpoint
		*last, _ = sjson.SetRawBytes(*last, path, []byte(openai.ExplicitBreakpoint))
	}
}

func textPart(text string) wire.Object { return wire.Object{"type": "input_text", "text": text} }

// contentOf returns m's text, or its parts if it has media.
func contentOf(m chat.Message) any {
	if m.Media == nil {
		return m.Text
	}
	var parts []wire.Object
	for text, medium := range m.Pieces() {
		if text != "" {
			parts = append(parts, textPart(text))
		}
		if medium != nil {
			parts = append(parts, partFor(gjson.ParseBytes(medium)))
		}
	}
	return parts
}

// partFor returns the part for one in the shape of Chat Completions.
func partFor(medium gjson.Result) wire.Object {
	switch medium.Get("type").Str {
	case "image_url":
		detail := cmp.Or(medium.Get("image_url.detail").Str, "auto")
		return wire.Object{"type": "input_image", "image_url": medium.Get("image_url.url").Str, "detail": detail}
	case "file":
		part := membersOf(medium.Get("file"))
		part["type"] = "input_file"
		return part
	}
	return membersOf(medium)
}
