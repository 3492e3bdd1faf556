package anthropic

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// turn is a message in this API's shape.
type turn struct {
	Role    chat.Role
	Content []json.RawMessage
	Members json.RawMessage // any others, as an object
}

func (t turn) MarshalJSON() ([]byte, error) {
	members := map[string]json.RawMessage{}
	merge(members, gjson.ParseBytes(t.Members))
	members["role"] = wire.Encode(t.Role)
	members["content"] = wire.Encode(t.Content)
	return json.Marshal(members)
}

// writer turns our messages into this API's. Each of ours keeps blocks of its own, so that the cache can end there.
type writer struct {
	turns      []turn
	noThoughts bool
	loaded     []string            // the deferred tools that the turns refer to
	uses       map[string]int      // of each call's id so far
	awaited    map[string][]string // the ids as written, of the calls that have no result yet
}

// add appends m. The next message's role decides where one of the system's may stand; it is "" at the end.
func (w *writer) add(m chat.Message, next chat.Role) {
	role := chat.User
	var content []json.RawMessage
	switch m.Role {
	case chat.Assistant:
		role, content = chat.Assistant, w.reply(m)
	case chat.Tool:
		content = []json.RawMessage{w.result(m)}
	case chat.System:
		followsUser := len(w.turns) > 0 && w.turns[len(w.turns)-1].Role == chat.User
		if kept := systemBlocks(m); kept != nil && followsUser && cmp.Or(next, chat.Assistant) == chat.Assistant {
			w.turns = append(w.turns, turn{Role: chat.System, Content: kept, Members: m.Members})
			return
		}
		if m.Text != "" {
			m.Text = "[System] " + m.Text
		}
		content, m.Members = parts(m), nil
	case chat.User, chat.Note:
		if content = keptBlocks(m); content == nil {
			content = parts(m)
		}
	}
	switch last := len(w.turns) - 1; {
	case len(content) == 0:
	case last >= 0 && w.turns[last].Role == role:
		w.turns[last].Content = append(w.turns[last].Content, content...)
	default:
		w.turns = append(w.turns, turn{Role: role, Content: content, Members: m.Members})
	}
}

// systemBlocks is keptBlocks for a system message, which may have no content and only set the effort.
func systemBlocks(m chat.Message) []json.RawMessage {
	if m.Text == "" && m.Members != nil {
		return []json.RawMessage{}
	}
	return keptBlocks(m)
}

// mark asks for the prompt so far to be cached.
func (w *writer) mark(mark json.RawMessage) {
	for _, last := range slices.Backward(w.turns) {
		if len(last.Content) > 0 {
			markLast(last.Content, mark)
			return
		}
	}
}

func markLast(blocks []json.RawMessage, mark json.RawMessage) {
	if last := len(blocks) - 1; last >= 0 && !isThought(gjson.ParseBytes(blocks[last])) {
		blocks[last], _ = sjson.SetRawBytes(blocks[last], markName, mark) // the path is valid
	}
}

func (w *writer) reply(m chat.Message) (content []json.RawMessage) {
	stored := gjson.ParseBytes(m.Blocks).Array()
	holdsMore := slices.ContainsFunc(stored, func(block gjson.Result) bool { return !isThought(block) })
	isWhole := holdsMore && keptBlocks(m) != nil
	for _, block := range stored {
		if isThought(block) && !w.noThoughts || !isThought(block) && isWhole {
			content = append(content, json.RawMessage(block.Raw))
		}
	}
	if isWhole {
		return content
	}
	m.Media = nil
	content = append(content, parts(m)...)
	for _, call := range m.Calls {
		call.ID = w.callID(call.ID)
		content = append(content, wire.Encode(toolUse(call, wire.Arguments(call))))
	}
	return content
}

var notInID = regexp.MustCompile(`[^a-zA-Z0-9_-]`)

// callID returns an id of the form that the service demands, and that no earlier call has. Other engines' may not be.
func (w *writer) callID(id string) string {
	written := notInID.ReplaceAllString(id, "_")
	if w.uses[written]++; w.uses[written] > 1 {
		written += "_" + strconv.Itoa(w.uses[written])
	}
	w.awaited[id] = append(w.awaited[id], written)
	return written
}

func (w *writer) result(m chat.Message) json.RawMessage {
	id := m.CallID
	if written := w.awaited[id]; len(written) > 0 {
		id, w.awaited[m.CallID] = written[0], written[1:]
	}
	if kept := keptBlocks(m); kept != nil && id == m.CallID {
		w.loaded = append(w.loaded, LoadedBy(&m)...)
		return kept[0]
	}
	result := wire.Object{"type": "tool_result", "tool_use_id": id, "content": m.Text}
	if m.Media != nil {
		result["content"] = parts(m)
	}
	if m.Failed {
		result["is_error"] = true
		if m.Media == nil && strings.TrimSpace(m.Text) == "" {
			result["content"] = "(no output)" // the service refuses an error that says nothing
		}
	}
	return wire.Encode(result)
}

// keptBlocks returns m's Blocks if they still say what m does, which they do not after a clip or a mask.
func keptBlocks(m chat.Message) (content []json.RawMessage) {
	if m.Blocks == nil {
		return nil
	}
	read, _ := ReadMessage(gjson.Parse(`{"role":"assistant","content":` + string(m.Blocks) + "}")) // any block is kept
	sameCall := func(a, b chat.Call) bool { return a.ID == b.ID && members(a) == members(b) }
	if len(read) == 0 || read[0].Text != m.Text || !slices.EqualFunc(read[0].Calls, m.Calls, sameCall) {
		return nil
	}
	_ = json.Unmarshal(m.Blocks, &content) // what is no list has no blocks
	return content
}

// members counts a call's arguments. A mask drops some, and the store may write the others with other escapes.
func members(call chat.Call) int { return len(gjson.Parse(call.Arguments).Map()) }

// parts returns m's text and media as blocks. The service refuses a block of text that has no words.
func parts(m chat.Message) (content []json.RawMessage) {
	for text, part := range m.Pieces() {
		if strings.TrimSpace(text) != "" {
			content = append(content, wire.Encode(textBlock("text", text)))
		}
		if part != nil {
			content = append(content, wire.Encode(medium(gjson.ParseBytes(part))))
		}
	}
	return content
}

// medium returns the block for a content part in OpenAI's shape.
func medium(part gjson.Result) wire.Object {
	switch kind := kindOf(part); {
	case !isTaken(part):
		return textBlock("text", "[Left out, since this model cannot take it: a part of the type "+wire.Quote(kind)+"]")
	case kind == "image_url":
		return wire.Object{"type": "image", "source": source(part.Get("image_url.url").Str)}
	}
	return wire.Object{"type": "document", "source": source(part.Get("file.file_data").Str)}
}

// isTaken reports whether this API has a block for such a part.
func isTaken(part gjson.Result) bool {
	return kindOf(part) == "image_url" || kindOf(part) == "file" && part.Get("file.file_data").Str != ""
}

// pictureStarts is how each type of picture starts, in base64.
var pictureStarts = map[string]string{"iVBORw": "image/png", "/9j/": "image/jpeg", "R0lGOD": "image/gif"}

func source(address string) wire.Object {
	kind, data, isData := strings.Cut(strings.TrimPrefix(address, "data:"), ";base64,")
	if !isData {
		return wire.Object{"type": "url", "url": address}
	}
	for start, shown := range pictureStarts {
		if strings.HasPrefix(data, start) {
			kind = shown // the service refuses a picture that is not what it is called
		}
	}
	return wire.Object{"type": "base64", "media_type": kind, "data": data}
}
