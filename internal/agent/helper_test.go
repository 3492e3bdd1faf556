package agent

import (
	"log/slog"
	"strings"
	"testing"

	"precis/internal/agent/tool"
	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/live"
	"precis/internal/store"
	"precis/internal/tokenizer/vocab"
	"precis/internal/turn"
	"precis/internal/turn/settings"
)

// model returns an engine that gives these replies, and then repeats the last.
func model(t *testing.T, replies ...lab.Reply) *lab.Script {
	script := lab.NewStandIn(t, 8192)
	script.Answer(func(lab.Request) lab.Reply {
		next := replies[0]
		if len(replies) > 1 {
			replies = replies[1:]
		}
		return next
	})
	return script
}

func calling(name string) lab.Reply {
	return lab.Reply{Calls: []chat.Call{{ID: "call", Name: name, Arguments: "{}"}}}
}

// testAgent is an agent on its own SQLite database, started with the flag --keep 2.
type testAgent struct {
	*Agent
	t   *testing.T
	dir string
}

func newTestAgent(t *testing.T, script *lab.Script, tools ...tool.Tool) *testAgent {
	dir := t.TempDir()
	database := lab.Must(store.Open(t.Context(), dir))(t)
	t.Cleanup(func() { lab.OK(t, database.Close()) })
	logger := slog.New(slog.DiscardHandler)
	client := &engine.Client{URL: script.URL, Estimate: func(text string) int { return len(text) / 4 }}
	config := Config{
		Store:    database,
		Defaults: lab.Must(settings.LoadDefaults(t.Context(), database, window.Default(), []byte(`{"keep": 2}`)))(t),
		Engines:  engine.Alone(client),
		Counters: &vocab.Counters{Logger: logger},
		Logger:   logger,
		Tools:    tools,
	}
	config.Builder = &turn.Builder{Engines: config.Engines, Counters: config.Counters, Logger: logger}
	t.Cleanup(config.Builder.Close)
	hub := live.NewHub(database, lab.Must(live.Alone(t.Context()))(t), config.Builder.Forget)
	a := New(hub, config)
	t.Cleanup(a.Close)
	return &testAgent{Agent: a, t: t, dir: dir}
}

// tab is a new conversation with a listener.
type tab struct {
	*live.Conversation
	a      *testAgent
	events <-chan *live.Event
}

func (a *testAgent) open() *tab {
	c := lab.Must(a.hub.Open(a.t.Context(), ""))(a.t)
	_, events, stop := c.Listen()
	a.t.Cleanup(stop)
	return &tab{Conversation: c, a: a, events: events}
}

func (c *tab) send(text string) *tab {
	c.a.t.Helper()
	lab.OK(c.a.t, c.a.Send(c.a.t.Context(), c.Conversation, Request{Text: text}))
	return c
}

// until returns the first event that is wanted.
func (c *tab) until(wanted func(*live.Event) bool) *live.Event {
	c.a.t.Helper()
	for e := range c.events {
		if wanted(e) {
			return e
		}
	}
	c.a.t.Fatal("the listener was dropped")
	return nil
}

func idle(e *live.Event) bool    { return e.State == live.Idle }
func failed(e *live.Event) bool  { return e.Error != nil }
func asked(e *live.Event) bool   { return e.Approval != nil && e.Approval.ID != "" }
func noticed(e *live.Event) bool { return e.Notice != "" }
func speaks(e *live.Event) bool  { return e.Delta != nil && e.Delta.Text != "" }

// thread returns the texts of the active branch's messages.
func (c *tab) thread() string {
	var texts []string
	for _, e := range c.Path() {
		if e.Kind == chat.KindMessage {
			texts = append(texts, e.Message.Text)
		}
	}
	return strings.Join(texts, "|")
}
