package statement

import (
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
)

// Question has a model give a short answer for each item of a list. A small model does so only after an example, and
// only if it must write the start of each item before its answer: with bare numbers it loses its place, or obeys one.
type Question struct {
	instruction string
	form        string   // the JSON schema of one answer
	opening     int      // bytes of each item that the model writes
	example     []string // items, each followed by its answer
	items       []string
}

// shownOfItem is the most bytes of an item that the model reads.
const shownOfItem = 600

// Messages returns the instruction with its example, the example's answer, and then the items.
func (q Question) Messages() []chat.Message {
	var items, answers []string
	for pair := range slices.Chunk(q.example, 2) {
		items = append(items, pair[0])
		answers = append(answers, quoted(pair[1]))
	}
	return []chat.Message{
		{Role: chat.User, Text: q.instruction + "\n\n" + numbered(items)},
		{Role: chat.Assistant, Text: object(q.keys(items), answers)},
		{Role: chat.User, Text: numbered(q.items)},
	}
}

// Schema returns the JSON schema of the reply, for an engine that can hold a model to one.
func (q Question) Schema() json.RawMessage {
	keys := q.keys(q.items)
	properties := object(keys, slices.Repeat([]string{q.form}, len(keys)))
	return json.RawMessage(`{"type": "object", "properties": ` + properties +
		`, "required": ` + quoted(keys) + `, "additionalProperties": false}`)
}

// Tokens returns the most that the reply may take.
func (q Question) Tokens(count func(string) int) int {
	const perItem = 12 // for its answer, a line break and an indent
	return count(quoted(q.keys(q.items))) + perItem*(len(q.items)+1)
}

// put asks the question, and returns the answer for each item, or "" where there is none.
func (q Question) put(ctx context.Context, ask Ask) ([]string, error) {
	reply, err := ask(ctx, q)
	if err != nil {
		return nil, err
	}
	var given map[string]string
	_, members, _ := strings.Cut(reply, "{") // a model that is not held to the schema may put words around it
	if json.NewDecoder(strings.NewReader("{"+members)).Decode(&given) != nil {
		return nil, ErrNonsense
	}
	answers := make([]string, len(q.items))
	for key, answer := range given {
		digits, _, _ := strings.Cut(key, ".")
		if n, err := strconv.Atoi(digits); err == nil && n >= 1 && n <= len(answers) {
			answers[n-1] = answer
		}
	}
	return answers, nil
}

func numbered(items []string) string {
	lines := make([]string, len(items))
	for i, item := range items {
		lines[i] = strconv.Itoa(i+1) + ". " + shown(item)
	}
	return strings.Join(lines, "\n")
}

// shown returns an item on one line, so that no part of it can pass for another.
func shown(item string) string { return oneLine(chat.Ends(item, shownOfItem/2)) }

// object returns a JSON object with its members in order.
func object(keys, values []string) string {
	members := make([]string, len(keys))
	for i, key := range keys {
		members[i] = quoted(key) + ": " + values[i]
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// keys names each of the items by its number and its first words.
func (q Question) keys(items []string) []string {
	keys := make([]string, len(items))
	for i, item := range items {
		item = oneLine(strings.Map(plainCharacter, shown(item)))
		opening := chat.Head(item, q.opening)
		if space := strings.LastIndexByte(opening, ' '); opening != item && space > 0 {
			opening = opening[:space]
		}
		keys[i] = strconv.Itoa(i+1) + ". " + opening
	}
	return keys
}

// plainCharacter leaves out what an engine's grammar would have to escape, or could take for a control token.
func plainCharacter(r rune) rune {
	if r < ' ' || strings.ContainsRune("\"\\<>[]&|\u2028\u2029", r) {
		return ' '
	}
	return r
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func quoted(value any) string {
	text, _ := json.Marshal(value) // strings always encode
	return string(text)
}
