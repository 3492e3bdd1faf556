package cli

import (
	"bufio"
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"strings"

	xterm "golang.org/x/term"

	"precis/internal/cli/terminal"
	"precis/internal/text/plain"
)

const chatUsage = `precis chat [flags] [ID]

Chats in the terminal, in a new conversation or in the one with that id. In a pipe, each line is a message,
and only the replies go to standard output.

` + terminal.Help

func chatCommand(ctx context.Context, args []string, std streams) error {
	f := newFlags(chatUsage)
	c := &terminal.Chat{Out: std.out, Err: std.err, Interactive: isTerminal(std.in) && isTerminal(std.out)}
	f.StringVar(&c.Server, "server", "http://"+usualListen, "`URL` where Précis is")
	f.StringVar(&c.Token, "token", "", "`TOKEN` the server's token")
	f.StringVar(&c.Conversation, "conversation", "", "`ID` the conversation to resume")
	ids, err := f.parse(args, std.out)
	if err != nil {
		return err
	} else if len(ids) > 0 {
		c.Conversation = ids[0]
	}
	address := strings.TrimSuffix(strings.Replace(c.Server, "ws://", "http://", 1), "/api/ws") // the socket's will do
	if c.Server, err = serverURL(address, "--server"); err != nil {
		return err
	}
	if !c.Interactive {
		context.AfterFunc(ctx, func() { os.Exit(1) }) // a read of standard input cannot be cancelled
		c.ReadLine = pipeLines(std.in)
		return c.Run(ctx)
	}
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	c.ReadLine = editedLines()
	c.Interrupts = interrupts
	return c.Run(context.WithoutCancel(ctx))
}

func pipeLines(in io.Reader) func(string) (string, error) {
	lines := bufio.NewReader(plain.Reader(in))
	return func(string) (string, error) {
		line, err := lines.ReadString('\n')
		if line != "" && errors.Is(err, io.EOF) {
			err = nil
		}
		return strings.TrimRight(line, "\r\n"), err
	}
}

// editedLines reads with line editing and history. The terminal is raw only meanwhile, so that Ctrl-C stops a reply.
func editedLines() func(string) (string, error) {
	in := int(os.Stdin.Fd())
	editor := xterm.NewTerminal(struct {
		io.Reader
		io.Writer
	}{os.Stdin, os.Stdout}, "")
	return func(prompt string) (string, error) {
		cooked, err := xterm.MakeRaw(in)
		if err != nil {
			return "", err
		}
		defer func() { _ = xterm.Restore(in, cooked) }()
		if width, height, err := xterm.GetSize(in); err == nil && width > 0 {
			_ = editor.SetSize(width, height) // it only redraws
		}
		editor.SetPrompt(prompt)
		editor.SetBracketedPasteMode(true)
		defer editor.SetBracketedPasteMode(false)
		line, err := editor.ReadLine()
		if errors.Is(err, xterm.ErrPasteIndicator) {
			return line + `\`, nil // a pasted line is no message yet
		}
		return line, err
	}
}
