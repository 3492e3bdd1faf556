package transcript

import (
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire/openai"
)

const (
	formatName    = "precis"
	formatVersion = 1
)

// Extensions holds the file extension of each format that Write knows.
var Extensions = map[string]string{formatName: ".precis.json", "openai": ".json", "markdown": ".md"}

// own is our format: the whole log, so that nothing is lost and the view is the same.
type own struct {
	Format       string            `json:"format"`
	Version      int               `json:"version"`
	Conversation chat.Conversation `json:"conversation"`
	Entries      []chat.Entry      `json:"entries"`
}

var usualID = regexp.MustCompile(`^[a-z0-9]{16}$`)

func fromPrecis(v gjson.Result) (*Conversation, error) {
	var file own
	if version := v.Get("version").Int(); version > formatVersion {
		return nil, fmt.Errorf("it has format %d, and this Précis knows formats up to %d; use a newer Précis",
			version, formatVersion)
	} else if err := json.Unmarshal([]byte(v.Raw), &file); err != nil {
		return nil, err
	}
	c := &Conversation{Conversation: file.Conversation, Log: file.Entries}
	for i := range c.Log {
		if err := c.Log[i].Check(i + 1); err != nil {
			return c, fmt.Errorf("its entry %d is damaged: %w", i+1, err)
		}
	}
	if len(c.Log) == 0 {
		return c, errNoMessages
	}
	if !usualID.MatchString(c.ID) {
		c.ID = ""
	}
	c.Origin = originOf(c.Log)
	return c, nil
}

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

// Write exports c: all of it in our own format, and else the original messages of its active branch.
func (c *Conversation) Write(out io.Writer, format string) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", " ")
	encoder.SetEscapeHTML(false)
	setup, messages := c.Active()
	if setup.System != "" {
		messages = append([]chat.Message{{Role: chat.System, Text: setup.System}}, messages...)
	}
	switch format {
	case "openai":
		return encoder.Encode(openai.NewMessages(messages))
	case "markdown":
		_, err := io.WriteString(out, markdown(c.Title, messages))
		return err
	}
	return encoder.Encode(own{formatName, formatVersion, c.Conversation, c.Log})
}

func markdown(title string, messages []chat.Message) string {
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
