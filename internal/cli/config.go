package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"precis/internal/text/plain"
)

// loadSettings sets the flags that the command line left out: from the environment, as --engine-key from
// PRECIS_ENGINE_KEY, and else from the settings file.
func loadSettings(cmd *cobra.Command, _ []string) error {
	if err := loadEnvironment(cmd.Flags()); err != nil {
		return err
	}
	return loadConfigFile(cmd)
}

func loadEnvironment(flags *pflag.FlagSet) (failures error) {
	flags.VisitAll(func(flag *pflag.Flag) {
		variable := "PRECIS_" + strings.ToUpper(strings.ReplaceAll(flag.Name, "-", "_"))
		value := os.Getenv(variable)
		isBuiltIn := flag.Annotations[cobra.FlagSetByCobraAnnotation] != nil // --help and --version
		if value == "" || flag.Changed || isBuiltIn {
			return
		}
		flag.Changed = true
		if err := flag.Value.Set(value); err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s cannot be %q: %w", variable, value, err))
		}
	})
	return failures
}

func defaultConfigFile() string {
	dir, err := os.UserConfigDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "precis", "config")
}

func loadConfigFile(cmd *cobra.Command) error {
	config := cmd.Flag("config")
	path := config.Value.String()
	content, err := os.ReadFile(path)
	if err != nil && !config.Changed {
		return nil // the default file is optional
	} else if err != nil {
		return fmt.Errorf("--config cannot be read: %w", err)
	}
	text, err := plain.Text(content)
	if err != nil {
		return fmt.Errorf("%s cannot be read: %w", path, err)
	}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		if err := loadConfigLine(cmd, line); err != nil {
			return fmt.Errorf("%s, line %d: %w", path, i+1, err)
		}
	}
	return nil
}

// configValue captures a value without its quotes or a trailing comment.
var configValue = regexp.MustCompile(`^(?:"(.*?)"|'(.*?)'|(.*?))(?:\s+#.*)?$`)

// loadConfigLine applies a line "name = value". All commands share the file, so a flag of another one is skipped.
// It does not mark the flag as changed, so that a line such as "engine" may repeat.
func loadConfigLine(cmd *cobra.Command, line string) error {
	name, value, found := strings.Cut(line, "=")
	if !found {
		return fmt.Errorf("it has no %q; write: name = value", "=")
	}
	name = strings.ToLower(strings.ReplaceAll(strings.Trim(name, "- \t"), "_", "-"))
	value = strings.TrimSpace(value)
	if groups := configValue.FindStringSubmatch(value); groups != nil {
		value = cmp.Or(groups[1:]...)
	}
	if !hasFlag(cmd.Root(), name) {
		return fmt.Errorf("there is no setting %q; see --help", name)
	}
	flag := cmd.Flag(name)
	if flag == nil || flag.Changed {
		return nil
	}
	if err := flag.Value.Set(value); err != nil {
		return fmt.Errorf("%s cannot be %q: %w", name, value, err)
	}
	return nil
}

// hasFlag reports whether cmd, or any command under it, has a flag of that name.
func hasFlag(cmd *cobra.Command, name string) bool {
	return cmd.Flag(name) != nil ||
		slices.ContainsFunc(cmd.Commands(), func(sub *cobra.Command) bool { return hasFlag(sub, name) })
}
