package proxy

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/lab"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// habit is what a client does to a copy of its history, which starts with the system prompt, at its nth request.
type habit func(history []chat.Message, n int) []chat.Message

func clockOf(n int) string { return fmt.Sprintf("Current time: 10:%02d:%02d", n/60, n%60) }

func reminderOf(n int) string {
	return fmt.Sprintf("<reminder>\n%d steps so far.\n%s</reminder>", n, strings.Repeat("Keep your list current.\n", 20))
}

func indexesOf(history []chat.Message, role chat.Role) (indexes []int) {
	for i := range history {
		if history[i].Role == role {
			indexes = append(indexes, i)
		}
	}
	return indexes
}

// rewriting returns the habit of rewriting the text at an index, which counts from the end if it is negative.
func rewriting(index int, rewrite func(text string, n int) string) habit {
	return func(history []chat.Message, n int) []chat.Message {
		m := &history[(index+len(history))%len(history)]
		m.Text = rewrite(m.Text, n)
		return history
	}
}

// pruning returns the habit of replacing all but the newest results, so many at a time.
func pruning(batch int, stub func(text string) string) habit {
	return func(history []chat.Message, _ int) []chat.Message {
		results := indexesOf(history, chat.Tool)
		for _, i := range results[:max(len(results)-4, 0)/batch*batch] {
			history[i].Text = stub(history[i].Text)
		}
		return history
	}
}

// sliding returns the habit of keeping so many messages after the system prompt, and the newest steps.
func sliding(front int) habit {
	const steps = 8
	return func(history []chat.Message, _ int) []chat.Message {
		replies := indexesOf(history, chat.Assistant)
		if len(replies) <= steps+front/2 {
			return history
		}
		return slices.Delete(history, 1+front, replies[len(replies)-steps])
	}
}

func noting(role chat.Role, text func(n int) string) habit {
	return func(history []chat.Message, n int) []chat.Message {
		at := len(history)
		if replies := indexesOf(history, chat.Assistant); len(replies) >= 2 {
			at = replies[len(replies)-2]
		}
		return slices.Insert(history, at, chat.Message{Role: role, Text: text(n)})
	}
}

// habitGroups are in the order in which a client applies them. It has at most one of each group.
var habitGroups = []map[string]habit{{
	"prunes": pruning(3, func(string) string { return "[cleared]" }),
	"masks":  pruning(1, func(text string) string { return fmt.Sprintf("Old output: (%d bytes omitted)", len(text)) }),
	"clears": pruning(1, func(string) string { return "This output was removed to save room." }),
	"cuts":   pruning(2, func(text string) string { return chat.Head(text, 60) + "\n[… truncated]" }),
}, {
	"slides":              sliding(1),
	"slides off its task": sliding(0),
	"keeps a first step":  sliding(3),
}, {
	"clock": rewriting(0, func(text string, n int) string { return text + "\n" + clockOf(n) + "\nBe brief." }),
	"counter": rewriting(0, func(text string, n int) string {
		return fmt.Sprintf("Request id: %x\n%s", uint32(n+1)*2654435761, text)
	}),
}, {
	"reminder":       rewriting(-1, func(text string, n int) string { return text + "\n\n" + reminderOf(n) }),
	"reminder first": rewriting(-1, func(text string, n int) string { return reminderOf(n) + "\n" + text }),
	"reminder now and then": rewriting(-1, func(text string, n int) string {
		return text + strings.Repeat(" [Step "+fmt.Sprint(n)+": check your work.]", n%3/2)
	}),
}, {
	"note":          noting(chat.System, func(int) string { return "[Note: stay on the task.]" }),
	"user's note":   noting(chat.User, func(n int) string { return fmt.Sprintf("[Author's note: scene %d]", n) }),
	"changing note": noting(chat.System, func(n int) string { return lab.Seed(n).Prose(20) }),
	"reminder alone": func(history []chat.Message, n int) []chat.Message {
		return append(history, chat.Message{Role: chat.User, Text: reminderOf(n)})
	},
	"later clock": func(history []chat.Message, n int) []chat.Message {
		state := chat.Message{Role: chat.System, Text: "Folder: /work\n" + clockOf(n)}
		return slices.Insert(history, append(indexesOf(history, chat.Assistant), len(history))[0], state)
	},
}}

