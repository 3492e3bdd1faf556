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

	"precis/internal/engine/named"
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
	file := configFile{cmd: cmd}
	if line, err := file.load(text); err != nil {
		return fmt.Errorf("%s, line %d: %w", path, line, err)
	}
	if flag := cmd.Flag("engine"); flag != nil {
		flag.Value.(engineFlag).options.named = file.engines
	}
	return nil
}

// configFile is a settings file that is being read. It has flags, and then a section for each named engine.
type configFile struct {
	cmd      *cobra.Command
	engines  []*named.Settings
	headings []int // the line of each
}

// load reads the whole text. With an error it returns the number of the line.
func (f *configFile) load(text string) (number int, err error) {
	for i, line := range strings.Split(text, "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			f.headings = append(f.headings, i+1)
			err = f.startEngine(line)
		default:
			err = f.loadLine(line)
		}
		if err != nil {
			return i + 1, err
		}
	}
	for i, settings := range f.engines {
		if err := settings.Check(); err != nil {
			return f.headings[i], err
		}
	}
	return 0, nil
}

// engineHeading captures the name of an engine.
var engineHeading = regexp.MustCompile(`(?i)^\[\s*engine\s+"?(.*?)"?\s*\]\s*(#.*)?$`)

func (f *configFile) startEngine(heading string) error {
	groups := engineHeading.FindStringSubmatch(heading)
	if groups == nil {
		return errors.New("it is no heading of an engine; write: [engine NAME]")
	}
	settings, err := named.New(groups[1])
	if err != nil {
		return err
	}
	if slices.ContainsFunc(f.engines, func(s *named.Settings) bool { return strings.EqualFold(s.Name, settings.Name) }) {
		return fmt.Errorf("there is an engine %s already; give this one another name", settings.Name)
	}
	f.engines = append(f.engines, settings)
	return nil
}

// configValue captures a value without its quotes or a trailing comment.
var configValue = regexp.MustCompile(`^(?:"(.*?)"|'(.*?)'|(.*?))(?:\s+#.*)?$`)

// loadLine applies a line "name = value", or in an engine's section also "name MODEL = value".
func (f *configFile) loadLine(line string) error {
	name, value, found := strings.Cut(line, "=")
	if !found {
		return fmt.Errorf("it has no %q; write: name = value", "=")
	}
	value = strings.TrimSpace(value)
	if groups := configValue.FindStringSubmatch(value); groups != nil {
		value = cmp.Or(groups[1:]...)
	}
	if f.engines == nil {
		return setFlag(f.cmd, settingName(name), value)
	}
	name, model, _ := strings.Cut(strings.Join(strings.Fields(name), " "), " ")
	return f.engines[len(f.engines)-1].Set(settingName(name), model, value)
}

func settingName(written string) string {
	return strings.ToLower(strings.ReplaceAll(strings.Trim(written, "- \t"), "_", "-"))
}

// setFlag sets a flag from the file. All commands share that, so a flag of another one is skipped.
// It does not mark the flag as changed, so that a line such as "engine" may repeat.
func setFlag(cmd *cobra.Command, name, value string) error {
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
