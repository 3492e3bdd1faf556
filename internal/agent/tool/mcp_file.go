package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"precis/internal/text/plain"
)

// The limits of an MCP file, which may hold all of another program's settings.
const (
	maxMCPFile  = 16 << 20
	maxBrackets = 100_000 // the parser recurses, and has no limit of its own
)

// mcpFile is the union of the formats in which other programs list MCP servers.
type mcpFile struct {
	MCPServers map[string]*mcpEntry // Claude Desktop, Claude Code, Cursor and most others
	Servers    map[string]*mcpEntry // VS Code's mcp.json
	Inputs     []mcpInput
	MCP        *mcpFile // VS Code's settings.json, and Gemini CLI's for the next two

	Allowed, Excluded []string // servers
}

// disables reports whether the file's allow and exclude lists turn a server off.
func (f *mcpFile) disables(server string) bool {
	return f.MCP != nil && isExcluded(server, f.MCP.Allowed, f.MCP.Excluded)
}

// isExcluded reports whether a name is excluded, or is missing from a list of the only ones allowed, which may be nil.
func isExcluded(name string, only, excluded []string) bool {
	return slices.Contains(excluded, name) || only != nil && !slices.Contains(only, name)
}

// mcpInput is a value that VS Code would prompt for.
type mcpInput struct {
	ID      string
	Default scalar
}

// ReadMCP returns the enabled servers of an MCP file, sorted by name, with their variables expanded. A missing variable
// fails only that server's Connect, so the others still work. The workspace may be "".
func ReadMCP(path, workspace string) (servers []*MCPServer, err error) {
	text, err := readSettings(path)
	if err != nil {
		return nil, fmt.Errorf("--mcp cannot be read: %w", err)
	}
	file, err := parseMCP(text)
	if err != nil {
		const example = `{"mcpServers": {"name": {"command": "…"}}}`
		return nil, fmt.Errorf("%s is no list of MCP servers (%w); it should look like %s", path, err, example)
	}
	for _, name := range slices.Sorted(maps.Keys(file.Servers)) {
		entry := cmp.Or(file.Servers[name], &mcpEntry{})
		if entry.Disabled || file.disables(name) {
			continue
		}
		if entry.Command == "" && entry.address() == "" {
			return nil, fmt.Errorf("the MCP server %q in %s needs a command or a url", name, path)
		}
		values := &variables{project: cmp.Or(workspace, projectOf(path)), inputs: file.Inputs}
		servers = append(servers, values.server(name, entry))
	}
	return servers, nil
}

// readSettings returns a file as UTF-8.
func readSettings(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content, err := io.ReadAll(io.LimitReader(file, maxMCPFile+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxMCPFile {
		return nil, fmt.Errorf("%s is larger than %d MB; copy what is needed to a file of its own", path, maxMCPFile>>20)
	}
	text, err := plain.Text(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return []byte(text), nil
}

// parseMCP returns a file with all of its servers in Servers.
func parseMCP(text []byte) (file mcpFile, err error) {
	if text, err = standardJSON(text); err != nil {
		return file, err
	}
	if err := json.Unmarshal(text, &file); err != nil {
		return file, explainTypeError(err)
	}
	if file.MCPServers != nil {
		file.Servers = file.MCPServers
	} else if file.Servers == nil && file.MCP != nil {
		file = *file.MCP
	}
	if file.Servers == nil {
		return file, errors.New("it has no mcpServers")
	}
	return file, nil
}

// standardJSON removes comments and trailing commas. Its error never quotes the file, which may hold API keys.
func standardJSON(text []byte) ([]byte, error) {
	if bytes.Count(text, []byte("{"))+bytes.Count(text, []byte("[")) > maxBrackets {
		return nil, fmt.Errorf("it has more than %d brackets", maxBrackets)
	}
	text, err := hujson.Standardize(append(text, '\n')) // a comment on the last line needs its end
	if err == nil {
		return text, nil
	}
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, errors.New("it ends too early")
	}
	var line, column int
	_, _ = fmt.Sscanf(err.Error(), "hujson: line %d, column %d", &line, &column) // each of its errors starts so
	return nil, fmt.Errorf("line %d, column %d is not JSON: check the quotes, commas and backslashes", line, column)
}

// explainTypeError rewords a JSON type error without the names of Go's types.
func explainTypeError(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("%s cannot be a JSON %s", cmp.Or(strings.ToLower(wrong.Field), "the file"), wrong.Value)
	}
	return err
}
