package lab

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// The coding agents that tests run, by their programs' names, each in the version that the manual's figures are of.
var (
	codersFromNPM = map[string]string{
		"claude":   "@anthropic-ai/claude-code@2.1.358",
		"codex":    "@openai/codex@0.177.3",
		"opencode": "opencode-ai@1.19.5",
		"qwen":     "@qwen-code/qwen-code@0.24.4 node@22",
		"pi":       "@earendil-works/pi-coding-agent@1.11.0 node@22",
	}
	codersFromPyPI = map[string]string{
		"aider": "aider-chat==0.86.2",
		"mini":  "mini-swe-agent==2.4.6",
	}
)

// UsualCoders are the agents that every run of the tests has.
var UsualCoders = []string{"codex", "pi"}

func usualCoders() (dir string, err error) {
	for _, name := range append([]string{"claude"}, UsualCoders...) { // that one has a shorter test of its own
		if dir, err = installCoder(name); err != nil {
			break
		}
	}
	return filepath.Dir(dir), err
}

// installCoder returns the folder of an agent's package.
func installCoder(name string) (string, error) {
	dir := filepath.Join(Dir(), "agents", name)
	return dir, once(dir, func(temporary string) error {
		if packages := strings.Fields(codersFromNPM[name]); len(packages) > 0 {
			return run("npm", append([]string{"install", "--no-audit", "--no-fund", "--prefix", temporary}, packages...)...)
		}
		return run("python3", "-m", "pip", "install", "--target", temporary, codersFromPyPI[name])
	})
}

// Coder installs a coding agent. It returns the path of its program, and the variables with which that is found and
// runs.
func Coder(t testing.TB, name string) (program string, env []string) {
	t.Helper()
	npm.skipIfUnwanted(t)
	dir := Must(installCoder(name))(t)
	bin := filepath.Join(dir, "node_modules", ".bin")
	if codersFromPyPI[name] != "" {
		bin = filepath.Join(dir, "bin")
		env = append(env, "PYTHONPATH="+dir)
	}
	return filepath.Join(bin, name), append(env, "PATH="+bin+string(os.PathListSeparator)+os.Getenv("PATH"))
}
