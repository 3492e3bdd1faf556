package embedder_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/store"
	"precis/internal/turn/embedder"
)

// stand is an embedder on a server whose faults a test chooses. The real one is tried in e2e.
type stand struct {
	*embedder.Embedder
	t      *testing.T
	config embedder.Config
	id     string
	index  *recall.Index
	lent   sync.Mutex

	model   atomic.Int64 // another number gives other vectors
	longest atomic.Int64 // bytes of a text that it takes, if not 0
	stalls  atomic.Bool
	fails   atomic.Bool
	busy    atomic.Bool
	stalled atomic.Int64 // requests that it has held

	mu    sync.Mutex
	texts []string
}

func newStand(t *testing.T) *stand {
	s := &stand{t: t}
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	database := lab.Must(store.Open(t.Context(), t.TempDir()))(t)
	t.Cleanup(func() { _ = database.Close() })
	s.id = lab.Must(database.Create(t.Context()))(t).ID
	s.config = embedder.Config{
		Client: &engine.Client{URL: server.URL},
		Store:  database,
		Busy:   s.busy.Load,
		Logger: slog.New(slog.DiscardHandler),
	}
	return s.restart()
}

func (s *stand) restart() *stand {
	if s.Embedder != nil {
		s.Close()
	}
	s.Embedder = embedder.New(s.config)
	s.index = new(recall.Index)
	s.t.Cleanup(s.Close)
	return s
}

func (s *stand) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var asked struct{ Input []string }
	_ = json.NewDecoder(r.Body).Decode(&asked)
	tooLong := func(text string) bool { return s.longest.Load() > 0 && int64(len(text)) > s.longest.Load() }
	switch {
	case s.stalls.Load():
		s.stalled.Add(1)
		<-r.Context().Done()
		return
	case s.fails.Load(), slices.ContainsFunc(asked.Input, tooLong):
		http.Error(w, `{"error":{"message":"no"}}`, http.StatusBadRequest)
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.texts = append(s.texts, asked.Input...)
	var data []map[string][]float64
	for _, text := range asked.Input {
		random := lab.Seed(int(int64(recall.KeyOf(text)) + s.model.Load()))
		vector := make([]float64, 32)
		for i := range vector {
			vector[i] = random.NormFloat64()
		}
		data = append(data, map[string][]float64{"embedding": vector})
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"data": data})
}

// embedded counts the texts with a word in them that the server has answered for.
func (s *stand) embedded(word string) (count int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, text := range s.texts {
		if strings.Contains(text, word) {
			count++
		}
	}
	return count
}

func (s *stand) lend(use func(*recall.Index)) {
	s.lent.Lock()
	defer s.lent.Unlock()
	use(s.index)
}

const replies = 20

func (s *stand) add(text string) *stand {
	var entries []chat.Entry
	for i := range replies {
		entries = append(entries, chat.Said(chat.Message{Role: chat.Assistant, Text: fmt.Sprint(i, " ", text)}))
	}
	s.Add(s.id, chat.Extend(nil, entries...), s.lend)
	return s
}

func (s *stand) settle() *stand {
	s.t.Helper()
	lab.Eventually(s.t, "the backlog is done", func() bool { return s.Settled(s.id) && s.State().Ready })
	return s
}

func (s *stand) ask(question string) (answered bool) {
	s.lend(func(x *recall.Index) { answered = s.Questions(s.t.Context(), s.id, x, []string{question}) != nil })
	return answered
}

func TestAPassageIsEmbeddedOnceForEachModel(t *testing.T) {
	t.Parallel()
	s := newStand(t).add("zebras").settle()
	lab.Equal(t, "at first", s.embedded("zebras"), replies)
	s.restart().add("zebras").settle()
	lab.Equal(t, "after a restart", s.embedded("zebras"), replies)

	first := s.index.Model()
	s.model.Store(1)
	lab.True(t, s.ask("Which?"), "a question failed when the model changed")
	lab.True(t, s.index.Model() != first, "the question would be compared with another model's vectors")
	s.add("zebras").settle()
	lab.Equal(t, "with another model", s.embedded("zebras"), 2*replies)

	s.model.Store(0)
	s.restart().add("zebras").settle()
	lab.Equal(t, "with the first again", s.embedded("zebras"), 2*replies)
}

