package main

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"precis/internal/plain"
)

// otherSettings are the flags of commands other than the server, which may share its settings file.
var otherSettings = []string{"server", "conversation", "json", "format", "report", "seed", "cases", "arms", "verbose"}

// valueShape takes a value out of its quotes, and leaves out a comment after it.
var valueShape = regexp.MustCompile(`^(?:"(.*?)"|'(.*?)'|(.*?))(?:\s+#.*)?$`)

func usualConfig() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "precis", "config")
}

// readConfig sets, from the settings file, the flags that are not set yet.
func (f *flags) readConfig() error {
	given := f.given()
	content, err := os.ReadFile(f.config)
	if err != nil && !given["config"] {
		return nil // there need be none
	} else if err != nil {
		return fmt.Errorf("--config cannot be read: %w", err)
	}
	text, err := plain.Text(content)
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", f.config, err)
	}
	server, _ := serveFlags()
	for i, line := range strings.Split(text, "\n") {
		if line = strings.TrimSpace(line); line == "" || line[0] == '#' {
			continue
		}
		if err := f.setLine(line, given, server.FlagSet); err != nil {
			return fmt.Errorf("%s, line %d: %w", f.config, i+1, err)
		}
	}
	return nil
}

func (f *flags) setLine(line string, given map[string]bool, server *flag.FlagSet) error {
	name, value, found := strings.Cut(line, "=")
	name, value = strings.ToLower(strings.ReplaceAll(strings.Trim(name, "- \t"), "_", "-")), strings.TrimSpace(value)
	if found := valueShape.FindStringSubmatch(value); found != nil {
		value = found[1] + found[2] + found[3]
	}
	switch {
	case !found:
		return fmt.Errorf("it has no %q; write: name = value", "=")
	case server.Lookup(name) == nil && !slices.Contains(otherSettings, name):
		return fmt.Errorf("there is no setting %q; see --help", name)
	case f.Lookup(name) == nil || given[name]:
		return nil
	}
	if err := f.Set(name, value); err != nil {
		return fmt.Errorf("%s cannot be %q: %w", name, value, err)
	}
	return nil
}
