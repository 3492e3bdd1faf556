package anthropic_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/wire/anthropic"
)

func TestResultsBecomeMessagesBeforeTheUsersWords(t *testing.T) {
	messages := lab.Must(anthropic.ReadMessage(gjson.Parse(`{"role":"user","content":[
		{"type":"text","text":"Try again."},
		{"type":"tool_result","tool_use_id":"a","is_error":true,"content":[{"type":"text","text":"No such file"}]}]}`)))(t)
	lab.Equal(t, "messages", len(messages), 2)
	result, words := messages[0], messages[1]
	lab.True(t, result.Role == chat.Tool && result.CallID == "a" && result.Failed, "the result is %+v", result)
	lab.Equal(t, "the result", result.Text, "No such file")
	lab.Equal(t, "the words", words.Text, "Try again.")
}

func TestAnUnknownBlockIsNamedAndLeavesANote(t *testing.T) {
	messages, err := anthropic.ReadMessage(gjson.Parse(
		`{"role":"user","content":[{"type":"text","text":"Look:"},{"type":"hologram","of":"a cat"}]}`))
	lab.Fails(t, err, "hologram")
	lab.Contains(t, messages[0].Text, "Look:", "hologram")
}

func TestToolsWithoutASchemaAreLeftOutByName(t *testing.T) {
	tools := gjson.Parse(`[{"name":"ls","input_schema":{"type":"object"}},{"type":"web_search_20250305","name":"search"}]`)
	setup := lab.Must(anthropic.ReadSetup(gjson.Parse(`"Be brief."`), tools))(t)
	lab.Equal(t, "the tools", gjson.GetBytes(setup.Tools, "#.function.name").Raw, `["ls"]`)
	lab.Equal(t, "left out", anthropic.LeftOut(tools)[0], "search")
}
