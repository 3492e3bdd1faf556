package wire_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/wire"
)

func TestArgumentsAreAlwaysAnObject(t *testing.T) {
	for written, want := range map[string]string{`{"a": 1}`: `{"a": 1}`, `{"a": `: "{}", `[1]`: "{}", "": "{}"} {
		lab.Equal(t, written, wire.Arguments(chat.Call{Arguments: written}), want)
	}
}

func TestANoteNamesItsTypeAndLeavesOutWhatItIsTold(t *testing.T) {
	note := wire.Note(gjson.Parse(`{"type":"search_call","query":"tides","signature":"c2VhbGVk"}`), "signature")
	lab.Contains(t, note, "search_call", "tides")
	lab.Lacks(t, note, "c2VhbGVk")
}
