package catalogue

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
)

// maxDepth bounds the work on a schema, each level of which is parsed anew. What lies deeper is shown as it came.
const maxDepth = 32

// schemaText returns a tool as an offer shows it: one line of JSON, with every word of its descriptions.
func schemaText(name, description string, parameters gjson.Result) string {
	var text strings.Builder
	text.WriteString(`{"name":` + quoted(name))
	if description != "" {
		text.WriteString(`,"description":` + quoted(description))
	}
	if parameters.IsObject() {
		text.WriteString(`,"parameters":`)
		writeValue(&text, parameters, "", maxDepth)
	}
	return text.String() + "}"
}

// writeValue writes a value, which stands under key, without white space, needless escapes or idle members.
func writeValue(text *strings.Builder, value gjson.Result, key string, depth int) {
	switch {
	case value.Type == gjson.String:
		text.WriteString(quoted(value.Str))
	case value.Type != gjson.JSON || depth == 0:
		text.WriteString(value.Get("@ugly").Raw)
	case value.IsArray():
		text.WriteString("[")
		for i, element := range value.Array() {
			if i > 0 {
				text.WriteString(",")
			}
			writeValue(text, element, "", depth-1)
		}
		text.WriteString("]")
	default:
		writeObject(text, value, key, depth)
	}
}

func writeObject(text *strings.Builder, object gjson.Result, key string, depth int) {
	text.WriteString("{")
	comma := ""
	for name, member := range object.ForEach {
		if !isIdle(key, name.Str, member) {
			text.WriteString(comma + quoted(name.Str) + ":")
			writeValue(text, member, name.Str, depth-1)
			comma = ","
		}
	}
	text.WriteString("}")
}

// isIdle reports whether a member of the object under key tells a model nothing: the version of JSON Schema, or the
// title that some libraries make of a parameter's name.
func isIdle(key, name string, member gjson.Result) bool {
	repeatsKey := name == "title" && key != "" && strings.EqualFold(member.Str, strings.ReplaceAll(key, "_", " "))
	return member.Type == gjson.String && (name == "$schema" || repeatsKey)
}

// quoted returns a JSON string without the escapes that only HTML needs.
func quoted(text string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(out.String(), "\n")
}

// parameterWords returns the names, descriptions and allowed values in a schema.
func parameterWords(schema gjson.Result, depth int) (texts []string) {
	if schema.Type != gjson.JSON || depth == 0 {
		return nil
	}
	for name, member := range schema.ForEach {
		switch name.Str {
		case "description":
			texts = append(texts, member.Str)
		case "enum":
			texts = append(texts, member.Raw)
		case "properties":
			texts = append(texts, member.Get("@keys").Raw)
		}
		texts = append(texts, parameterWords(member, depth-1)...)
	}
	return texts
}
