package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"precis/internal/lab"
)

// weather is a server built with the official SDK.
func weather() *mcp.Server {
	type place struct {
		Town string `json:"town"`
	}
	server := mcp.NewServer(&mcp.Implementation{Name: "weather"}, nil)
	forecast := func(_ context.Context, _ *mcp.CallToolRequest, p place) (*mcp.CallToolResult, any, error) {
		environment := os.Getenv("SKY") + os.Getenv("PRECIS_ENGINE_KEY") // the second must not reach it
		text := "Rain in " + p.Town + environment + strings.Repeat(", and more", 60)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil, nil
	}
	mcp.AddTool(server, &mcp.Tool{Name: "forecast", Description: "Tell the weather."}, forecast)
	return server
}

func TestMCPServersOverStdioAndHTTP(t *testing.T) {
	t.Parallel()
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(r *http.Request) *mcp.Server {
		return map[string]*mcp.Server{"Bearer a": weather()}[r.Header.Get("Authorization")]
	}, nil))
	t.Cleanup(remote.Close)
	config := write(t, "mcp.json", "\ufeff// Mine.\n"+encoded(object{"mcpServers": object{
		"a": object{
			"command":    os.Args[0],
			"env":        object{"BE_WEATHER": "1", "SKY": " ${WHEN_TOKEN}"},
			"unmaskable": []string{"forecast"},
		},
		"b":     object{"url": remote.URL, "headers": object{"Authorization": "Bearer a"}, "autoApprove": []string{"*"}},
		"unset": object{"command": "a", "env": object{"A": "${NEVER_SET}"}},
		"gone":  object{"command": "/no/such"},
		"sour":  object{"command": "sh", "args": []string{"-c", "echo No login for $0 >&2", "--key=hush-hush"}},
	}}))
	s := scripted(t, 4096, "--mcp", config, "--masking", "eager", "--keep", "0")
	s.env = []string{"PRECIS_ENGINE_KEY=hush", "WHEN_TOKEN=today"}
	s.stop().start().replies(
		calling("b_forecast", `{"town":"Graz"}`),
		calling("forecast", `{"town":"Riga"}`),
		calling("b_forecast", `{"town":7}`),
		lab.Reply{Text: "Wet."},
	)
	c := s.open("")
	turn := c.post("Weather?").until("approval")
	lab.Contains(t, turn.only("entry").texts(), "Rain in Graz")
	turn = c.send(object{"type": "approve", "id": turn.last().ID, "allow": true}).until("idle")
	lab.Contains(t, turn.only("entry").texts(), "Rain in Riga today, and", "Error: ")
	lab.Contains(t, s.lastStep().Text(), "MASKED: b_forecast", "Rain in Riga")
	withoutMCP := newServer(t, "--engine", s.URL).start().open("").opened.last()
	lab.Above(t, "tokens of tools", c.opened.last().Parts["tools"], withoutMCP.Parts["tools"]+80)
	lab.Contains(t, s.log.String(), `\"gone\" cannot be reached`, "NEVER_SET is not set", "No login for --key=…")
}
