package responses

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// reader adds one type of item to a message.
type reader struct {
	role chat.Role
	read func(m *chat.Message, item gjson.Result) error
}

// readers holds every type of item but a message, whose role is its own.
var readers = map[string]reader{
	"reasoning": {chat.Assistant, readReasoning},

	"agent_message": {chat.User, readAgentMessage},

	"function_call":    {chat.Assistant, readFunctionCall},
	"custom_tool_call": {chat.Assistant, readCustomCall},
	"tool_search_call": {chat.Assistant, callOf(toolSearch, "arguments")},
	"local_shell_call": {chat.Assistant, callOf("local_shell", "action")},
	"shell_call":       {chat.Assistant, callOf("shell", "action")},
	"apply_patch_call": {chat.Assistant, callOf("apply_patch", "operation")},
	"computer_call":    {chat.Assistant, callOf("computer", "action")},
	"clock_call":       {chat.Assistant, callOf("clock", "arguments")},

	"function_call_output":    {chat.Tool, readOutput},
	"custom_tool_call_output": {chat.Tool, readOutput},
	"local_shell_call_output": {chat.Tool, readOutput},
	"apply_patch_call_output": {chat.Tool, readOutput},
	"clock_call_output":       {chat.Tool, readOutput},
	"tool_search_output":      {chat.Tool, readFoundTools},
	"shell_call_output":       {chat.Tool, readNotedOutput},
	"computer_call_output":    {chat.Tool, readScreenshot},

	// What OpenAI's own servers did, or told the model.
	"web_search_call":            {chat.Assistant, readNote},
	"file_search_call":           {chat.Assistant, readNote},
	"code_interpreter_call":      {chat.Assistant, readNote},
	"image_generation_call":      {chat.Assistant, readNote},
	"mcp_call":                   {chat.Assistant, readNote},
	"mcp_list_tools":             {chat.Assistant, readNote},
	"mcp_approval_request":       {chat.Assistant, readNote},
	"multi_agent_call":           {chat.Assistant, readNote},
	"multi_agent_call_output":    {chat.Assistant, readNote},
	"program":                    {chat.Assistant, readNote},
	"program_output":             {chat.Assistant, readNote},
	"video_metadata_call":        {chat.Assistant, readNote},
	"video_read_call":            {chat.Assistant, readNote},
	"video_metadata_call_output": {chat.System, readNote},
	"video_read_call_output":     {chat.System, readNote},
	"mcp_approval_response":      {chat.System, readNote},
	"configuration_update":       {chat.System, readNote},
	"current_time_reminder":      {chat.System, readNote},
	"reasoning_deadline":         {chat.System, readNote},
}

// readerOf returns the reader for an item. One of an unknown type is taken for what its type and members suggest.
func readerOf(item gjson.Result, kind string) reader {
	if known, isKnown := readers[kind]; isKnown {
		return known
	}
	guess := reader{chat.Assistant, readNote}
	switch hasCallID := item.Get("call_id").Str != ""; {
	case hasCallID && strings.HasSuffix(kind, "_output"):
		guess = reader{chat.Tool, readNotedOutput}
	case hasCallID && strings.HasSuffix(kind, "_call"):
		guess.read = callOf(strings.TrimSuffix(kind, "_call"), "arguments")
	}
	return reader{guess.role, func(m *chat.Message, item gjson.Result) error {
		return cmp.Or[error](guess.read(m, item), &wire.UnknownError{What: "an item", Type: kind})
	}}
}

// ReadGroup is the wire.ReadFunc of this API, for the JSON of a Group. The list has one element. With a
// wire.UnknownError that is whole, and has a note for what is unknown.
func ReadGroup(group gjson.Result) ([]chat.Message, error) {
	var m chat.Message
	if group.IsObject() {
		err := json.Unmarshal([]byte(group.Raw), &m)
		return []chat.Message{m}, err
	}
	var unknown error
	for _, item := range group.Array() {
		kind := kindOf(item)
		role, err := roleOf(item, kind)
		if err != nil {
			return nil, err
		}
		m.Role = role
		read := readMessage
		if kind != "message" {
			read = readerOf(item, kind).read
		}
		if err = read(&m, item); err != nil && !wire.IsUnknown(err) {
			return nil, err
		}
		unknown = cmp.Or(unknown, err)
	}
	if m.Role != chat.Assistant && refersToFile.MatchString(group.Raw) {
		m.Items = json.RawMessage(group.Raw) // a later request may name it only by previous_response_id
	}
	return []chat.Message{m}, unknown
}

// refersToFile matches the members of a part that only the service can fetch. Within a string the quotes are escaped.
var refersToFile = regexp.MustCompile(`"file_(id|url)"\s*:\s*"`)

