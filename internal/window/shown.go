package window

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
)

// The words that code puts in a view. They are English whatever the conversation's language.
const (
	summaryOpening = "[Machine-written summary of the earlier conversation]\n"
	summaryClosing = "\n[End of summary]"
	requestClosing = "\n[End of summary. The request above it is the user's, word for word: it is the live one until a later message replaces it.]"
)

// longArgument is the length in bytes from which masking a reply takes an argument out of its calls.
const longArgument = 400

// SummaryText returns what stands in the view for the messages before the cut.
func (v *View) SummaryText() string {
	if v.Compaction == nil {
		return ""
	}
	return summaryText(v.Compaction.Compaction)
}

func summaryText(c *chat.Compaction) string {
	if c.Request != 0 {
		return summaryOpening + c.Summary + requestClosing
	}
	return summaryOpening + c.Summary + summaryClosing
}

// Shown returns item's message as the model gets it.
func (v *View) Shown(item *Item) chat.Message {
	m := *item.Original
	if c := item.Clip; c != nil {
		m.Text = clipped(m.Text, c)
	}
	switch {
	case item.Masked == nil:
	case m.IsObservation():
		m.Text = placeholder(item.Seq, m.Tool, item.Masked.Tokens)
	default:
		m.Reasoning, m.Calls = "", withoutLongArguments(m.Calls)
	}
	return m
}

func placeholder(seq int, tool string, tokens int) string {
	return "[OBSERVATION #" + strconv.Itoa(seq) + " MASKED: " + cmp.Or(tool, "tool") + ", " + strconv.Itoa(tokens) + " tokens]"
}

func clipped(text string, c *chat.Clip) string {
	return chat.Head(text, c.Head) + clipNotice(c) + chat.Tail(text, c.Tail)
}

func clipNotice(c *chat.Clip) string {
	return "\n[… " + strconv.Itoa(c.Missing) + " tokens of #" + strconv.Itoa(c.Seq) + " CLIPPED here …]\n"
}

// withoutLongArguments leaves long arguments out altogether: a marker in their place would be copied into new calls.
func withoutLongArguments(calls []chat.Call) []chat.Call {
	calls = slices.Clone(calls)
	for i, call := range calls {
		if len(call.Arguments) > longArgument {
			calls[i].Arguments = shortMembers(call.Arguments)
		}
	}
	return calls
}

// shortMembers returns the JSON object with only the members that fit in longArgument bytes together.
func shortMembers(object string) string {
	decoder := json.NewDecoder(strings.NewReader(object))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return "{}"
	}
	var kept [][]byte
	room := longArgument
	for decoder.More() {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return "{}"
		}
		name, _ := json.Marshal(key) // a string always encodes
		if member := slices.Concat(name, []byte(":"), value); len(member) < room {
			kept, room = append(kept, member), room-len(member)-1
		}
	}
	return "{" + string(bytes.Join(kept, []byte(","))) + "}"
}
