package wire

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// UnknownError says that a request holds something of a type that its API is not known to have.
type UnknownError struct {
	What string // such as "a block"
	Type string
}

func (e *UnknownError) Error() string {
	return fmt.Sprintf("%s of the type %s is unknown; leave it out, or send its words as text", e.What, Quote(e.Type))
}

// IsUnknown reports whether err is only an UnknownError, which an engine of the same API may well take.
func IsUnknown(err error) bool { return errors.As(err, new(*UnknownError)) }

// Quote returns a client's text as an error may show it.
func Quote(text string) string { return fmt.Sprintf("%q", chat.Line(text, quotedLength)) }

// opaque are the members that mean nothing to a model.
var opaque = []string{
	"id", "cache_control", "signature", "encrypted_content", "encrypted_index", "encrypted_stdout", "fingerprint",
}

// Note returns a block or an item that no chat template has a place for, as text that names its type and gives its
// members, but for those named in without.
func Note(value gjson.Result, without ...string) string {
	var members map[string]any
	decoder := json.NewDecoder(strings.NewReader(value.Raw))
	decoder.UseNumber()
	_ = decoder.Decode(&members) // what is no object has no members
	for _, name := range append(without, "type") {
		delete(members, name)
	}
	dropOpaque(members)
	kind := value.Get("type").Str
	if len(members) == 0 {
		return "[" + kind + "]"
	}
	return "[" + kind + ": " + Plain(members) + "]"
}

func dropOpaque(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			dropOpaque(element)
		}
	case map[string]any:
		maps.DeleteFunc(value, func(name string, member any) bool {
			text, _ := member.(string)
			isFile := name == "data" && value["type"] == "base64" || strings.HasPrefix(text, "data:")
			return isFile || slices.Contains(opaque, name)
		})
		for _, member := range value {
			dropOpaque(member)
		}
	}
}

// Plain is EncodePlain as one line of text, for JSON that a model reads.
func Plain(value any) string {
	return strings.TrimSuffix(string(EncodePlain(value)), "\n")
}
