package wire

import (
	"slices"
	"strings"

	"github.com/tidwall/gjson"
)

// IsIdle reports whether a member's value is empty or a default, and so asks for nothing.
func IsIdle(value gjson.Result) bool {
	if value.Type == gjson.JSON {
		return strings.TrimSpace(value.Raw[1:len(value.Raw)-1]) == ""
	}
	return value.Type == gjson.Null || value.Type == gjson.False || value.Raw == `""` || value.Str == "auto"
}

// Unread names the members of an object that ask for something and are not among those that are read, as
// "place.member". So a member that is newer than Précis is named too.
func Unread(place string, object gjson.Result, read ...string) (names []string) {
	if !object.IsObject() {
		return nil
	}
	for name, value := range object.ForEach {
		isCacheMark := name.Str == "cache_control" // the proxy reads those wherever they are
		if !slices.Contains(read, name.Str) && !IsIdle(value) && !isCacheMark {
			names = append(names, place+"."+name.Str)
		}
	}
	return names
}
