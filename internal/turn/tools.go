package turn

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
)

// terse returns tool schemas with only the first sentence of each tool's description, and none for its parameters.
// Names, types and order stay.
func terse(tools json.RawMessage) json.RawMessage {
	var short []string
	for _, tool := range gjson.ParseBytes(tools).Array() {
		short = append(short, terseTool(tool))
	}
	all := []byte("[" + strings.Join(short, ",") + "]")
	if short == nil || !json.Valid(all) {
		return tools
	}
	return all
}

// Each deletion copies the whole schema, so these limits bound the work. Descriptions beyond them are kept.
const (
	maxDescriptions = 1000
	maxSchemaDepth  = 32
)

func terseTool(tool gjson.Result) string {
	text := tool.Raw
	paths := descriptionsIn(tool.Get("function.parameters"), "function.parameters", maxSchemaDepth)
	for _, path := range paths[:min(len(paths), maxDescriptions)] {
		if shorter, err := sjson.Delete(text, path); err == nil {
			text = shorter
		}
	}
	about := tool.Get("function.description").Str
	first := firstSentence(about)
	if first == about {
		return text
	}
	if shorter, err := sjson.Set(text, "function.description", first); err == nil {
		return shorter
	}
	return text
}

// descriptionsIn returns the JSON paths of the descriptions in the schema at path.
// A parameter that is itself named "description" is an object, not a string, and is not listed.
func descriptionsIn(schema gjson.Result, path string, depth int) (paths []string) {
	if schema.Type != gjson.JSON || depth == 0 {
		return nil
	}
	schema.ForEach(func(key, value gjson.Result) bool {
		inner := path + "." + gjson.Escape(key.String())
		if key.Str == "description" && value.Type == gjson.String {
			paths = append(paths, inner)
		}
		paths = append(paths, descriptionsIn(value, inner, depth-1)...)
		return true
	})
	return paths
}

func firstSentence(text string) string {
	for _, stop := range []string{". ", ".\n"} {
		if before, _, found := strings.Cut(text, stop); found {
			text = before + "."
		}
	}
	return text
}
