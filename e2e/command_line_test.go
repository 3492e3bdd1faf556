package e2e

import (
	"testing"

	"precis/internal/lab"
)

func TestEveryCommandReadsTheEnvironmentAndTheSettingsFile(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, variable := range []string{"PRECIS_DATA=" + dir, "PRECIS_CONFIG=" + write(t, "config", "keep=1\ndata="+dir)} {
		command := program("export", "an-id", "--format", "markdown")
		command.Env = append(command.Env, variable, "PRECIS_HELP=no such setting")
		output, _ := command.CombinedOutput()
		lab.Contains(t, string(output), dir+" holds no conversations")
	}
}

func TestHelpVersionAndCompletionNeedNoValidSettings(t *testing.T) {
	t.Parallel()
	for want, args := range map[string][]string{
		"precis export ID":   {"help", "export"},
		"--format NAME":      {"export", "--help"},
		"precis ":            {"version"},
		"compdef _precis":    {"completion", "zsh"},
		"complete -c precis": {"completion", "Fish"},
	} {
		command := program(args...)
		command.Env = append(command.Env, "PRECIS_CONFIG="+write(t, "config", "nonsense"))
		lab.Contains(t, string(lab.Must(command.Output())(t)), want)
	}
}
