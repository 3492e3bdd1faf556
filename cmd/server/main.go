// Précis is a chat, an agent and a proxy for llama-server in which a conversation never runs out of window.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"strings"
	"syscall"
)

// streams are the program's standard input, output and error.
type streams struct {
	in       io.Reader
	out, err io.Writer
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the program at once
	err := run(ctx, os.Args[1:], streams{os.Stdin, os.Stdout, os.Stderr})
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "precis:", err)
		os.Exit(1)
	}
}

var commands = map[string]func(context.Context, []string, streams) error{
	"chat": chatCommand, "import": importCommand, "export": exportCommand, "backup": backupCommand, "copy": copyCommand, "doctor": doctorCommand,
	"bench": benchCommand, "eval": evalCommand,
}

func run(ctx context.Context, args []string, std streams) error {
	switch name := append(args, "")[0]; {
	case commands[name] != nil:
		return commands[name](ctx, args[1:], std)
	case name == "completion":
		return completion(ctx, args[1:], std)
	case name == "help":
		return run(ctx, append(args[1:], "--help"), std)
	case strings.TrimLeft(name, "-") == "version":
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
