package transfer

import (
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"precis/internal/chat"
	"precis/internal/wire/openai"
)

// Extensions holds the file extension of each format that Write knows.
var Extensions = map[string]string{formatName: ".precis.json", "openai": ".json", "markdown": ".md"}

// Active returns the setup and the messages of the active branch.
func (c *Conversation) Active() (setup chat.Setup, messages []chat.Message) {
	path := chat.Path(c.Log, len(c.Log))
	undone := chat.Undone(path)
	for i := range path {
		if e := &path[i]; e.Setup != nil {
			setup = *e.Setup
		} else if e.Kind == chat.KindMessage && !undone[e.Seq] {
			messages = append(messages, *e.Message)
		}
	}
	return setup, messages
}

// CheckFormat returns the name of a format as Write takes it.
func CheckFormat(format string) (string, error) {
	if format = strings.ToLower(strings.TrimSpace(format)); format == "" {
		return formatName, nil
	} else if Extensions[format] == "" {
		return "", chat.Errorf(chat.CodeBadRequest,
			"There is no format %q. Use precis, openai or markdown.", chat.Line(format, 40))
	}
	return format, nil
}

// Write exports c and its family: all of them in our own format, and else the original messages of their active
// branches. See Omitted.
func (c *Conversation) Write(out io.Writer, format string) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	switch format {
	case "openai":
		return encoder.Encode(openai.NewMessages(c.messages()))
	case "markdown":
		text := []string{asMarkdown(c.Title, c.messages())}
		for _, child := range c.Family {
			text = append(text, asMarkdown(tierNames[child.Tier]+": "+child.Title, child.messages()))
		}
		_, err := io.WriteString(out, strings.Join(text, "\n"))
		return err
	}
	return encoder.Encode(c.export())
}

var tierNames = map[chat.Tier]string{chat.SubAgent: "Sub-agent", chat.OneShot: "Side request"}

// messages returns those of the active branch, after its system prompt.
func (c *Conversation) messages() []chat.Message {
	setup, messages := c.Active()
	if setup.System == "" {
		return messages
	}
	return append([]chat.Message{{Role: chat.System, Text: setup.System}}, messages...)
}

func asMarkdown(title string, messages []chat.Message) string {
	var out strings.Builder
	fmt.Fprintf(&out, "# %s\n", title)
	for _, m := range messages {
		fmt.Fprintf(&out, "\n## %s\n", m.Speaker())
		if m.Reasoning != "" {
			fmt.Fprintf(&out, "\n> %s\n", strings.ReplaceAll(strings.TrimSpace(m.Reasoning), "\n", "\n> "))
		}
		if m.IsObservation() {
			out.WriteString(fenced(m.Text))
		} else if m.Text != "" {
			fmt.Fprintf(&out, "\n%s\n", m.Text)
		}
		for _, call := range m.Calls {
			out.WriteString(fenced(call.Name + " " + call.Arguments))
		}
	}
	return out.String()
}

// fenced returns text in a fence longer than any in it.
func fenced(text string) string {
	longest, run := 2, 0
	for _, c := range []byte(text) {
		run++
		if c != '`' {
			run = 0
		}
		longest = max(longest, run)
	}
	fence := strings.Repeat("`", longest+1)
	return "\n" + fence + "\n" + strings.TrimRight(text, "\n") + "\n" + fence + "\n"
}
