package proxy

import (
	"encoding/json"
	"slices"
	"testing"
)

// FuzzItems wants a list to be valid exactly when it can be cut into valid items.
func FuzzItems(f *testing.F) {
	for _, seed := range []string{`[]`, `[1,]`, ` ["a\\", {"b":["\",]"]}, null] `, `[1],[2]`, `["]`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var want []json.RawMessage
		valid := json.Unmarshal([]byte(text), &want) == nil && want != nil
		got, ok := items(text, '[')
		ok = ok && !slices.ContainsFunc(got, func(item string) bool { return !json.Valid([]byte(item)) })
		if ok != valid || ok && len(got) != len(want) {
			t.Fatalf("%q gave %q, %t", text, got, ok)
		}
	})
}
