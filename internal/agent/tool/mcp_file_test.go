package tool

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"golang.org/x/text/encoding/unicode"

	"precis/internal/chat"
	"precis/internal/lab"
)

func saved(t *testing.T, dir, name, content string) string {
	path := filepath.Join(dir, name)
	lab.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
	lab.OK(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// only returns the one server of a file.
func only(t *testing.T, content string) *MCPServer {
	t.Helper()
	servers := lab.Must(ReadMCP(saved(t, t.TempDir(), "mcp.json", content), ""))(t)
	lab.Equal(t, "servers", len(servers), 1)
	return servers[0]
}

func entry(t *testing.T, fields string) *MCPServer {
	t.Helper()
	return only(t, `{"mcpServers": {"tides": {`+fields+`}}}`)
}

func TestAnMCPFileIsReadHoweverItWasSaved(t *testing.T) {
	const file = `// Mine.
{"mcpServers": {
	/* "old": {"command": "gone"}, */
	"off": {"disabled": true},
	"tides": {"command": "marée", "args": ["http://a//b", "/*,]*/", 80,], "env": {"ON": true, "NONE": null,},},
},} // The end.`
	utf16 := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder()
	for how, content := range map[string]string{
		"plain":                file,
		"with a mark and CRLF": "\ufeff" + strings.ReplaceAll(file, "\n", "\r\n"),
		"UTF-16":               lab.Must(utf16.String(file))(t),
	} {
		s := only(t, content)
		lab.Equal(t, how, fmt.Sprint(s.Command, s.Args, s.Env), "marée[http://a//b /*,]*/ 80] map[NONE: ON:true]")
	}
}

func TestEachProgramsMCPFileIsRead(t *testing.T) {
	for program, content := range map[string]string{
		"Claude Code":        `{"mcpServers": {"a": {"type": "http", "url": "http://a"}}, "projects": {}}`,
		"VS Code":            `{"inputs": [], "servers": {"a": {"type": "http", "url": "http://a"}}}`,
		"VS Code's settings": `{"editor.fontSize": 14, "mcp": {"servers": {"a": {"url": "http://a"}}}}`,
		"Windsurf":           `{"mcpServers": {"a": {"serverUrl": "http://a"}}}`,
		"Gemini CLI":         `{"mcp": {"allowed": ["a"]}, "mcpServers": {"a": {"httpUrl": "http://a", "timeout": 5}}}`,
	} {
		lab.Equal(t, program, only(t, content).URL, "http://a")
	}
}

func TestVariablesAreFilledInEveryField(t *testing.T) {
	t.Setenv("TIDE", "ebb")
	t.Setenv("EMPTY", "")
	t.Setenv("ODD", `"${TIDE}\`)
	t.Setenv("TIDE_KEY", "asked")
	for written, want := range map[string]string{
		"a${TIDE}b${env:TIDE}":           "aebbbebb",
		"${TIDE:-x} ${ABSENT:-x:y}":      "ebb x:y",
		"${EMPTY:-x}${EMPTY}":            "x",
		"${ABSENT:-}${env:ABSENT:-x}":    "x",
		"${ABSENT:-${TIDE}}/${TIDE:-{}}": "ebb/ebb",
		"${ODD}":                         `"${TIDE}\`,
		"${input:tide-key}":              "asked",
		"${userHome}${/}":                lab.Must(os.UserHomeDir())(t) + string(filepath.Separator),
		"pa$TIDE$$ ${1} ${TIDE%b} ${":    "pa$TIDE$$ ${1} ${TIDE%b} ${",
	} {
		s := entry(t, fmt.Sprintf(
			`"command": %[1]q, "args": [%[1]q], "url": %[1]q, "env": {"A": %[1]q}, "headers": {"A": %[1]q}`, written))
		for _, got := range []string{s.Command, s.Args[0], s.URL, s.Env["A"], s.Headers["A"]} {
			lab.Equal(t, written, got, want)
		}
		lab.Equal(t, written+" lacks", len(s.problems)+len(s.unset), 0)
	}
}

func TestAProjectsFileKnowsItsFolder(t *testing.T) {
	project := t.TempDir()
	saved(t, project, ".env", "# Keys\r\nexport A=pa$WORD\r\nB='from the file'\r\n")
	path := saved(t, project, ".vscode/mcp.json", `{"inputs": [{"id": "tide-port", "default": 80}], "servers": {"a": {
		"command": "a", "args": ["${workspaceFolder}", "${workspaceFolderBasename}", "${input:tide-port}"],
		"cwd": "sub", "envFile": "${workspaceFolder}/.env", "env": {"B": "own"}}}}`)
	s := lab.Must(ReadMCP(path, ""))(t)[0]
	lab.Equal(t, "args", fmt.Sprint(s.Args), fmt.Sprint([]string{project, filepath.Base(project), "80"}))
	lab.Equal(t, "env", fmt.Sprint(s.Env), "map[A:pa$WORD B:own]")
	lab.Equal(t, "folder", s.Dir, filepath.Join(project, "sub"))

	workspace := t.TempDir()
	s = lab.Must(ReadMCP(path, workspace))(t)[0]
	lab.Equal(t, "with --workspace", s.Args[0], workspace)
	lab.Contains(t, fmt.Sprint(s.problems), "envFile cannot be read")
}

// connecting returns the failure and the log of a server that cannot be connected.
func connecting(t *testing.T, s *MCPServer) string {
	var logs strings.Builder
	_, err := s.Connect(t.Context(), nil, slog.New(slog.NewTextHandler(&logs, nil)))
	s.Close()
	lab.Fails(t, err, `"tides"`)
	return logs.String() + err.Error()
}

func TestAVariableWithoutAValueIsNamed(t *testing.T) {
	for fields, want := range map[string]string{
		`"env": {"A": "${ABSENT}"}`:         "left out: the variable ABSENT is not set",
		`"headers": {"A": "${env:ABSENT}"}`: "left out: the variable ABSENT is not set",
		`"args": ["${input:absent-key}"]`:   "for ${input:absent-key}, the variable ABSENT_KEY is not set",
		`"args": ["${workspaceFolder}"]`:    "give --workspace",
		`"args": ["${config:a.b}"]`:         "only VS Code knows ${config:a.b}",
		`"args": ["${ABSENT}"]`:             "variable=ABSENT",
	} {
		lab.Contains(t, connecting(t, entry(t, `"command": "/no/such", `+fields)), want)
	}
	s := entry(t, `"command": "mcp-remote", "args": ["Authorization:${ABSENT}"], "env": {"ABSENT": "Bearer a"}`)
	lab.Equal(t, "left to the server", fmt.Sprint(s.Args, s.problems, s.unset), "[Authorization:${ABSENT}] [] []")
}

func TestABadMCPFileIsRefusedWithoutBeingQuoted(t *testing.T) {
	for content, want := range map[string]string{
		"{\n\"mcpServers\": {\"a\": {\"url\": hush123}}}":    "line 2, column 29 is not JSON",
		`{"mcpServers": {"a": {"command": "C:\hush123"}}}`:   "backslashes",
		`{"mcpServers": {"a": {"args": "hush123"}}}`:         "args cannot be a JSON string",
		`{"mcpServers": {"a": {"env": {"A": ["hush123"]}}}}`: "env cannot be a JSON array",
		`{"mcpServers": {"a": {"env": {"A": "hush123"}}}}`:   "needs a command or a url",
		`{"mcpServers": {"a": "hush123`:                      "ends too early",
		"{\"a\": \"hush123 caf\xe9\"}":                       "not valid UTF-8 or UTF-16; save it as UTF-8",
		`{"a": "hush123"}`:                                   "it has no mcpServers",
		strings.Repeat("[", maxBrackets+1):                   "more than 100000 brackets",
		strings.Repeat(" ", maxMCPFile+1):                    "larger than 16 MB",
	} {
		_, err := ReadMCP(saved(t, t.TempDir(), "mcp.json", content), "")
		lab.Fails(t, err, want)
		lab.Lacks(t, err.Error(), "hush123")
	}
}

func TestNoErrorShowsASecret(t *testing.T) {
	t.Setenv("TIDE_KEY", "hush123")
	dropping := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		panic(http.ErrAbortHandler)
	}))
	defer dropping.Close()
	for _, fields := range []string{
		`"url": "` + dropping.URL + `/mcp?key=${TIDE_KEY}"`,
		`"url": "` + dropping.URL + `/s/hush123/sse?key=hush123", "type": "sse"`,
		`"url": "` + strings.Replace(dropping.URL, "//", "//hush123@", 1) + `"`,
		`"url": "::hush123"`,
		`"command": "/no/${TIDE_KEY}"`,
	} {
		said := connecting(t, entry(t, fields))
		lab.Contains(t, said, "cannot be reached")
		lab.Lacks(t, said, "hush123")
		// The client notices a dropped connection in one of two places, and in one it quotes no address.
		if !strings.Contains(said, "connection closed") {
			lab.Contains(t, said, "…")
		}
	}
}

func TestAServerWithTheOlderTransportNeedsNoType(t *testing.T) {
	t.Setenv("TIDE_KEY", "hush123")
	server := mcp.NewServer(&mcp.Implementation{Name: "tides"}, nil)
	mcp.AddTool(server, &mcp.Tool{Name: "tide"},
		func(context.Context, *mcp.CallToolRequest, struct{}) (*mcp.CallToolResult, any, error) {
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: "High."}}}, nil, nil
		})
	remote := httptest.NewServer(mcp.NewSSEHandler(func(r *http.Request) *mcp.Server {
		return map[string]*mcp.Server{"Bearer hush123": server}[r.Header.Get("Authorization")]
	}, nil))
	defer remote.Close()
	s := entry(t, `"url": "`+remote.URL+`", "headers": {"Authorization": "Bearer ${TIDE_KEY}"}`)
	tools := lab.Must(s.Connect(t.Context(), nil, slog.New(slog.DiscardHandler)))(t)
	defer s.Close()
	lab.Equal(t, "the result", tools.Run(t.Context(), chat.Call{Name: "tide", Arguments: "{}"}).Text, "High.")
}
