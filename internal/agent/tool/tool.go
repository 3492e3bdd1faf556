// Package tool holds the tools that a model may call in a chat.
package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"precis/internal/chat"
)

// The limits of every tool.
const (
	MaxOutput = 2 << 20 // bytes in a result
	Deadline  = 2 * time.Minute
)

// Tool is something that a model may call.
type Tool struct {
	Name        string
	Description string
	Parameters  string // a JSON schema
	Approval    bool   // each call waits for the user's yes
	Unmaskable  bool   // its results are not masked unless a setting says so
	// Run returns the result. If it also returns an error, the model reads the result and then the error.
	Run func(ctx context.Context, arguments []byte) (string, error)
	// Plan replaces Run in a tool that can show what it would do before it is approved.
	Plan func(arguments []byte) (Plan, error)
}

// Set is the tools of a conversation, in a stable order so that the engine's cache holds.
type Set []Tool

// Schemas returns the set in OpenAI's shape, or nil if it is empty.
func (s Set) Schemas() json.RawMessage {
	type function struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
	}
	var schemas [][]byte
	for _, t := range s {
		f, _ := json.Marshal(function{t.Name, t.Description, json.RawMessage(t.Parameters)}) // schemas are valid JSON
		schemas = append(schemas, fmt.Appendf(nil, `{"type":"function","function":%s}`, f))
	}
	if schemas == nil {
		return nil
	}
	return fmt.Appendf(nil, "[%s]", bytes.Join(schemas, []byte(",")))
}

// Names lists the tools.
func (s Set) Names() []string {
	names := make([]string, len(s))
	for i, t := range s {
		names[i] = t.Name
	}
	return names
}

// NeedsApproval reports whether call must wait for the user.
func (s Set) NeedsApproval(call chat.Call) bool {
	i := slices.Index(s.Names(), call.Name)
	return i >= 0 && s[i].Approval
}

// Run plans call and runs it at once.
func (s Set) Run(ctx context.Context, call chat.Call) chat.Message {
	plan, err := s.Plan(call)
	if err != nil {
		return Observation(call, "", err)
	}
	return plan.Run(ctx)
}

// Observation returns the message that answers call with text and, if it failed, err.
func Observation(call chat.Call, text string, err error) chat.Message {
	if len(text) > MaxOutput {
		text = chat.Opening(text, MaxOutput) + fmt.Sprintf("\n[The output was cut at %d MB. Ask for less.]", MaxOutput>>20)
	}
	if err != nil {
		text = strings.TrimSpace(strings.TrimRight(text, "\n") + "\nError: " + err.Error())
	}
	if text == "" {
		text = "(no output)"
	}
	text = strings.ToValidUTF8(text, "\ufffd")
	return chat.Message{Role: chat.Tool, CallID: call.ID, Tool: call.Name, Text: text, Failed: err != nil}
}

// Typed adapts a function that takes its arguments as a struct.
func Typed[A any](run func(context.Context, A) (string, error)) func(context.Context, []byte) (string, error) {
	return func(ctx context.Context, raw []byte) (string, error) {
		arguments, err := decode[A](raw)
		if err != nil {
			return "", err
		}
		return run(ctx, arguments)
	}
}

func decode[A any](raw []byte) (arguments A, err error) {
	if len(bytes.TrimSpace(raw)) == 0 {
		return arguments, nil
	}
	err = json.Unmarshal(raw, &arguments)
	if wrong := new(json.UnmarshalTypeError); errors.As(err, &wrong) && wrong.Field != "" {
		return arguments, fmt.Errorf("the argument %q has the wrong type; see the tool's schema", wrong.Field)
	}
	if err != nil {
		return arguments, errors.New("the arguments are not a JSON object; call the tool again")
	}
	return arguments, nil
}

func missing(name string) error { return fmt.Errorf("the argument %q is missing", name) }
