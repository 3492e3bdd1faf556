package anthropic

import (
	"github.com/tidwall/gjson"

	"precis/internal/wire"
)

// ListForBoth adds to this API's list of models the members that OpenAI's clients need.
func ListForBoth(list []byte) []byte {
	both, isObject := gjson.ParseBytes(list).Value().(wire.Object)
	if !isObject {
		return list
	}
	both["object"] = "list"
	models, _ := both["data"].([]any)
	for i, listed := range gjson.GetBytes(list, "data").Array() {
		if i >= len(models) {
			break
		}
		if model, isObject := models[i].(wire.Object); isObject {
			model["object"] = "model"
			model["owned_by"] = "anthropic"
			model["created"] = max(listed.Get("created_at").Time().Unix(), 0)
		}
	}
	return wire.Encode(both)
}
