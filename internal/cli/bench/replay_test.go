package bench_test

import (
	"fmt"
	"testing"

	"precis/internal/chat"
	"precis/internal/cli/bench"
	"precis/internal/compact/window"
	"precis/internal/lab"
	"precis/internal/tokenizer/token"
)

// replayed gives the figures for an agent that reads 40 files of about 400 tokens, each named by the one before.
func replayed(size int, masking window.Masking) bench.Figures {
	r := lab.Seed(1)
	messages := []chat.Message{{Role: chat.User, Text: "Follow the notes from notes/part_0.txt on."}}
	for i := range 40 {
		id := fmt.Sprint("call", i)
		call := chat.Call{ID: id, Name: "read_file", Arguments: fmt.Sprintf(`{"path":"notes/part_%d.txt"}`, i)}
		text := fmt.Sprintf("%s\nSee notes/part_%d.txt", r.Prose(300), i+1)
		messages = append(messages,
			chat.Message{Role: chat.Assistant, Calls: []chat.Call{call}},
			chat.Message{Role: chat.Tool, CallID: id, Tool: call.Name, Text: text})
	}
	count := token.Remember(func(text string) int { return (len(text) + 3) / 4 })
	rules := window.Rules{Model: chat.Model{Window: size}, Policy: window.Default(), Count: count}
	rules.Policy.Masking = masking
	return bench.Sum(chat.Speed{}, bench.Replay(messages, rules))
}

const endless = 1 << 20

func TestARunThatFitsIsReadOnce(t *testing.T) {
	lab.Equal(t, "the figures", replayed(endless, window.Batched), bench.Figures{Prefill: 1, Work: 1, Sent: 1, InView: 1})
}

func TestEagerMaskingSendsLessAndComputesMore(t *testing.T) {
	figures := replayed(endless, window.Eager)
	lab.Below(t, "sent", figures.Sent, 0.5)
	lab.Above(t, "prefill", figures.Prefill, 3)
	lab.Equal(t, "summaries", figures.Summaries, 0)
}

func TestARunOfSeveralWindowsPaysForItsEdits(t *testing.T) {
	figures := replayed(4096, window.Batched)
	lab.Above(t, "prefill", figures.Prefill, 1)
	lab.Below(t, "sent", figures.Sent, 0.5)
	lab.Equal(t, "work is more than prefill", figures.Work > figures.Prefill, figures.Summaries > 0)
	lab.Equal(t, "refused", figures.Refused, 0)
}
