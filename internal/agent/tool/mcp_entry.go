package tool

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/joho/godotenv"
)

// mcpEntry is one server as the file has it, before its variables are expanded.
type mcpEntry struct {
	Command, Cwd, EnvFile, Type string
	URL, ServerURL, HTTPURL     string // the last two are Windsurf's and Gemini CLI's
	Args                        []scalar
	Env, Headers                map[string]scalar
	Disabled, SandboxEnabled    bool

	AutoApprove, AlwaysAllow, Unmaskable []string
	// The first two are Gemini CLI's, and the last Windsurf's.
	IncludeTools, ExcludeTools, DisabledTools []string
}

func (e *mcpEntry) address() string { return cmp.Or(e.URL, e.ServerURL, e.HTTPURL) }

// scalar is a string that may be written as a number or a boolean, as ports and switches often are.
type scalar string

func (s *scalar) UnmarshalJSON(value []byte) error {
	if bytes.ContainsAny(value[:1], `"{[n`) { // a string, null, or an error
		return json.Unmarshal(value, (*string)(s))
	}
	*s = scalar(value)
	return nil
}

// server returns the server that an entry describes, with its variables expanded.
func (v *variables) server(name string, e *mcpEntry) *MCPServer {
	s := &MCPServer{
		name:        name,
		Command:     v.expand(e.Command),
		Dir:         v.path(e.Cwd),
		Env:         v.envFile(e.EnvFile),
		URL:         v.expand(e.address()),
		Type:        e.Type,
		Headers:     v.expandAll(e.Headers),
		AutoApprove: append(e.AutoApprove, e.AlwaysAllow...),
		Unmaskable:  e.Unmaskable,
		Only:        e.IncludeTools,
		Excluded:    append(e.ExcludeTools, e.DisabledTools...),
	}
	if e.SandboxEnabled && s.URL == "" {
		v.problems = append(v.problems,
			"it asks for a sandbox, and Précis has none; remove sandboxEnabled to run it without")
	}
	maps.Copy(s.Env, v.expandAll(e.Env))
	for _, argument := range e.Args {
		s.Args = append(s.Args, v.expandArgument(string(argument), s.Env))
	}
	s.secrets = v.secrets
	s.unset = v.unset
	s.problems = slices.Compact(slices.Sorted(slices.Values(v.problems)))
	return s
}

// projectOf returns the folder whose own MCP file is at path, or "" if it is no project's.
func projectOf(path string) string {
	path, _ = filepath.Abs(path) // without a working folder there is no project
	dir := filepath.Dir(path)
	if name := filepath.Base(dir); name == ".vscode" || name == ".cursor" {
		dir = filepath.Dir(dir)
	} else if filepath.Base(path) != ".mcp.json" {
		return ""
	}
	if home, _ := os.UserHomeDir(); dir == home { // the file is for all projects
		return ""
	}
	return dir
}

// path expands a path, and resolves a relative one against the project.
func (v *variables) path(written string) string {
	path := v.expand(written)
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(cmp.Or(v.project, "."), path)
}

// envFile returns the variables in a .env file, if one is named.
func (v *variables) envFile(written string) map[string]string {
	const dollar = "\ue000" // replaces "$", which the parser would expand even in a password
	env := map[string]string{}
	path := v.path(written)
	if path == "" {
		return env
	}
	text, err := readSettings(path)
	if err != nil {
		v.problems = append(v.problems, fmt.Sprintf("its envFile cannot be read (%v)", err))
		return env
	}
	parsed, err := godotenv.Unmarshal(strings.ReplaceAll(string(text), "$", dollar))
	if err != nil { // its text quotes the file
		v.problems = append(v.problems, fmt.Sprintf("its envFile %s should have lines of NAME=value", path))
	}
	for name, value := range parsed {
		env[name] = strings.ReplaceAll(value, dollar, "$")
		v.secrets = append(v.secrets, env[name])
	}
	return env
}
