package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"

	"precis/internal/chat"
	"precis/internal/cli/launch"
)

var launchHelp = `Starts a coding agent that works through Précis, with its own compaction off:
` + launch.Names() + `. None of your settings files is changed.

It uses the Précis at --listen. If there is none, it starts one with these flags, for as long as the agent runs.
The runs in one working folder are a project, and remember one another.`

// exitStatus is a failed agent's exit code. Main exits with it, and prints nothing more.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprint("exit status ", int(s)) }

func launchCommand(std streams) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "launch [flags] AGENT [its arguments]",
		Short: "Start a coding agent that works through the proxy",
		Long:  launchHelp,
	}
	o := addServeFlags(cmd.Flags())
	cmd.Flags().SetInterspersed(false) // flags after the agent's name are the agent's
	named := cmd.Flags().String("project", "", "the `NAME` of the agent's project, in place of the working folder's")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		project, err := launchProject(*named, o.policy)
		if err != nil {
			return err
		}
		return launchAgent(cmd.Context(), o, project, args, std)
	}
	return cmd
}

// launchProject returns the name of the project that an agent works in, or "" if memory is off.
func launchProject(named string, given policyFlags) (string, error) {
	if on, isGiven := given["memory"].(bool); isGiven && !on {
		return "", nil
	}
	if named != "" {
		return chat.ProjectName(named)
	}
	folder, err := os.Getwd()
	return launch.ProjectOf(folder), err
}

// launchAgent runs the agent that args[0] names, with the other arguments, against a running server or a new one.
func launchAgent(ctx context.Context, o *serveOptions, project string, args []string, std streams) error {
	if len(args) == 0 {
		return errors.New("name an agent, one of " + launch.Names())
	}
	agent, err := launch.Named(args[0])
	if err != nil {
		return err
	}
	program, err := agent.Find()
	if err != nil {
		return err
	}
	server := &agentServer{options: o, token: cmp.Or(strings.TrimSpace(o.access.token), "none"), terminal: std.err}
	defer server.close()
	model, err := server.waitReady(ctx)
	if err != nil {
		return err
	}
	if advice := agent.WindowWarning(model.window); advice != "" {
		server.printf("%s", advice)
		defer server.printf("%s", advice) // the agent may have cleared the screen
	}
	if o.engine.clientKeys && !model.clientKeys {
		return errors.New("--client-keys needs a server that has it too, and an address in --engine")
	}
	dir, err := os.MkdirTemp("", "precis-launch-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	target := launch.Target{URL: server.url(), Key: server.token, Model: model.name, OwnAccount: model.clientKeys}
	target.Project = project
	command, err := agent.Command(program, target, dir, withoutSeparator(args[1:]))
	if err != nil {
		return err
	}
	return runInForeground(command, std)
}

// withoutSeparator drops the "--" that people put before another program's arguments.
func withoutSeparator(args []string) []string {
	if len(args) > 0 && args[0] == "--" {
		return args[1:]
	}
	return args
}

// runInForeground runs a program on the terminal. It forwards SIGTERM, and ignores Ctrl+C, which the terminal sends
// to the program itself and which must not stop the server.
func runInForeground(command *exec.Cmd, std streams) error {
	command.Stdin, command.Stdout, command.Stderr = std.in, std.out, std.err
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, stopSignals()...)
	defer signal.Stop(signals)
	if err := command.Start(); err != nil {
		return fmt.Errorf("%s did not start: %w", command.Path, err)
	}
	ended := make(chan error, 1)
	go func() { ended <- command.Wait() }()
	for {
		select {
		case received := <-signals:
			if received != os.Interrupt {
				_ = command.Process.Signal(received) // it may have ended just now
			}
		case err := <-ended:
			if exit, failed := errors.AsType[*exec.ExitError](err); failed {
				return exitStatus(max(exit.ExitCode(), 1))
			}
			return err
		}
	}
}
