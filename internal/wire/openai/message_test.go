package openai_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

func TestAMessageIsWrittenAsItWasRead(t *testing.T) {
	for _, message := range []string{
		`{"role":"user","content":"Hello","name":"reviewer"}`,
		`{"role":"tool","content":"4 files","tool_call_id":"a"}`,
		`{"role":"assistant","content":"","reasoning_content":"Look first.",` +
			`"tool_calls":[{"id":"a","type":"function","function":{"name":"ls","arguments":"{ \"all\": true }"}}]}`,
		`{"role":"user","content":[{"text":"Before","type":"text"},{"type":"image_url","image_url":{"url":"data:,"}},` +
			`{"text":"After","type":"text"}]}`,
	} {
		read := lab.Must(openai.ReadMessage(gjson.Parse(message)))(t)
		lab.Equal(t, "the message", string(wire.Encode(openai.NewMessages(read))), "["+message+"]")
	}
}

func TestAnUnknownRoleIsNamed(t *testing.T) {
	_, err := openai.ReadMessage(gjson.Parse(`{"role":"narrator","content":"Hello"}`))
	lab.Fails(t, err, "narrator")
}
