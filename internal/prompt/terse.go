package prompt

import (
	"encoding/json"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
)

// crowdedPercent is the share of the window past which the fixed part leaves no room to work, so that tool schemas
// are shortened rather than every request refused.
const crowdedPercent = 90

const member = `"description"\s*:\s*"(?:[^"\\]|\\.)*"`

var (
	description   = regexp.MustCompile(member + `\s*,|,\s*` + member)
	laterSentence = regexp.MustCompile(`^("(?:[^\\]|\\.)*?\.)(?: |\\n).*`)
)

// terse returns tool schemas with only the first sentence of each tool's description, and none for its parameters.
// Names, types and order stay.
func terse(tools json.RawMessage) json.RawMessage {
	var short []string
	for _, tool := range gjson.ParseBytes(tools).Array() {
		about, parameters := tool.Get("function.description").Raw, tool.Get("function.parameters").Raw
		text := strings.Replace(tool.Raw, parameters, description.ReplaceAllString(parameters, ""), 1)
		short = append(short, strings.Replace(text, about, laterSentence.ReplaceAllString(about, `$1"`), 1))
	}
	if all := []byte("[" + strings.Join(short, ",") + "]"); short != nil && json.Valid(all) {
		return all
	}
	return tools
}
