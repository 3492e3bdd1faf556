package tool

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"precis/internal/chat"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// connectTimeout is how long an MCP server may take to start and list its tools.
const connectTimeout = time.Minute

// MCPServer is one server of an MCP file, with its variables filled in.
type MCPServer struct {
	// Reserved, if set, reports whether a name is taken by a server tool, so that one of its own must be renamed.
	Reserved func(name string) bool `json:"-"`

	Command string
	Args    []string
	Dir     string
	Env     map[string]string
	URL     string
	Type    string
	Headers map[string]string
	// The tools that need no approval, and those whose results are never masked. A "*" names all.
	AutoApprove, Unmaskable []string
	// The only tools to offer, unless it is nil, and those never to offer.
	Only, Excluded []string

	name     string
	secrets  []string // values from the environment, which are redacted from errors
	problems []string // why it cannot be started
	unset    []string // unset variables that were left unexpanded in Args
	stderr   stderrTail

	supervisor *supervisor // nil until it is connected
}

// Connect starts or connects to the server, and returns set with its tools added. The caller must Close it.
// A server that dies or restarts is reconnected, which is logged. Its tools stay those that it first listed.
func (s *MCPServer) Connect(ctx context.Context, set Set, logger *slog.Logger) (Set, error) {
	if s.problems != nil {
		return set, fmt.Errorf("the MCP server %q is left out: %s", s.name, strings.Join(s.problems, "; "))
	}
	for _, name := range s.unset {
		logger.Warn("a variable is not set, so an MCP server gets its name as it is written; set it if that is wrong",
			"server", s.name, "variable", name)
	}
	first, err := s.dial(ctx)
	if err != nil {
		return set, fmt.Errorf("the MCP server %q cannot be reached: %w", s.name, err)
	}
	s.supervisor = &supervisor{name: s.name, dial: s.dial, explain: s.explain, logger: logger}
	s.supervisor.start(first)
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	for offered, err := range first.Tools(ctx, nil) {
		if err != nil {
			return set, fmt.Errorf("the MCP server %q does not list its tools: %w", s.name, s.explain(err))
		}
		if !isExcluded(offered.Name, s.Only, s.Excluded) {
			set = append(set, s.tool(offered, set))
		}
	}
	return set, nil
}

// Close ends the session, and the server if it was started here.
func (s *MCPServer) Close() {
	if s.supervisor != nil {
		s.supervisor.close()
	}
}

func (s *MCPServer) tool(offered *mcp.Tool, others Set) Tool {
	listed := func(names []string) bool { return slices.Contains(names, offered.Name) || slices.Contains(names, "*") }
	name := offered.Name
	for s.Reserved != nil && s.Reserved(name) || slices.Contains(others.Names(), chat.ToolName(name)) {
		name = s.name + "_" + name
	}
	schema, _ := json.Marshal(offered.InputSchema) // it came from JSON
	return Tool{
		Name:        chat.ToolName(name),
		Description: offered.Description,
		Parameters:  string(schema),
		Approval:    !listed(s.AutoApprove),
		Unmaskable:  listed(s.Unmaskable),
		Run: Typed(func(ctx context.Context, arguments map[string]json.RawMessage) (string, error) {
			return s.call(ctx, &mcp.CallToolParams{Name: offered.Name, Arguments: arguments})
		}),
	}
}

func (s *MCPServer) call(ctx context.Context, call *mcp.CallToolParams) (string, error) {
	result, err := s.supervisor.CallTool(ctx, call)
	if err == nil && !result.IsError {
		return resultText(result), nil
	}
	if words := s.lastWords(); words != "" {
		s.supervisor.logger.Warn("a call to an MCP server failed", "server", s.name, "tool", call.Name, "stderr", words)
	}
	if err != nil {
		return "", s.redact(err)
	}
	return "", errors.New(resultText(result))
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
			texts = append(texts, resourceText(cmp.Or(c.Resource, &mcp.ResourceContents{})))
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

func resourceText(resource *mcp.ResourceContents) string {
	if resource.Text == "" && resource.Blob != nil {
		return "[The tool also returned the file " + resource.URI + ", which is not text and is not shown.]"
	}
	return resource.Text
}