// client is an agent that resends its history to a proxy, with the test in the model's place.
type client struct {
	t        testing.TB
	proxy    *Proxy
	name     string
	habits   []habit
	header   http.Header
	said     []chat.Message // the system prompt, and all that was really said
	requests int
	// scripted makes its replies those of any other client at the same step.
	scripted bool

	// Of the last request.
	sent         []chat.Message
	conversation string
	path         []chat.Entry
	history      *history
}

var rules = "You are an agent.\n" + strings.Repeat("Follow the conventions of the files around you.\n", 40)

func newClient(t testing.TB, p *Proxy, name string, habits ...habit) *client {
	opening := []chat.Message{{Role: chat.System, Text: rules}, {Role: chat.User, Text: "Mend the build."}}
	return &client{t: t, proxy: p, name: name, habits: habits, header: http.Header{}, said: opening}
}

// choosing sets what becomes of the history that the client drops.
func (c *client) choosing(dropped window.DroppedHistory) *client {
	c.header.Set("Precis-Dropped-History", string(dropped))
	return c
}

func (c *client) keeps() bool {
	return c.header.Get("Precis-Dropped-History") == string(window.KeepDropped)
}

var bothChoices = []window.DroppedHistory{window.FollowDropped, window.KeepDropped}

func (c *client) request() *history {
	c.sent = slices.Clone(c.said)
	for _, habit := range c.habits {
		c.sent = habit(c.sent, c.requests)
	}
	c.requests++
	body := wire.Encode(wire.Object{"messages": openai.NewMessages(c.sent), "tools": lab.Tools})
	in := httptest.NewRequest(http.MethodPost, "/", strings.NewReader(string(body)))
	in.Header = c.header
	out := &response{w: httptest.NewRecorder()}
	return lab.Must(c.proxy.readHistory(exchange{in: in, out: out, client: newCompletionsAPI(out)}))(c.t)
}

// ask sends the history, and adds a reply to it.
func (c *client) ask(reply chat.Message) {
	c.history = c.request()
	branch, _, err := c.proxy.storeHistory(c.t.Context(), c.history)
	lab.OK(c.t, err)
	defer branch.Release()
	c.conversation, c.path = branch.ID, branch.Path()
	c.said = append(c.said, reply)
	lab.OK(c.t, branch.Append(c.t.Context(), c.history.replyEntry(reply, reply)))
}

// work takes so many steps.
func (c *client) work(steps int) *client {
	for range steps {
		call := chat.Call{ID: "call", Name: "read_file", Arguments: fmt.Sprintf(`{"path":"%d.go"}`, len(c.said))}
		if !c.scripted {
			call.ID = c.words("call")
		}
		c.ask(chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}})
		c.said = append(c.said, chat.Message{Role: chat.Tool, CallID: call.ID, Text: c.result("Result")})
	}
	return c
}

// words returns a text that nobody says at any other time.
func (c *client) words(what string) string { return fmt.Sprintf("%s/%s/%d", what, c.name, c.requests) }

func (c *client) result(what string) string {
	return c.words(what) + " " + lab.Seed(c.requests).Prose(120)
}

// shown returns all that the model could get of the last request.
func (c *client) shown() string {
	texts := []string{c.history.setup.System}
	for _, e := range c.path {
		if e.Message != nil {
			texts = append(texts, e.Message.Text)
		}
	}
	return strings.Join(append(texts, c.history.ephemeral), "\n")
}

func bytesOf(t testing.TB, value any) int { return len(lab.Must(json.Marshal(value))(t)) }
