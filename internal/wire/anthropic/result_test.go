package anthropic_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
	"precis/internal/wire/anthropic"
)

func TestADocumentInAResultReachesAnyModelAsText(t *testing.T) {
	const message = `{"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": [
		{"type": "document", "source": {"type": "text", "data": "The ferry leaves at noon."}}]}]}`
	read := lab.Must(anthropic.ReadWhole(gjson.Parse(message)))(t)
	lab.Equal(t, "the result", read[0].Text, "The ferry leaves at noon.")
}
