package openai

import (
	"cmp"
	"encoding/json"
	"fmt"

	"github.com/tidwall/gjson"

	"precis/internal/wire"
)

// ResponseFormat returns the response_format for a format as the Responses and Messages APIs give it, or nil for text.
func ResponseFormat(format gjson.Result) (wire.Object, error) {
	kind := format.Get("type").Str
	schema := format.Get("schema")
	switch {
	case format.Type == gjson.Null, kind == "text":
		return nil, nil
	case kind == "json_object":
		return wire.Object{"type": kind}, nil
	case kind != "json_schema":
		return nil, fmt.Errorf("the format's type is %s; use json_schema", wire.Quote(kind))
	case !schema.IsObject():
		return nil, fmt.Errorf("a format of the type %s needs a schema, which is an object", kind)
	}
	described := wire.Object{"name": cmp.Or(format.Get("name").Str, "reply"), "schema": json.RawMessage(schema.Raw)}
	if strict := format.Get("strict"); strict.IsBool() {
		described["strict"] = strict.Bool()
	}
	if description := format.Get("description").Str; description != "" {
		described["description"] = description
	}
	return wire.Object{"type": kind, kind: described}, nil
}

// Effort returns the nearest of the three efforts that chat templates know, or "none".
func Effort(effort string) string {
	switch effort {
	case "none", "low", "medium":
		return effort
	case "minimal":
		return "low"
	}
	return "high"
}
