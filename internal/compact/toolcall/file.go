package toolcall

import (
	"encoding/json"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"precis/internal/chat"
)

// maxSearched is the bytes of a call's arguments in which its file is looked for.
const maxSearched = 1 << 10

var (
	// fileArgument matches an argument that names a file, in JSON or as an element. A model's need not be well formed.
	fileArgument = regexp.MustCompile(`(?i)(?:path|file|filename)(?:"\s*:\s*"|>\s*|=")([^"<\n]+)`)
	// printing matches a command that does nothing but print a file, or some of its lines.
	printing = regexp.MustCompile(`(?:^|")\s*(?:cat|nl|sed -n \S+)(?: -\w+)* ([\w./~-]+)\s*(?:$|")`)
)

// FileRead returns the file whose text a call asks for, or "".
func FileRead(call chat.Call) string {
	pattern := printing
	if nameHas(call.Name, "read", "view", "open", "cat") {
		pattern = fileArgument
	}
	if found := pattern.FindStringSubmatch(chat.Head(call.Arguments, maxSearched)); found != nil {
		return found[1]
	}
	return ""
}

// ReadsText reports whether a call asks for the text of a file or of a web page.
func ReadsText(call chat.Call) bool {
	return FileRead(call) != "" || strings.Contains(chat.Head(call.Arguments, maxSearched), `"url"`)
}

// FileOutdated returns the file that a call writes, edits or reads whole, and so whose earlier reads it outdates, or
// "".
func FileOutdated(call chat.Call) string {
	readsPart := strings.Contains(call.Arguments, `"offset"`) || strings.Contains(call.Arguments, `_line"`)
	if !nameHas(call.Name, "write", "edit") && (!nameHas(call.Name, "read") || readsPart) {
		return ""
	}
	if found := fileArgument.FindStringSubmatch(chat.Ends(call.Arguments, maxSearched)); found != nil {
		return found[1]
	}
	return ""
}

// nameHas reports whether one of words is a part of a name such as read_file or ReadFile.
func nameHas(name string, words ...string) bool {
	var spaced strings.Builder
	afterLower := false
	for _, r := range name {
		if afterLower && unicode.IsUpper(r) {
			spaced.WriteByte(' ')
		}
		afterLower = unicode.IsLower(r)
		spaced.WriteRune(unicode.ToLower(r))
	}
	parts := strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(parts, func(part string) bool { return slices.Contains(words, part) })
}

// Answered returns the call of reply that result answers, or an empty one.
func Answered(reply, result *chat.Message) chat.Call {
	for _, call := range Calls(reply) {
		if call.ID == result.CallID {
			return call
		}
	}
	return chat.Call{}
}

// Same reports whether two calls ask for the same, however their arguments are spaced or ordered.
func Same(a, b chat.Call) bool {
	if a.Name != b.Name || a.Arguments == b.Arguments {
		return a.Name == b.Name
	}
	var first, second any
	bothJSON := json.Unmarshal([]byte(a.Arguments), &first) == nil && json.Unmarshal([]byte(b.Arguments), &second) == nil
	return bothJSON && reflect.DeepEqual(first, second)
}
