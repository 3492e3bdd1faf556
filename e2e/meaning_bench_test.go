package e2e

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/shirou/gopsutil/v4/process"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/lab"
)

// summarised returns the view of so many short messages, of which only the last is still shown.
func summarised(messages int) *window.View {
	r := lab.Seed(1)
	roles := []chat.Role{chat.User, chat.Assistant}
	var entries []chat.Entry
	for i := range messages {
		entries = append(entries, chat.Said(chat.Message{Role: roles[i%len(roles)], Text: r.Prose(20)}))
	}
	entries = append(entries, chat.Entry{Kind: chat.KindCompaction, Compaction: &chat.Compaction{Cut: messages - 1}})
	return window.Replay(chat.Extend(nil, entries...), window.Rules{
		Model:  chat.Model{Window: 8192},
		Policy: window.Default(),
		Count:  func(text string) int { return len(text) / 4 },
	})
}

// BenchmarkRecallByMeaning asks over 100,000 passages. The real embedder gives each question's vector. The passages'
// are random, since it would take hours over them, and comparing costs the same.
func BenchmarkRecallByMeaning(b *testing.B) {
	const passages = 100_000
	embedder := &engine.Client{URL: lab.StartEmbedder(b).URL}
	var embedding time.Duration
	x := &recall.Index{Embed: func(texts []string) (vectors []recall.Vector) {
		started := time.Now()
		for _, numbers := range lab.Must(embedder.Embed(b.Context(), texts))(b) {
			vectors = append(vectors, recall.Quantise(numbers))
		}
		embedding += time.Since(started)
		return vectors
	}}
	view := summarised(passages)
	x.Update(view.Path)
	x.Learn("random", nil)
	texts, _ := x.Unembedded(2 * passages)
	x.Learn("random", randomVectors(texts, len(x.Embed([]string{"How long is a vector?"})[0])))

	embedding = 0
	for r := lab.Seed(2); b.Loop(); {
		question := "What did I say of the " + strings.Trim(r.Prose(3), ".") + " in Lisbon?"
		lab.True(b, len(x.ForRequest(view, question)) > 0, "nothing was recalled for %q", question)
	}
	b.ReportMetric(milliseconds(embedding)/float64(b.N), "embedding-ms")
}

func randomVectors(texts []string, length int) map[recall.Key]recall.Vector {
	r := lab.Seed(3)
	vectors := map[recall.Key]recall.Vector{}
	numbers := make([]float32, length)
	for _, text := range texts {
		for i := range numbers {
			numbers[i] = float32(r.NormFloat64())
		}
		vectors[recall.KeyOf(text)] = recall.Quantise(numbers)
	}
	return vectors
}

// BenchmarkFirstToken times a real model's first token, with the embedder idle and with a backlog to work through.
func BenchmarkFirstToken(b *testing.B) {
	const (
		pause   = 700 * time.Millisecond // between turns, in which the embedder takes up its work again
		backlog = 2000                   // turns, which outlast the benchmark
	)
	model := lab.Start(b, lab.Must(lab.Real())(b), 2048)
	s := newServer(b, "--engine", model.URL)
	long := s.seed(dialogue(backlog)...)
	s.start().withOwnEmbedder()
	r := lab.Seed(1)
	measure := func(b *testing.B) {
		var waited time.Duration
		for b.Loop() {
			c := s.open("")
			c.send(object{"type": "setup", "setup": json.RawMessage(`{"sampling": {"max_tokens": 2}}`)})
			time.Sleep(pause)
			started := time.Now()
			c.post(r.Prose(10)).until("delta")
			waited += time.Since(started)
			c.until("idle")
		}
		b.ReportMetric(milliseconds(waited)/float64(b.N), "first-token-ms")
		b.ReportMetric(s.metric("precis_embeddings_pending"), "pending")
		b.ReportMetric(s.childrenMegabytes(), "embedder-MB")
		b.ReportMetric(0, "ns/op")
	}
	b.Run("idle", measure)
	s.open(long)
	lab.Eventually(b, "there is a backlog", func() bool { return s.metric("precis_embeddings_pending") > backlog })
	b.Run("backlog", measure)
}

// childrenMegabytes returns the resident memory of the programs that the server has started.
func (s *server) childrenMegabytes() (sum float64) {
	children, _ := lab.Must(process.NewProcess(int32(s.command.Process.Pid)))(s.t).Children() // having none is an error
	for _, child := range children {
		sum += float64(lab.Must(child.MemoryInfo())(s.t).RSS) / (1 << 20)
	}
	return sum
}