// readAgentMessage reads what one of Codex's agents says to another. It calls the words encrypted, but they are only if
// one of OpenAI's own models wrote them, and then they go back to one.
func readAgentMessage(m *chat.Message, item gjson.Result) error {
	return wire.ReadContent(m, item.Get("content"), func(part gjson.Result) wire.Part {
		if words := part.Get("encrypted_content").Str; words != "" {
			return wire.Part{Text: words}
		}
		read, _ := readPart(part) // an unknown one is a note
		return read
	})
}

func readMessage(m *chat.Message, item gjson.Result) error { return addContent(m, item.Get("content")) }

// addContent adds a string, or a list of parts, to m.
func addContent(m *chat.Message, content gjson.Result) error {
	var unknown error
	earlier := m.Text
	err := wire.ReadContent(m, content, func(part gjson.Result) wire.Part {
		read, err := readPart(part)
		unknown = cmp.Or(unknown, err)
		return read
	})
	m.Text = earlier + m.Text
	return cmp.Or(err, unknown)
}

// readPart returns what stands for a part that is not text. One that only has a file's id or address becomes a note.
func readPart(part gjson.Result) (wire.Part, error) {
	switch kind := part.Get("type").Str; kind {
	case "input_image", "computer_screenshot":
		if url := part.Get("image_url").Str; url != "" {
			return wire.Medium(openai.DetailedPicture(url, part.Get("detail").Str)), nil
		}
	case "input_file":
		if data := part.Get("file_data").Str; data != "" {
			return wire.Medium(openai.File(part.Get("filename").Str, data)), nil
		}
	case "input_audio":
		if sound := part.Get(kind); sound.IsObject() {
			return wire.Medium(wire.Encode(wire.Object{"type": kind, kind: json.RawMessage(sound.Raw)})), nil
		}
	case "input_video", "encrypted_content", "refusal":
	default:
		return wire.Part{Text: wire.Note(part)}, &wire.UnknownError{What: "a part", Type: kind}
	}
	return wire.Part{Text: wire.Note(part)}, nil
}

// readReasoning takes the reasoning itself, or failing that its summary. Encrypted, it is for another maker's model.
func readReasoning(m *chat.Message, item gjson.Result) error {
	parts := item.Get("content.#.text").Array()
	if len(parts) == 0 {
		parts = item.Get("summary.#.text").Array()
	}
	texts := make([]string, len(parts))
	for i, part := range parts {
		texts[i] = part.Str
	}
	m.Reasoning += strings.Join(texts, "\n")
	return nil
}

func addCall(m *chat.Message, item gjson.Result, name, arguments string) {
	m.Calls = append(m.Calls, chat.Call{ID: callID(item), Name: name, Arguments: arguments})
}

func callID(item gjson.Result) string { return cmp.Or(item.Get("call_id").Str, item.Get("id").Str) }

func calledName(item gjson.Result) string {
	return flatName(item.Get("namespace").Str, item.Get("name").Str)
}

func readFunctionCall(m *chat.Message, item gjson.Result) error {
	addCall(m, item, calledName(item), item.Get("arguments").String())
	return nil
}

func readCustomCall(m *chat.Message, item gjson.Result) error {
	addCall(m, item, calledName(item), wire.Plain(wire.Object{customInput: item.Get("input").Str}))
	return nil
}

// callOf reads the calls to a tool that is built into the API, whose arguments are in the given member.
func callOf(tool, member string) func(*chat.Message, gjson.Result) error {
	return func(m *chat.Message, item gjson.Result) error {
		addCall(m, item, tool, cmp.Or(item.Get(member).Raw, "{}"))
		return nil
	}
}

func readOutput(m *chat.Message, item gjson.Result) error {
	m.CallID = callID(item)
	m.Failed = item.Get("status").Str == "failed"
	return addContent(m, item.Get("output"))
}

func readNotedOutput(m *chat.Message, item gjson.Result) error {
	m.CallID = callID(item)
	m.Text = wire.Note(item, "call_id", "status")
	return nil
}

func readScreenshot(m *chat.Message, item gjson.Result) error {
	m.CallID = callID(item)
	return addContent(m, gjson.Parse("["+item.Get("output").Raw+"]"))
}

// readFoundTools gives only the names, since the tools themselves join the request's.
func readFoundTools(m *chat.Message, item gjson.Result) error {
	m.CallID = callID(item)
	found := ReadTools(item.Get("tools").Array())
	m.Text = "Tools found, which you can call now: " + cmp.Or(strings.Join(found.names, ", "), "none")
	return nil
}

func readNote(m *chat.Message, item gjson.Result) error {
	var without []string
	if item.Get("type").Str == "image_generation_call" {
		without = []string{"result"} // a picture, in base64
	}
	if m.Text != "" && !strings.HasSuffix(m.Text, "\n") {
		m.Text += "\n"
	}
	m.Text += wire.Note(item, without...) + "\n"
	return nil
}
