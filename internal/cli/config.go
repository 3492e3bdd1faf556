package cli

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"precis/internal/text/plain"
)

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
	known := allSettings()
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if err := f.setLine(line, given, known); err != nil {
			return fmt.Errorf("%s, line %d: %w", f.config, i+1, err)
		}
	}
	return nil
}

// allSettings returns the flags of every command, since they all share one settings file.
func allSettings() []string {
	names := command(serve).flagNames()
	for _, c := range commands() {
		names = append(names, c.flagNames()...)
	}
	return names
}

func (f *flags) setLine(line string, given map[string]bool, known []string) error {
	name, value, found := strings.Cut(line, "=")
	name = strings.ToLower(strings.ReplaceAll(strings.Trim(name, "- \t"), "_", "-"))
	value = strings.TrimSpace(value)
	if forms := valueShape.FindStringSubmatch(value); forms != nil {
		value = cmp.Or(forms[1:]...)
	}
	switch {
	case !found:
		return fmt.Errorf("it has no %q; write: name = value", "=")
	case !slices.Contains(known, name):
		return fmt.Errorf("there is no setting %q; see --help", name)
	case f.Lookup(name) == nil || given[name]:
		return nil
	}
	if err := f.Set(name, value); err != nil {
		return fmt.Errorf("%s cannot be %q: %w", name, value, err)
	}
	return nil
}
