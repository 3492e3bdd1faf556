package tool

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"precis/internal/chat"
	"precis/internal/lab"
)

// TestMain makes this program an MCP server when it is told where to note its calls.
func TestMain(m *testing.M) {
	notes := os.Getenv("MCP_TEST_NOTES")
	switch {
	case notes == "":
		os.Exit(m.Run())
	case os.Getenv("MCP_TEST_ADDRESS") != "":
		serveHTTP(frail(notes), os.Getenv("MCP_TEST_ADDRESS"), os.Getenv("MCP_TEST_STYLE"))
	case exists(notes + ".broken"):
		fmt.Fprintln(os.Stderr, strings.Repeat("Loading.\n", keptStderr), "No login with", os.Args[1:], os.Getenv("A_KEY"))
		os.Exit(1)
	default:
		_ = frail(notes).Run(context.Background(), &mcp.StdioTransport{})
	}
}

// frail is a server whose one tool notes each call in a file, and fails or dies on request.
func frail(notes string) *mcp.Server {
	server := mcp.NewServer(&mcp.Implementation{Name: "frail"}, nil)
	type arguments struct {
		Die  bool `json:"die,omitempty"`
		Fail bool `json:"fail,omitempty"`
	}
	act := func(_ context.Context, _ *mcp.CallToolRequest, a arguments) (*mcp.CallToolResult, any, error) {
		before, _ := os.ReadFile(notes) // the first call finds none
		err := os.WriteFile(notes, fmt.Appendln(before, "die:", a.Die), 0o600)
		fmt.Fprintln(os.Stderr, "Acting with", os.Getenv("A_KEY"))
		if a.Die {
			os.Exit(1)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "Done."}}, IsError: a.Fail}, nil, err
	}
	mcp.AddTool(server, &mcp.Tool{Name: "act"}, act)
	return server
}

func TestAnMCPServerThatDiesIsRestartedAndTheCallIsNotRepeated(t *testing.T) {
	notes := filepath.Join(t.TempDir(), "calls")
	server := &MCPServer{name: "frail", Command: os.Args[0], Env: map[string]string{"MCP_TEST_NOTES": notes}}
	var logs strings.Builder
	tools := lab.Must(server.Connect(t.Context(), nil, slog.New(slog.NewTextHandler(&logs, nil))))(t)

	fatal := tools.Run(t.Context(), chat.Call{Name: "act", Arguments: `{"die":true}`})
	next := tools.Run(t.Context(), chat.Call{Name: "act", Arguments: `{"die":false}`})
	server.Close()
	lab.True(t, fatal.Failed, "the call did not fail")
	lab.Contains(t, fatal.Text, `"frail" stopped during this call`)
	lab.Equal(t, "the next result", next.Text, "Done.")
	lab.Equal(t, "the calls made", string(lab.Must(os.ReadFile(notes))(t)), "die: true\ndie: false\n")
	lab.Contains(t, logs.String(), "an MCP server stopped", "was reconnected", "server=frail", "Acting with")
}

func TestRestartsBackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var waits []time.Duration
		var logs strings.Builder
		last := time.Now()
		sup := &supervisor{name: "broken", logger: slog.New(slog.NewTextHandler(&logs, nil))}
		sup.dial = func(context.Context) (*session, error) {
			waits = append(waits, time.Since(last))
			last = time.Now()
			return nil, errors.New("it does not start")
		}
		ctx, cancel := context.WithTimeout(t.Context(), 200*time.Second)
		defer cancel()
		sup.restart(ctx, firstBackoff)
		lab.Equal(t, "waits", fmt.Sprint(waits), "[250ms 500ms 1s 2s 4s 8s 16s 32s 1m0s 1m0s]")
		lab.Equal(t, "times logged", strings.Count(logs.String(), "it does not start"), 1)
		_, err := sup.CallTool(t.Context(), &mcp.CallToolParams{})
		lab.Fails(t, err, "the call was not made")
	})
}

func TestACallDoesNotWaitOutALongBackoff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		back := time.Now().Add(2 * time.Second)
		sup := &supervisor{
			logger: slog.New(slog.DiscardHandler), wanted: make(chan struct{}, 1), restarted: make(chan struct{}),
		}
		sup.dial = func(context.Context) (*session, error) {
			if time.Now().Before(back) {
				return nil, errors.New("it is not back")
			}
			return new(session), nil
		}
		go sup.restart(t.Context(), maxBackoff)
		lab.Must(sup.session(t.Context()))(t)
	})
}

func TestWhatAnMCPFileForbidsIsNotOffered(t *testing.T) {
	connect := func(fields string) (Set, error) {
		server := entry(t, fmt.Sprintf(`"command": %q, "env": {"MCP_TEST_NOTES": "unused"}, %s`, os.Args[0], fields))
		defer server.Close()
		return server.Connect(t.Context(), nil, slog.New(slog.DiscardHandler))
	}
	for fields, want := range map[string]string{
		`"includeTools": ["act"]`:                          "act",
		`"includeTools": ["other"]`:                        "",
		`"includeTools": ["act"], "excludeTools": ["act"]`: "",
		`"disabledTools": ["act"]`:                         "",
		`"disabledTools": ["other"]`:                       "act",
	} {
		lab.Equal(t, fields, strings.Join(lab.Must(connect(fields))(t).Names(), " "), want)
	}
	_, err := connect(`"sandboxEnabled": true`)
	lab.Fails(t, err, "asks for a sandbox")

	const servers = `"mcpServers": {"a": {"command": "a"}, "b": {"command": "b"}}`
	lab.Equal(t, "not excluded", only(t, `{"mcp": {"excluded": ["a"]}, `+servers+`}`).Command, "b")
	lab.Equal(t, "allowed", only(t, `{"mcp": {"allowed": ["a"]}, `+servers+`}`).Command, "a")
}

func TestAFileInAnMCPResultIsNamed(t *testing.T) {
	file := &mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///tides.pdf", Blob: []byte{1}}}
	lab.Contains(t, resultText(&mcp.CallToolResult{Content: []mcp.Content{file}}), "tides.pdf", "not shown")
}
