package turn_test

import (
	"log/slog"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/turn"
	"precis/internal/wire/openai"
)

// askFor has the model give a scripted reply to a request that offers the recall tool. If relays is set, it also
// returns the text that a proxy's client would have been streamed.
func askFor(t *testing.T, scripted lab.Reply, relays bool) (reply chat.Message, streamed string, err error) {
	script := lab.NewStandIn(t, 8192)
	script.Answer(func(lab.Request) lab.Reply { return scripted })
	client := &engine.Client{URL: script.URL, Estimate: func(text string) int { return len(text) / 4 }}
	builder := &turn.Builder{Engines: engine.Alone(client), Counters: counters, Logger: slog.New(slog.DiscardHandler)}
	defer builder.Close()
	job := turn.Job{
		ID: "bare",
		Log: &turn.ReplayLog{
			Entries: chat.Extend(nil, chat.Said(chat.Message{Role: chat.User, Text: "Which port?"})),
		},
		Policy:      window.Default(),
		Setup:       chat.Setup{Tools: lab.Tools},
		Options:     engine.Options{"stream": true},
		ServerTools: turn.AllServerTools(),
	}
	if relays {
		job.Relay = func(event []byte) error {
			_, text := openai.ReadDelta(event)
			streamed += text
			return nil
		}
	}
	reply, err = builder.Ask(t.Context(), job)
	return reply, streamed, err
}

func TestTheChatAndTheProxyAgreeOnWhatIsABareCall(t *testing.T) {
	for text, isCall := range map[string]bool{
		`{"name": "recall", "arguments": {"query": "port"}}`:                                true,
		`{"arguments": {"query": "port"}, "name": "recall"}`:                                true,
		`{"arguments": {"query": "port"}, "name": "other"}`:                                 false,
		`{"arguments": ["for", "against"], "name": "recall"}`:                               false,
		`{"name": "recall", "arguments": {"query": "` + strings.Repeat("a", 64<<10) + `"}}`: false,
	} {
		for _, relays := range []bool{false, true} {
			reply, streamed, err := askFor(t, lab.Reply{Text: text}, relays)
			lab.OK(t, err)
			what := chat.Head(text, 60)
			lab.Equal(t, "a call in "+what, reply.Calls != nil, isCall)
			lab.Equal(t, "streamed as text: "+what, streamed == text, relays && !isCall)
		}
	}
}

func TestBufferedTextReachesTheClientWhenTheStreamBreaks(t *testing.T) {
	const begun = `{"name": "recall", "argu`
	_, streamed, err := askFor(t, lab.Reply{Text: begun, Break: true}, true)
	lab.True(t, err != nil, "the broken stream gave no error")
	lab.Equal(t, "what was streamed", streamed, begun)
}
