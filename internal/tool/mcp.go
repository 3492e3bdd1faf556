package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"precis/internal/plain"
	"precis/internal/process"
)

// connectWait is how long an MCP server may take to start and list its tools.
const connectWait = time.Minute

// MCPServer is one member of the usual mcpServers object.
type MCPServer struct {
	Command  string
	Args     []string
	Env      map[string]string
	URL      string
	Type     string
	Headers  map[string]string
	Disabled bool
	// The tools that need no approval, and those whose results are never masked. A "*" names all.
	AutoApprove, AlwaysAllow, Unmaskable []string

	name   string
	caller caller
	close  func()
}

// caller is a session with a server, or the keeper of one.
type caller interface {
	CallTool(context.Context, *mcp.CallToolParams) (*mcp.CallToolResult, error)
}

// ReadMCP returns the enabled servers of an mcpServers file, by name.
func ReadMCP(path string) (servers []*MCPServer, err error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("--mcp cannot be read: %w", err)
	}
	text, _ := plain.Text(content) // what is no text is no JSON either
	var file struct{ MCPServers, Servers map[string]*MCPServer }
	err = json.Unmarshal([]byte(text), &file)
	if file.MCPServers == nil {
		file.MCPServers = file.Servers
	}
	if err != nil || file.MCPServers == nil {
		const example = `{"mcpServers": {"name": {"command": "…"}}}`
		why := cmp.Or(err, errors.New("it has no mcpServers"))
		return nil, fmt.Errorf("%s is no list of MCP servers (%w); it should look like %s", path, why, example)
	}
	for _, name := range slices.Sorted(maps.Keys(file.MCPServers)) {
		s := cmp.Or(file.MCPServers[name], &MCPServer{})
		if s.Command == "" && s.URL == "" {
			return nil, fmt.Errorf("the MCP server %q in %s needs a command or a url", name, path)
		}
		s.name = name
		if !s.Disabled {
			servers = append(servers, s)
		}
	}
	return servers, nil
}

// Connect starts or reaches the server, and returns set with its tools added. The server must then be closed.
// One that was started here is restarted if it dies, and logger is told. Its tools stay those that it first listed.
func (s *MCPServer) Connect(ctx context.Context, set Set, logger *slog.Logger) (Set, error) {
	first, err := s.dial(ctx)
	if err != nil {
		return set, fmt.Errorf("the MCP server %q cannot be reached: %w", s.name, err)
	}
	if s.URL == "" {
		k := &keeper{name: s.name, dial: s.dial, logger: logger}
		k.start(first)
		s.caller = k
		s.close = k.close
	} else {
		s.caller = first
		s.close = first.release
	}
	ctx, cancel := context.WithTimeout(ctx, connectWait)
	defer cancel()
	for offered, err := range first.Tools(ctx, nil) {
		if err != nil {
			return set, fmt.Errorf("the MCP server %q does not list its tools: %w", s.name, err)
		}
		set = append(set, s.tool(offered, set))
	}
	return set, nil
}

// Close ends the session, and the server if it was started here.
func (s *MCPServer) Close() {
	if s.close != nil {
		s.close()
	}
}

func (s *MCPServer) dial(ctx context.Context) (*session, error) {
	ctx, cancel := context.WithCancel(ctx) // a stream of events lives as long as the context that it was opened with
	defer time.AfterFunc(connectWait, cancel).Stop()
	transport, endProcess := s.transport()
	connection, err := mcp.NewClient(&mcp.Implementation{Name: "precis"}, nil).Connect(ctx, transport, nil)
	if err != nil {
		endProcess()
		cancel()
		return nil, err
	}
	release := func() {
		_ = connection.Close() // the server may have gone first
		endProcess()
		cancel()
	}
	return &session{ClientSession: connection, release: release, ended: make(chan struct{})}, nil
}

// transport returns the way to the server, and a function that ends whatever was started for it.
func (s *MCPServer) transport() (_ mcp.Transport, end func()) {
	switch {
	case s.URL != "" && strings.EqualFold(s.Type, "sse"):
		return &mcp.SSEClientTransport{Endpoint: s.URL, HTTPClient: &http.Client{Transport: s}}, func() {}
	case s.URL != "":
		return &mcp.StreamableClientTransport{Endpoint: s.URL, HTTPClient: &http.Client{Transport: s}}, func() {}
	}
	command := process.Command(context.Background(), s.Command, s.Args...)
	command.Env = Environment()
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+value)
	}
	return &mcp.CommandTransport{Command: command}, func() { process.End(command) }
}

// RoundTrip adds the server's headers to a request, unless it was redirected to another host.
func (s *MCPServer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range s.Headers {
		if mayCarry(r, name, value) {
			r.Header.Set(name, value)
		}
	}
	return http.DefaultTransport.RoundTrip(r)
}

// mayCarry reports whether r is a first request, or was redirected within its host by one that had the header.
func mayCarry(r *http.Request, name, value string) bool {
	if r.Response == nil {
		return true
	}
	before := r.Response.Request
	return before.URL.Host == r.URL.Host && before.Header.Get(name) == value
}

var unusual = regexp.MustCompile(`[^\w-]`)

func (s *MCPServer) tool(offered *mcp.Tool, others Set) Tool {
	listed := func(names []string) bool { return slices.Contains(names, offered.Name) || slices.Contains(names, "*") }
	name := unusual.ReplaceAllString(offered.Name, "_")
	for name == "recall" || slices.Contains(others.Names(), name) {
		name = unusual.ReplaceAllString(s.name, "_") + "_" + name
	}
	schema, _ := json.Marshal(offered.InputSchema) // it came from JSON
	return Tool{
		Name:        name,
		Description: offered.Description,
		Parameters:  string(schema),
		Approval:    !listed(s.AutoApprove) && !listed(s.AlwaysAllow),
		Unmaskable:  listed(s.Unmaskable),
		Run: Typed(func(ctx context.Context, arguments map[string]json.RawMessage) (string, error) {
			result, err := s.caller.CallTool(ctx, &mcp.CallToolParams{Name: offered.Name, Arguments: arguments})
			if err != nil {
				return "", err
			}
			if result.IsError {
				return "", errors.New(resultText(result))
			}
			return resultText(result), nil
		}),
	}
}

func resultText(result *mcp.CallToolResult) string {
	var texts []string
	for _, content := range result.Content {
		switch c := content.(type) {
		case *mcp.TextContent:
			texts = append(texts, c.Text)
		case *mcp.ResourceLink:
			texts = append(texts, c.URI)
		case *mcp.EmbeddedResource:
			texts = append(texts, cmp.Or(c.Resource, &mcp.ResourceContents{}).Text)
		default:
			texts = append(texts, "[The tool also returned a picture or a sound, which is not shown.]")
		}
	}
	if texts == nil && result.StructuredContent != nil {
		text, _ := json.Marshal(result.StructuredContent) // it came from JSON
		return string(text)
	}
	return strings.Join(texts, "\n")
}
