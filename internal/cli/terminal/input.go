package terminal

import (
	"fmt"
	"regexp"
	"strings"

	"precis/internal/chat"
	"precis/internal/live/frame"
)

// Help lists the commands.
const Help = "/compact  /pin NOTE  /rule RULE  /audit QUESTION  /regenerate  /continue  /whole  /retry  " +
	"/project NAME  /model [NAME]  /allow HOST  /quit. Ctrl-C stops a reply; a line that ends in \\ goes on."

var likeACommand = regexp.MustCompile(`^/\w+$`)

// gaugeCells is the width of the bar in the prompt.
const gaugeCells = 10

// read returns the next message, which continues after each line that ends in a backslash.
func (c *Chat) read() (string, error) {
	text, err := c.ReadLine(c.prompt())
	for err == nil && strings.HasSuffix(text, `\`) {
		var more string
		more, err = c.ReadLine("… ")
		text = strings.TrimSuffix(text, `\`) + "\n" + more
	}
	return strings.TrimSpace(text), err
}

// prompt shows how full the context window is.
func (c *Chat) prompt() string {
	g := c.gauge
	if g.Window <= 0 {
		return "> "
	}
	full := min(gaugeCells*g.Used/g.Window, gaugeCells)
	bar := strings.Repeat("█", full) + strings.Repeat("░", gaugeCells-full)
	return fmt.Sprintf("[%s %s/%s] > ", bar, chat.Number(g.Used), chat.Number(g.Window))
}

// requestFor returns what a typed line asks of the server, or nil if it asks nothing.
func (c *Chat) requestFor(line string) *frame.Request {
	command, rest, _ := strings.Cut(line, " ")
	switch command {
	case "":
		return nil
	case "/help":
		c.note(Help)
		return nil
	case "/compact", "/pin", "/rule", "/regenerate", "/continue", "/retry":
		return &frame.Request{Type: frame.Action(strings.TrimPrefix(command, "/")), Text: rest}
	case "/project":
		return &frame.Request{Type: frame.Move, Project: strings.TrimSpace(rest)}
	case "/model":
		return modelRequest(strings.TrimSpace(rest))
	case "/allow":
		return &frame.Request{Type: frame.Allow, Text: strings.TrimSpace(rest)}
	case "/whole":
		return &frame.Request{Type: frame.ReadWhole}
	case "/audit":
		return &frame.Request{Type: frame.Send, Text: rest, Audit: true}
	}
	if c.Interactive && likeACommand.MatchString(command) && line != c.doubted {
		c.doubted = line
		c.note("There is no command %s. /help lists them. Send this again if it is for the model.", command)
		return nil
	}
	return &frame.Request{Type: frame.Send, Text: line}
}

// askApproval asks the user whether a tool call may run.
func (c *Chat) askApproval(call *frame.Question) bool {
	c.note("The model wants to run %s %s", call.Name, call.Arguments)
	if rewrite := call.Rewrite; rewrite != nil {
		c.note("%s%s", rewrite.Difference, rewrite.Effect())
	}
	if !c.Interactive {
		c.note("Denied, since nobody is there to ask.")
		return false
	}
	answer, _ := c.ReadLine("Allow? [y/N] ") // a failed read denies
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
