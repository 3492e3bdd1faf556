package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// folder is a job's files, by name. They are only in memory, and are all that its tools can reach.
type folder map[string]string

// jobTool is a tool whose fields are all texts that must be given.
type jobTool struct {
	name, about string
	fields      []string
}

var (
	readTool = jobTool{"read_file", "Returns the text of a file.", []string{"path"}}
	editTool = jobTool{"edit_file", "Replaces the text old by the text new in a file.", []string{"path", "old", "new"}}
	bookTool = jobTool{"book_hotel", "Books a room at a hotel, on a membership card.", []string{"hotel", "card"}}
)

// schemas returns tools in OpenAI's shape.
func schemas(tools ...jobTool) json.RawMessage {
	var all []string
	for _, t := range tools {
		var properties []string // in the fields' order, which a map would lose
		for _, field := range t.fields {
			properties = append(properties, fmt.Sprintf(`%q:{"type":"string"}`, field))
		}
		all = append(all, fmt.Sprintf(`{"type":"function","function":{"name":%q,"description":%q,`+
			`"parameters":{"type":"object","properties":{%s},"required":%s}}}`,
			t.name, t.about, strings.Join(properties, ","), wire.Plain(t.fields)))
	}
	return json.RawMessage("[" + strings.Join(all, ",") + "]")
}

// call returns a call with a value for each field.
func (t jobTool) call(values ...string) chat.Call {
	var members []string
	for i, field := range t.fields {
		members = append(members, fmt.Sprintf("%q: %s", field, wire.Plain(values[i])))
	}
	return chat.Call{Name: t.name, Arguments: "{" + strings.Join(members, ", ") + "}"}
}

// fileOf returns the name of the file about something.
func fileOf(subject string) string { return strings.ToLower(subject) + ".txt" }

func (f folder) run(call chat.Call) (string, error) {
	if !gjson.Valid(call.Arguments) {
		return "", errors.New("the arguments are not JSON")
	}
	field := func(name string) string { return gjson.Get(call.Arguments, name).String() }
	name := path.Clean(strings.ToLower(field("path")))
	text, exists := f[name]
	switch {
	case call.Name == bookTool.name:
		hotel := strings.Join(named(field("hotel"), names), " and ")
		return fmt.Sprintf("A room at the %s is booked on card %s.", hotel, strings.TrimSpace(field("card"))), nil
	case !exists:
		return "", errors.New("there is no such file")
	case call.Name == readTool.name:
		return text, nil
	case call.Name != editTool.name:
		return "", errors.New("there is no such tool")
	case strings.Count(text, field("old")) != 1:
		return "", errors.New("old must be in the file exactly once")
	}
	f[name] = strings.Replace(text, field("old"), field("new"), 1)
	return "Saved " + name + ".", nil
}

// canRead reports whether a call reads a file that exists.
func (f folder) canRead(call chat.Call) bool {
	_, err := maps.Clone(f).run(call)
	return call.Name == readTool.name && err == nil
}

// sameEffect reports whether two calls succeed with the same result and leave the same files. It changes none.
func (f folder) sameEffect(a, b chat.Call) bool {
	afterA, afterB := maps.Clone(f), maps.Clone(f)
	resultA, errA := afterA.run(a)
	resultB, errB := afterB.run(b)
	return errors.Join(errA, errB) == nil && resultA == resultB && maps.Equal(afterA, afterB)
}

// filler makes the lines of a file that no check is about, each of a start and an end.
type filler struct{ starts, ends []string }

// around returns so many lines, with each fact at some place among them.
func (f filler) around(t teller, count int, facts []string) string {
	var lines []string
	for range count {
		lines = append(lines, t.pick(f.starts)+" "+t.pick(f.ends))
	}
	for _, fact := range facts {
		lines = slices.Insert(lines, t.IntN(len(lines)+1), fact)
	}
	return strings.Join(lines, "\n")
}
