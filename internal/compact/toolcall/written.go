// Package toolcall knows what a reply asks a program to do, whether by a call or in its text, and which of the user's
// messages are really that program's answers. It goes by the form of the text, and knows no agent's words.
package toolcall

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
)

// Written is an action that a reply ends in, for a client that has no tool calls.
type Written struct {
	chat.Call
	Start int    // the byte of the reply at which it starts
	mark  string // what opens it, which a prompt that teaches this form has too
	plain bool   // it is a block of code that need not be meant to run
}

const (
	fence       = "```"
	maxName     = 40 // bytes in the name of a language or a tag
	closingRoom = 24 // bytes that may follow a block, such as an end marker
)

var shells = []string{"bash", "sh", "shell", "zsh", "console", "powershell", "cmd"}

// Calls returns what a reply asks for: its calls, or else the action that it ends in.
func Calls(reply *chat.Message) []chat.Call {
	if len(reply.Calls) > 0 {
		return reply.Calls
	}
	if written, found := In(reply.Text); found {
		return []chat.Call{written.Call}
	}
	return nil
}

// In returns the action that text ends in: a fenced block, an element, a JSON object, or labelled lines.
func In(text string) (Written, bool) {
	text = strings.TrimSpace(text)
	for _, form := range []func(string) (Written, bool){element, fenced, object, labelled} {
		if written, found := form(text); found {
			return written, true
		}
	}
	return Written{}, false
}

func fenced(text string) (Written, bool) {
	end := strings.LastIndex(text, "\n"+fence)
	if end < 0 || len(text)-end > closingRoom {
		return Written{}, false
	}
	start := strings.LastIndex("\n"+text[:end], "\n"+fence)
	if start < 0 {
		return Written{}, false
	}
	language, body, _ := strings.Cut(text[start+len(fence):end], "\n")
	language = strings.TrimSpace(language)
	written := Written{Start: start, mark: fence + language, plain: !slices.Contains(shells, language)}
	written.Call = chat.Call{Name: language, Arguments: body}
	if !isName(language) {
		written.Name = "command"
	}
	return written, true
}

func element(text string) (Written, bool) {
	end := strings.LastIndex(text, "</")
	if end < 0 || !strings.HasSuffix(text, ">") {
		return Written{}, false
	}
	name := text[end+len("</") : len(text)-len(">")]
	start := strings.LastIndex(text[:end], "<"+name)
	if start < 0 || !isName(name) {
		return Written{}, false
	}
	body := strings.TrimPrefix(text[start+len("<"+name):end], ">")
	return Written{Call: chat.Call{Name: name, Arguments: body}, Start: start, mark: "<" + name}, true
}

// object finds a reply that is one JSON object. A prompt that teaches it shows its first key.
func object(text string) (Written, bool) {
	if !strings.HasPrefix(text, "{") || !json.Valid([]byte(text)) {
		return Written{}, false
	}
	key, _, found := strings.Cut(text[len("{"):], ":")
	call := chat.Call{Name: "command", Arguments: text}
	return Written{Call: call, mark: strings.TrimSpace(key), plain: true}, found
}

// lastLabels matches two last lines such as "Tool: search" and "Input: otters".
var lastLabels = regexp.MustCompile(`(?m)^(\pL[\pL ]{1,20}:) *([\w.-]{1,40}) *\n\pL[\pL ]{1,20}: *(.*)\z`)

func labelled(text string) (Written, bool) {
	const reach = 600 // bytes at the end
	tail := chat.Tail(text, reach)
	at := lastLabels.FindStringSubmatch(tail)
	if at == nil {
		return Written{}, false
	}
	call := chat.Call{Name: at[2], Arguments: at[3]}
	return Written{Call: call, Start: len(text) - len(at[0]), mark: at[1], plain: true}, true
}

func isName(s string) bool {
	other := func(r rune) bool { return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyz0123456789_-", r) }
	return s != "" && len(s) <= maxName && !strings.ContainsFunc(strings.ToLower(s), other)
}