func TestATextThatIsTooLongGoesInParts(t *testing.T) {
	t.Parallel()
	s := newStand(t)
	s.longest.Store(120)
	s.add("alpha " + strings.Repeat("é ", 80) + "omega").settle()
	lab.Equal(t, "starts", s.embedded("alpha"), replies)
	lab.Equal(t, "ends", s.embedded("omega"), replies)
}

func TestOnlyOneQuestionWaitsForAServerThatHasStalled(t *testing.T) {
	t.Parallel()
	s := newStand(t).add("zebras").settle()
	s.stalls.Store(true)
	lab.Equal(t, "the first has a vector", s.ask("One?"), false)
	lab.Contains(t, s.State().Note, "words alone", "took over")
	s.ask("Two?")
	s.ask("Three?")
	lab.Below(t, "requests, with the worker's own try", s.stalled.Load(), 3)
}

func TestAServerThatFailedIsUsedAgainOnceItIsWell(t *testing.T) {
	t.Parallel()
	s := newStand(t)
	s.fails.Store(true)
	s.add("zebras")
	lab.Eventually(t, "the failure is told", func() bool { return strings.Contains(s.State().Note, "--embeddings") })
	lab.Equal(t, "passages that one could wait for", s.Pending(), 0)
	s.fails.Store(false)
	s.settle()
	lab.Equal(t, "passages", s.embedded("zebras"), replies)
	lab.Equal(t, "the note", s.State().Note, "")
}

func TestTheBacklogWaitsBehindRequests(t *testing.T) {
	t.Parallel()
	s := newStand(t)
	s.busy.Store(true)
	s.add("zebras")
	lab.Eventually(t, "it is ready", func() bool { return s.State().Ready })
	lab.True(t, s.ask("Which?"), "a question had to wait")
	lab.Equal(t, "passages meanwhile", s.embedded("zebras"), 0)
	lab.Above(t, "pending", s.Pending(), 0)

	s.stalls.Store(true)
	s.busy.Store(false)
	lab.Eventually(t, "a batch is under way", func() bool { return s.stalled.Load() > 0 })
	s.stalls.Store(false)
	s.GiveWay()
	lab.Eventually(t, "it goes on", func() bool {
		lab.Equal(t, "the note", s.State().Note, "")
		return s.Settled(s.id)
	})
	lab.Equal(t, "passages in the end", s.embedded("zebras"), replies)
}

func TestTheBacklogEndsThoughASentenceIsAlsoAPassageAndAStoredVectorIsDamaged(t *testing.T) {
	t.Parallel()
	s := newStand(t).add("zebras").settle()
	const request = "One sentence."
	damaged := []store.Vector{{Passage: int64(recall.KeyOf(request)), Bytes: []byte{1}}}
	lab.OK(t, s.config.Store.AddVectors(t.Context(), s.id, s.index.Model(), damaged))
	s.restart().Add(s.id, chat.Extend(nil,
		chat.Said(chat.Message{Role: chat.User, Text: "A first. And a second."}),
		chat.Said(chat.Message{Role: chat.User, Text: request})), s.lend)
	lab.Above(t, "times that it was embedded", s.settle().embedded(request), 0)
}

func TestATurnWaitsForTheBacklogThoughTheEngineIsBusyButNotTwiceInVain(t *testing.T) {
	t.Parallel()
	s := newStand(t)
	s.busy.Store(true)
	s.add("zebras").Await(t.Context(), s.id)
	lab.Equal(t, "passages after the wait", s.embedded("zebras"), replies)

	s.stalls.Store(true)
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	s.add("yaks").Await(impatient, s.id)
	start := time.Now()
	s.add("yaks").Await(t.Context(), s.id)
	lab.Below(t, "seconds of a second wait", time.Since(start).Seconds(), 2)
}
