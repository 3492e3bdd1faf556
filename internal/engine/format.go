package engine

import (
	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// A response_format of json_object asks for any JSON object. Neither llama-server nor Anthropic's API takes that as is.

// askForObject stands for that format in Anthropic's API, whose schemas cannot allow any member.
var askForObject = chat.Message{Role: chat.User, Text: "Reply with one JSON object, and no other text or code fence."}

func wantsAnyObject(r Request) bool {
	format := gjson.ParseBytes(encode(r.Options["response_format"]))
	return format.Get("type").Str == "json_object" && !format.Get("schema").Exists() && r.Options["json_schema"] == nil
}

func hasSchema(options gjson.Result) bool {
	format := options.Get("response_format")
	return format.Get("schema").IsObject() || format.Get("json_schema.schema").IsObject()
}

func mayCall(r Request) bool {
	return r.Tools != nil && gjson.ParseBytes(encode(r.Options["tool_choice"])).Str != "none"
}

// objectSchema returns the option that makes llama-server follow that format, or nil. It follows none without a schema,
// and with one the model cannot call a tool.
func objectSchema(r Request) Options {
	if !wantsAnyObject(r) || mayCall(r) {
		return nil
	}
	return Options{"response_format": Options{"type": "json_object", "schema": Options{"type": "object"}}}
}
