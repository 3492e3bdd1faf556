package engine_test

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
)

// endless asks a service that writes what piece gives for 0, 1, 2 and so on, for as long as it is read.
func endless(t *testing.T, contentType string, piece func(number int) string) (chat.Message, error) {
	ask := hosted(t, "/v1", "m", func(w http.ResponseWriter, _ gjson.Result) {
		w.Header().Set("Content-Type", contentType)
		var err error
		for number := 0; err == nil; number++ {
			_, err = io.WriteString(w, piece(number))
		}
	})
	return ask(engine.Request{Messages: []chat.Message{{Role: chat.User, Text: "Go on."}}})
}

func TestAStreamIsCutWhateverGoesOnWithoutEnd(t *testing.T) {
	const event = `data: {"choices":[{"delta":%s}]}` + "\n\n"
	much := strings.Repeat("a", 1<<20)
	for name, delta := range map[string]func(int) string{
		"reasoning": func(int) string { return `{"reasoning_content":"` + much + `"}` },
		"arguments": func(int) string { return `{"tool_calls":[{"index":0,"function":{"arguments":"` + much + `"}}]}` },
		"calls":     func(n int) string { return fmt.Sprintf(`{"tool_calls":[{"index":%d,"function":{"name":"f"}}]}`, n) },
		"nothing":   func(int) string { return "{" + strings.Repeat(" ", 1<<20) + "}" },
	} {
		reply, err := endless(t, "text/event-stream", func(n int) string { return fmt.Sprintf(event, delta(n)) })
		lab.OK(t, err)
		lab.Equal(t, "the ending after endless "+name, reply.Ending, chat.Cut)
		lab.AtMost(t, "calls", len(reply.Calls), 1024)
	}
}

func TestAnEndlessPieceIsRefused(t *testing.T) {
	much := strings.Repeat("a", 1<<20)
	for _, c := range []struct{ contentType, piece string }{
		{"application/json", much},
		{"text/event-stream", much},
		{"text/event-stream", "data: " + much + "\n"},
	} {
		_, err := endless(t, c.contentType, func(int) string { return c.piece })
		lab.Fails(t, err, "limit of 64 MB in one piece")
	}
}
