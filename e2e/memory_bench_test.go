package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/lab"
	"precis/internal/memory"
	"precis/internal/store"
)

// standInVector is as long as the default embedder's, and depends on nothing but the text. A real embedder would take
// hours over a million passages.
func standInVector(text string) []float32 {
	r := rand.New(rand.NewPCG(uint64(recall.KeyOf(text)), 0))
	vector := make([]float32, 384)
	for i := range vector {
		vector[i] = r.Float32() - 0.5
	}
	return vector
}

func standInEmbedder(t testing.TB) string {
	embedder := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Input []string }
		_ = json.NewDecoder(r.Body).Decode(&asked)
		var data []object
		for i, text := range asked.Input {
			data = append(data, object{"index": i, "embedding": standInVector(text)})
		}
		_ = json.NewEncoder(w).Encode(object{"data": data})
	}))
	t.Cleanup(embedder.Close)
	return embedder.URL
}

// passageText is a sentence that fills a passage, in a language of 50,000 words whose frequencies are as in real ones.
func passageText(frequency *rand.Zipf) string {
	var text bytes.Buffer
	for text.Len() < 240 {
		fmt.Fprintf(&text, "the w%dx ", frequency.Uint64())
	}
	return strings.TrimSpace(text.String()) + ". "
}

// fillProject stores conversations of 200 passages each with their vectors, and returns one passage of each.
func (s *server) fillProject(conversations int) (samples []string) {
	const model = "stand-in"
	ctx := s.t.Context()
	database := lab.Must(store.Open(ctx, s.data))(s.t)
	probe := recall.Quantise(standInVector("red boat"))
	lab.OK(s.t, database.AddEmbedder(ctx, store.Embedder{Name: model, Probe: probe.Bytes()}))
	frequency := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.05, 20, 50_000)
	for range conversations {
		var log []chat.Entry
		for range 10 {
			reply := ""
			for range 19 {
				reply += passageText(frequency)
			}
			log = chat.Append(log, chat.Said(chat.Message{Role: chat.User, Text: passageText(frequency)}),
				chat.Said(chat.Message{Role: chat.Assistant, Text: reply}))
		}
		samples = append(samples, log[10].Message.Text)
		_, _, err := database.Import(ctx, chat.Conversation{ProjectID: chat.GeneralID}, "", log)
		lab.OK(s.t, err)
	}
	lab.OK(s.t, database.Recount(ctx)) // as the first start of any database does
	backlog := (&memory.Memory{Store: database}).Backlog(chat.GeneralID, "")
	for {
		id, texts, left := backlog.Unembedded(ctx, model, 200, func(string) map[recall.Key]recall.Vector { return nil })
		if left == 0 {
			lab.OK(s.t, database.Close())
			return samples
		}
		vectors := map[recall.Key]recall.Vector{}
		var rows []store.Vector
		for _, text := range texts {
			key := recall.KeyOf(text)
			vectors[key] = recall.Quantise(standInVector(text))
			rows = append(rows, store.Vector{Passage: int64(key), Bytes: vectors[key].Bytes()})
		}
		lab.OK(s.t, database.AddVectors(ctx, id, model, rows))
		backlog.Learn(model, vectors)
	}
}

// BenchmarkRememberingInAProject asks in a new chat, beside 100,000 passages and beside a million. Each question has
// seven words of one passage, which must be found.
func BenchmarkRememberingInAProject(b *testing.B) {
	for _, conversations := range []int{500, 5000} {
		b.Run(fmt.Sprint(conversations), func(b *testing.B) {
			s := newServer(b, "--engine", lab.StartTiny(b, "qwen3", 8192).URL, "--embeddings", standInEmbedder(b))
			samples := s.fillProject(conversations)
			started := time.Now()
			s.start()
			ready := time.Since(started)
			c := s.openIn(chat.GeneralName)
			time.Sleep(time.Second) // in which a person begins to type
			started = time.Now()
			c.foresee("Is anyone there?")
			first := time.Since(started)

			var times []time.Duration
			var megabytes float64
			for i := range 50 {
				sample := samples[i*37%len(samples)]
				started := time.Now()
				found := c.foresee("Did we say " + strings.Join(strings.Fields(sample)[:14], " ") + "?").Raw
				times = append(times, time.Since(started))
				lab.Contains(b, found, strings.TrimSpace(sample))
				megabytes = max(megabytes, s.megabytes())
			}
			slices.Sort(times)
			b.ReportMetric(milliseconds(ready), "start-ms")
			b.ReportMetric(milliseconds(first), "first-ms")
			b.ReportMetric(milliseconds(times[len(times)/2]), "median-ms")
			b.ReportMetric(milliseconds(times[len(times)-1]), "slowest-ms")
			b.ReportMetric(megabytes, "server-MB")
		})
	}
}
