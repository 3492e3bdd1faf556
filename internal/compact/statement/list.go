package statement

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
)

// list has a model give a short answer for each of many items at once. A small model does so only after an example, and
// only if it must write the start of each item before its answer: with bare numbers it loses its place, or obeys one.
type list struct {
	instruction string
	form        string   // the JSON schema of one answer
	example     []string // items, each followed by its answer
}

const (
	openingBytes = 24 // of each item, that the model writes
	perAnswer    = 12 // tokens, with a line break and an indent
)

// about returns the question about some items.
func (l list) about(items []string, count func(string) int) Question {
	var shownItems, answers []string
	for pair := range slices.Chunk(l.example, 2) {
		shownItems = append(shownItems, pair[0])
		answers = append(answers, quoted(pair[1]))
	}
	keys := keysOf(items)
	properties := object(keys, slices.Repeat([]string{l.form}, len(keys)))
	return Question{
		Messages: []chat.Message{
			{Role: chat.User, Text: l.instruction + "\n\n" + numbered(shownItems)},
			{Role: chat.Assistant, Text: object(keysOf(shownItems), answers)},
			{Role: chat.User, Text: numbered(items)},
		},
		Schema: json.RawMessage(`{"type": "object", "properties": ` + properties +
			`, "required": ` + quoted(keys) + `, "additionalProperties": false}`),
		Tokens: count(quoted(keys)) + perAnswer*(len(items)+1),
	}
}

// answersIn returns what a reply says of each of so many items, or "" where it says nothing.
func answersIn(reply string, items int) ([]string, error) {
	var given map[string]string
	_, members, _ := strings.Cut(reply, "{") // a model that is not held to the schema may put words around it
	if json.NewDecoder(strings.NewReader("{"+members)).Decode(&given) != nil {
		return nil, ErrBadAnswer
	}
	answers := make([]string, items)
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

// object returns a JSON object with its members in order.
func object(keys, values []string) string {
	members := make([]string, len(keys))
	for i, key := range keys {
		members[i] = quoted(key) + ": " + values[i]
	}
	return "{" + strings.Join(members, ", ") + "}"
}

// keysOf names each of the items by its number and its first words.
func keysOf(items []string) []string {
	keys := make([]string, len(items))
	for i, item := range items {
		item = chat.OneLine(strings.Map(plainCharacter, shown(item)))
		opening := chat.Head(item, openingBytes)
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

func quoted(value any) string {
	text, _ := json.Marshal(value) // strings always encode
	return string(text)
}
