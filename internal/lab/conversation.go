package lab

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"precis/internal/chat"
)

// Tools are the schemas of the tools that Messages calls.
var Tools = json.RawMessage(`[
	{"type":"function","function":{"name":"read_file","description":"Read a file.","parameters":
		{"type":"object","properties":{"path":{"type":"string","description":"Where it is."}},"required":["path"]}}},
	{"type":"function","function":{"name":"list_files","description":"List a folder.","parameters":
		{"type":"object","properties":{}}}}]`)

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
			messages = append(messages, chat.Message{
				Role:      chat.Assistant,
				Text:      Pick(r, "", r.text(900), r.text(60)),
				Reasoning: Pick(r, "", r.text(200)),
			})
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
		call := chat.Call{
			ID:   Pick(r, "", "same", fmt.Sprint("call_", r.Int64())),
			Name: Pick(r, "read_file", "read_file", "list_files"),
		}
		call.Arguments = Pick(r, `{"path":`+string(path)+`}`, `{"path":`+string(path)+`}`, `{"path":"cut of`, "")
		step[0].Calls = append(step[0].Calls, call)
		if r.IntN(10) > 0 {
			step = append(step, chat.Message{
				Role:   chat.Tool,
				CallID: call.ID,
				Tool:   call.Name,
				Text:   r.text(Pick(r, 3, 100, 400, 400, 6000)),
			})
		}
	}
	return step
}

// Faults names what a strict template would refuse in messages.
func Faults(messages []chat.Message) []string {
	strict := strictTemplate{next: chat.User}
	for i, m := range messages {
		strict.index = i
		if m.Role == chat.Tool {
			strict.result(m)
		} else {
			strict.turn(m)
		}
	}
	if len(strict.open) > 0 {
		return append(strict.faults, "the last call has no result")
	}
	return strict.faults
}

// strictTemplate follows a conversation as the strictest of templates would.
type strictTemplate struct {
	index  int       // of the message in hand
	open   []string  // the ids of the calls that have no result yet
	next   chat.Role // whose turn it is
	faults []string
}

func (s *strictTemplate) refuseIf(bad bool, what string) {
	if bad {
		s.faults = append(s.faults, fmt.Sprintf("message %d: %s", s.index, what))
	}
}

func (s *strictTemplate) result(m chat.Message) {
	at := slices.Index(s.open, m.CallID)
	s.refuseIf(at < 0, "a result without a call")
	if at >= 0 {
		s.open = slices.Delete(s.open, at, at+1)
	}
}

func (s *strictTemplate) turn(m chat.Message) {
	isEmpty := strings.TrimSpace(m.Text) == "" && m.Calls == nil
	s.refuseIf(len(s.open) > 0, "a call without a result")
	s.refuseIf(m.Role == chat.System && s.index > 0, "a late system message")
	s.refuseIf(m.Role != chat.System && m.Role != s.next, "roles out of turn")
	s.refuseIf(m.Role == chat.Assistant && isEmpty, "an empty reply")
	s.open = nil
	for _, call := range m.Calls {
		s.refuseIf(!json.Valid([]byte(call.Arguments)), "arguments that are no JSON")
		s.open = append(s.open, call.ID)
	}
	if m.Role == chat.User {
		s.next = chat.Assistant
	} else if m.Calls == nil {
		s.next = chat.User
	}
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
