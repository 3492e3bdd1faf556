package cli

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	xterm "golang.org/x/term"

	"precis/internal/cli/terminal"
	"precis/internal/engine/named"
	"precis/internal/text/plain"
)

const chatHelp = `Chats in the terminal, in a new conversation or in the one with that id.
In a pipe, each line is a message, and only the replies go to standard output.

` + terminal.Help

func chatCommand(std streams) *cobra.Command {
	cmd := &cobra.Command{Use: "chat [ID]", Short: "Chat in the terminal", Long: chatHelp}
	c := &terminal.Chat{Out: std.out, Err: std.err, Interactive: isTerminal(std.in) && isTerminal(std.out)}
	f := cmd.Flags()
	addServerFlags(f, c)
	f.StringVar(&c.Project, "project", "", "the `NAME` of a new conversation's project; without one it has no memory")
	f.StringVar(&c.Conversation, "conversation", "", "the `ID` of the conversation to resume")
	encoding := f.String("encoding", "", "the `NAME` of a pipe's encoding if it is not Unicode, such as windows-1252")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		if len(ids) > 0 {
			c.Conversation = ids[0]
		}
		return runChat(cmd.Context(), c, std, *encoding)
	}
	return cmd
}

func addServerFlags(f *pflag.FlagSet, c *terminal.Chat) {
	f.StringVar(&c.Server, "server", "http://"+defaultListen, "the `URL` of Précis")
	f.StringVar(&c.Token, "token", "", "the server's `TOKEN`")
}

// chatServer returns the address that --server gives, which may be that of the WebSocket.
func chatServer(given string) (string, error) {
	return named.ParseServerURL(strings.TrimSuffix(strings.Replace(given, "ws://", "http://", 1), "/api/ws"), "--server")
}

func runChat(ctx context.Context, c *terminal.Chat, std streams, encoding string) (err error) {
	if c.Server, err = chatServer(c.Server); err != nil {
		return err
	}
	if !c.Interactive {
		context.AfterFunc(ctx, func() { os.Exit(1) }) // a read of standard input cannot be cancelled
		in, err := plain.ReaderAs(std.in, encoding)
		if err != nil {
			return fmt.Errorf("--encoding %s: %w", encoding, err)
		}
		c.ReadLine = pipeLines(in)
		return c.Run(ctx)
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	c.ReadLine = editedLines()
	c.Interrupts = interrupts
	return c.Run(context.WithoutCancel(ctx))
}

func pipeLines(in io.Reader) func(string) (string, error) {
	lines := bufio.NewReader(in)
	return func(string) (string, error) {
		line, err := lines.ReadString('\n')
		if errors.Is(err, plain.ErrNotUnicode) {
			return "", fmt.Errorf("standard input cannot be read: %w, or name its encoding with --encoding", err)
		}
		if line != "" && errors.Is(err, io.EOF) {
			err = nil
		}
		return strings.TrimRight(line, "\r\n"), err
	}
}

// editedLines reads with line editing and history. The terminal is in raw mode only during a read, so that Ctrl-C
// still raises the signal that stops a reply.
func editedLines() func(string) (string, error) {
	in := int(os.Stdin.Fd())
	editor := xterm.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, "")
	return func(prompt string) (string, error) {
		saved, err := xterm.MakeRaw(in)
		if err != nil {
			return "", err
		}
		defer func() { _ = xterm.Restore(in, saved) }()
		if width, height, err := xterm.GetSize(in); err == nil && width > 0 {
			_ = editor.SetSize(width, height) // it only redraws
		}
		editor.SetPrompt(prompt)
		editor.SetBracketedPasteMode(true)
		defer editor.SetBracketedPasteMode(false)
		line, err := editor.ReadLine()
		if errors.Is(err, xterm.ErrPasteIndicator) {
			return line + `\`, nil // continue, so that a paste is one message
		}
		return line, err
	}
}
