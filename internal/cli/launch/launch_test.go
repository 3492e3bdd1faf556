package launch_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/cli/launch"
	"precis/internal/lab"
)

func TestEveryAgentIsToldTheAddressAndNoCommandLineShowsTheKey(t *testing.T) {
	target := launch.Target{URL: "http://127.0.0.1:7732", Key: "the-key", Model: `a "local" model`, Project: "my $app"}
	for _, agent := range launch.Agents {
		t.Run(agent.Name, func(t *testing.T) {
			dir := t.TempDir()
			command := lab.Must(agent.Command(agent.Name, target, dir, []string{"its", "own"}))(t)
			line := strings.Join(command.Args, " ")
			told := line + strings.Join(command.Env, " ")
			for _, file := range lab.Must(os.ReadDir(dir))(t) {
				told += string(lab.Must(os.ReadFile(filepath.Join(dir, file.Name())))(t))
			}
			lab.Contains(t, told, target.URL, target.Key, "Precis-Project", "my%20%24app")
			lab.Lacks(t, told, "\x00")
			lab.Lacks(t, line, target.Key)
			lab.True(t, strings.HasSuffix(line, " its own"), "the user's arguments do not end %q", line)
		})
	}
}

func TestTheWindowThatIsAdvisedWillDo(t *testing.T) {
	agent := launch.Agent{Title: "An agent", Fixed: 12_000}
	lab.Contains(t, agent.WindowWarning(12_288),
		"12,288 tokens is too small for An agent", "--ctx-size 32768", "--window 32768")
	lab.Equal(t, "advice", agent.WindowWarning(32_768), "")
}
