// Package launch configures third-party coding agents to use the proxy. It uses environment variables, arguments and
// temporary files, so the user's own settings are never changed.
package launch

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"precis/internal/chat"
	"precis/internal/platform/process"
)

// Agent is a coding agent.
type Agent struct {
	Name    string // the name of its executable
	Title   string
	Install string // the command that installs it
	Fixed   int    // about how many tokens its system prompt and tools take, with those deferred that can be

	configure func(Target) setup
}

// Target is the server that an agent is to use.
type Target struct {
	URL   string // without /v1
	Key   string
	Model string
	// Project, if set, is the name of the one that the agent's runs are in.
	Project string
	// OwnAccount says that the server passes an agent's own key or login on to a service.
	OwnAccount bool
	// Window, if set, is told to the agent, which then does its own compaction: the baseline for comparisons.
	Window int
}

// unlimitedWindow is the window reported to an agent so that it never compacts. Not all have a switch for that.
const unlimitedWindow = 10_000_000

func (t Target) compacts() bool { return t.Window > 0 }

func (t Target) window() int {
	if t.compacts() {
		return t.Window
	}
	return unlimitedWindow
}

// maxReply is the limit on output tokens that an agent is given. The proxy lowers it to what fits.
func (t Target) maxReply() int {
	const limit, shareOfWindow = 32_000, 8
	return min(limit, t.window()/shareOfWindow)
}

// setup is how an agent is started. In env and args, folderPlaceholder is replaced by the folder of the files.
type setup struct {
	env   map[string]string
	args  []string
	files map[string]string // by name
}

const folderPlaceholder = "\x00folder"

// pathOf stands for the path of one of a setup's files.
func pathOf(name string) string { return folderPlaceholder + string(filepath.Separator) + name }

type object = map[string]any

func toJSON(value any) string {
	text, _ := json.Marshal(value) // it holds only JSON types
	return string(text)
}

// Named returns the agent of that name.
func Named(name string) (Agent, error) {
	for _, a := range Agents {
		if strings.EqualFold(name, a.Name) {
			return a, nil
		}
	}
	return Agent{}, fmt.Errorf("%q is no agent that Précis can start; name one of %s. "+
		"The manual's page on the proxy says how to point others at it", name, Names())
}

// Names lists the agents.
func Names() string {
	var names []string
	for _, a := range Agents {
		names = append(names, a.Name)
	}
	return strings.Join(names, ", ")
}

// Find returns the path of the agent's program.
func (a Agent) Find() (string, error) {
	path, err := exec.LookPath(a.Name)
	if err != nil {
		return "", fmt.Errorf("%s is not on your PATH; install it with: %s", a.Title, a.Install)
	}
	return path, nil
}

// Command returns the command that runs the agent's program against a target, with the user's arguments.
// It may write files in dir, which must be private, since they can hold the key.
func (a Agent) Command(program string, target Target, dir string, args []string) (*exec.Cmd, error) {
	s := a.configure(target)
	for name, content := range s.files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return nil, fmt.Errorf("the settings for %s could not be written: %w", a.Title, err)
		}
	}
	command := exec.Command(program)
	for _, arg := range s.args {
		command.Args = append(command.Args, strings.ReplaceAll(arg, folderPlaceholder, dir))
	}
	command.Args = append(command.Args, args...)
	process.QuoteForBatchFile(command)
	command.Env = os.Environ()
	for name, value := range s.env {
		command.Env = append(command.Env, name+"="+strings.ReplaceAll(value, folderPlaceholder, dir))
	}
	return command, nil
}

// minWorkingTokens is the tokens that an agent needs beside its fixed prompt: a task, a file and a reply.
const minWorkingTokens = 2500

// WindowWarning returns advice if a window is too small for the agent, and otherwise "".
func (a Agent) WindowWarning(window int) string {
	if window >= a.Fixed+minWorkingTokens {
		return ""
	}
	const smallestUsual = 4096
	wanted := smallestUsual
	for wanted < a.Fixed+2*minWorkingTokens {
		wanted *= 2
	}
	return fmt.Sprintf("The window of %s tokens is too small for %s, whose own prompt and tools take about %s. "+
		"Start your llama-server with --ctx-size %d, or give --window %[4]d if Précis starts it.",
		chat.Number(window), a.Title, chat.Number(a.Fixed), wanted)
}
