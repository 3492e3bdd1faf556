// Package cli is the command line: it reads flags and the settings file, puts the parts together, and runs a command.
package cli

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
)

// streams are the program's standard input, output and error.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

// Main runs the command that the program's arguments name. If that fails, it ends the process.
func Main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	err := run(ctx, os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr})
	if status, ofAgent := errors.AsType[exitStatus](err); ofAgent {
		os.Exit(int(status))
	}
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "precis:", err)
		os.Exit(1)
	}
}

// command is one of the program's commands. It defines its flags and parses them before it does anything else.
type command func(ctx context.Context, args []string, std streams) error

// commands returns, by name, those other than the server.
func commands() map[string]command {
	return map[string]command{
		"backup": backupCommand,
		"bench":  benchCommand,
		"chat":   chatCommand,
		"copy":   copyCommand,
		"doctor": doctorCommand,
		"eval":   evalCommand,
		"export": exportCommand,
		"import": importCommand,
		"launch": launchCommand,
	}
}

func run(ctx context.Context, args []string, std streams) error {
	if len(args) == 0 {
		return serve(ctx, args, std)
	}
	name := args[0]
	if named, ok := commands()[name]; ok {
		return named(ctx, args[1:], std)
	}
	switch name {
	case "completion":
		return completion(args[1:], std)
	case "help":
		return run(ctx, append(args[1:], "--help"), std)
	case "version", "-version", "--version":
		_, err := fmt.Fprintln(std.out, "precis", version())
		return err
	}
	return serve(ctx, args, std)
}

// version returns the tag or commit that the program was built from.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}
