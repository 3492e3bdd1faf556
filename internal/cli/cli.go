// Package cli is the command line: it reads flags and the settings file, puts the parts together, and runs a command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// streams are the program's standard input, output and error.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// stopSignals returns the signals that end the program in good order.
func stopSignals() []os.Signal {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // listening for it would undo nohup
		signals = append(signals, syscall.SIGHUP)
	}
	return signals
}

// Main runs the command that the program's arguments name. If that fails, it ends the process.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	cobra.MousetrapHelpText = "" // on Windows, a double click starts the server
	err := rootCommand(streams{os.Stdin, os.Stdout, os.Stderr}).ExecuteContext(ctx)
	if status, ok := errors.AsType[exitStatus](err); ok {
		os.Exit(int(status))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "precis:", err)
		os.Exit(1)
	}
}

// rootCommand returns the server's command, with all others under it.
func rootCommand(std streams) *cobra.Command {
	root := serveCommand(std)
	root.AddCommand(
		launchCommand(std), chatCommand(std), projectsCommand(std),
		importCommand(std), exportCommand(std), backupCommand(std), copyCommand(std),
		doctorCommand(std), benchCommand(std), evalCommand(std),
	)
	root.PersistentFlags().String("config", defaultConfigFile(),
		"the settings `FILE`, with lines such as: engine = 127.0.0.1:8080")
	root.PreRunE = loadSettings
	for _, cmd := range root.Commands() {
		cmd.PreRunE = loadSettings
	}
	root.AddCommand(completionCommand(std))

	root.Version = version()
	root.SetVersionTemplate("precis {{.Version}}\n")
	root.AddCommand(&cobra.Command{
		Use:   "version",
		Short: "Print the version",
		Run:   func(*cobra.Command, []string) { _, _ = fmt.Fprintln(std.out, "precis", root.Version) },
	})

	root.SilenceErrors = true // Main prints them
	root.SilenceUsage = true
	root.SetFlagErrorFunc(func(_ *cobra.Command, err error) error { return fmt.Errorf("%w; see --help", err) })
	return root
}

// version returns the tag or commit that the program was built from.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(unknown)"
}
