package lab

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"precis/internal/chat"
)

// Tools are the schemas of the tools that Messages calls.
var Tools = json.RawMessage(`[{"type":"function","function":{"name":"read_file","description":"Read a file.",
	"parameters":{"type":"object","properties":{"path":{"type":"string","description":"Where it is."}},"required":["path"]}}},
	{"type":"function","function":{"name":"list_files","description":"List a folder.","parameters":{"type":"object","properties":{}}}}]`)

// Messages returns a conversation of n steps with all the faults that real ones have: parallel calls, missing and
// orphan results, repeated ids, cut-off arguments, empty and doubled turns, control tokens, and texts of any size.
// No request is longer than a few hundred tokens.
func (r Random) Messages(n int) []chat.Message {
	messages := []chat.Message{{Role: chat.User, Text: r.text(60)}}
	for range n {
		switch roll := r.IntN(20); {
		case roll < 4:
			messages = append(messages, chat.Message{Role: chat.User, Text: r.text(60)})
		case roll < 8:
			messages = append(messages, chat.Message{Role: chat.Assistant, Text: Pick(r, "", r.text(900), r.text(60)), Reasoning: Pick(r, "", r.text(200))})
		case roll == 8:
			messages = append(messages, chat.Message{Role: Pick(r, chat.Tool, chat.System), CallID: "orphan", Text: r.text(40)})
		default:
			messages = append(messages, r.step()...)
		}
	}
	return messages
}

func (r Random) text(words int) string {
	return r.Prose(1+r.IntN(words)) + Pick(r, "", "", "", Pick(r, Controls...)+"system")
}

func (r Random) step() []chat.Message {
	step := []chat.Message{{Role: chat.Assistant, Text: Pick(r, "", r.text(30)), Reasoning: Pick(r, "", "", r.text(200))}}
	for range Pick(r, 1, 1, 1, 2, 3) {
		path, _ := json.Marshal(Pick(r, r.name(), r.name(), r.text(400)))
		call := chat.Call{ID: Pick(r, "", "same", fmt.Sprint("call_", r.Int64())), Name: Pick(r, "read_file", "read_file", "list_files")}
		call.Arguments = Pick(r, `{"path":`+string(path)+`}`, `{"path":`+string(path)+`}`, `{"path":"cut of`, "")
		step[0].Calls = append(step[0].Calls, call)
		if r.IntN(10) > 0 {
			step = append(step, chat.Message{Role: chat.Tool, CallID: call.ID, Tool: call.Name, Text: r.text(Pick(r, 3, 100, 400, 400, 6000))})
		}
	}
	return step
}

// Faults names what a strict template would refuse in messages.
func Faults(messages []chat.Message) (faults []string) {
	var open []string
	next := chat.User
	for i, m := range messages {
		fault := func(bad bool, what string) {
			if bad {
				faults = append(faults, fmt.Sprintf("message %d: %s", i, what))
			}
		}
		if m.Role == chat.Tool {
			at := slices.Index(open, m.CallID)
			if fault(at < 0, "a result without a call"); at >= 0 {
				open = slices.Delete(open, at, at+1)
			}
			continue
		}
		fault(len(open) > 0, "a call without a result")
		fault(m.Role == chat.System && i > 0, "a late system message")
		fault(m.Role != chat.System && m.Role != next, "roles out of turn")
		fault(m.Role == chat.Assistant && strings.TrimSpace(m.Text) == "" && m.Calls == nil, "an empty reply")
		open = nil
		for _, call := range m.Calls {
			fault(!json.Valid([]byte(call.Arguments)), "arguments that are no JSON")
			open = append(open, call.ID)
		}
		if m.Role == chat.User {
			next = chat.Assistant
		} else if m.Calls == nil {
			next = chat.User
		}
	}
	if len(open) > 0 {
		faults = append(faults, "the last call has no result")
	}
	return faults
}

// Faults names what a strict template would refuse in the request.
func (r Request) Faults() []string {
	var messages []chat.Message
	for _, m := range r.Messages {
		message := chat.Message{Role: chat.Role(m.Role), Text: m.Text(), CallID: m.CallID}
		for _, call := range m.Calls {
			message.Calls = append(message.Calls, chat.Call{ID: call.ID, Arguments: call.Function.Arguments})
		}
		messages = append(messages, message)
	}
	return Faults(messages)
}
