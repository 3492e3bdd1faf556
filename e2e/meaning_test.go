package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
	"precis/internal/store"
)

// The question has no word of the fact, and is in another language.
const (
	dogFact     = "My poodle is terrified of thunderstorms."
	dogQuestion = "Wovor hat mein Hund Angst?"
)

func (c *client) foresee(draft string) gjson.Result {
	return c.ask(object{"type": "recall", "text": draft})
}

// recalls waits until a draft would recall some words. On a busy machine the embedder can be too slow for a while.
func (c *client) recalls(draft, words string) {
	c.t.Helper()
	lab.Eventually(c.t, draft+" recalls "+words, func() bool { return strings.Contains(c.foresee(draft).Raw, words) })
}

// withOwnEmbedder starts the server again without --embeddings, and with the tests' llama-server to run one with.
func (s *server) withOwnEmbedder() *server {
	lab.Must(lab.Embedder())(s.t)
	folder := filepath.Dir(lab.Must(lab.Server())(s.t))
	s.env = append(s.env, "PRECIS_EMBEDDINGS=", "PATH="+folder+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return s.stop().start()
}

// tellAndCompact returns a conversation in which some text has left the view, and has been embedded.
func (s *server) tellAndCompact(text string) *client {
	c := s.talk(150).open("")
	c.say(text)
	c.compact(1)
	lab.Eventually(s.t, "all is embedded", func() bool { return c.foresee("").Get("settled").Bool() })
	return c
}

func (s *server) vectorsOf(id string) (count int) {
	ctx := context.Background()
	database := lab.Must(store.Open(ctx, s.data))(s.t)
	defer func() { lab.OK(s.t, database.Close()) }()
	for _, model := range lab.Must(database.Embedders(ctx))(s.t) {
		count += len(lab.Must(database.Vectors(ctx, id, model.Name))(s.t))
	}
	return count
}

func TestWithNoFlagAQuestionIsMatchedByItsMeaning(t *testing.T) {
	s := scripted(t, 4096).withOwnEmbedder()
	c := s.tellAndCompact(dogFact)
	lab.Equal(t, "pending", s.metric("precis_embeddings_pending"), 0)
	c.recalls(dogQuestion, dogFact)
	c.say(dogQuestion)
	lab.Contains(t, s.lastStep().Last(), dogFact)
	lab.Above(t, "stored vectors", s.vectorsOf(c.id), 10)

	c.send(object{"type": "delete"}).until("deleted")
	lab.Eventually(t, "they are deleted too", func() bool { return s.vectorsOf(c.id) == 0 })
}

func TestWithEmbeddingsOffNoEmbedderIsStarted(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--embeddings", "OFF").withOwnEmbedder()
	c := s.tellAndCompact(dogFact)
	gauge := c.say(dogQuestion).only("gauge").last()
	lab.Lacks(t, s.lastStep().Last(), dogFact)
	lab.Equal(t, "the note", gauge.Basis.WordsAlone, "")
	_, err := os.Stat(filepath.Join(s.data, "embedder.log"))
	lab.True(t, os.IsNotExist(err), "an embedder has run")
}

func TestThePageCountsARecallByMeaningAndSaysWhenThereIsNone(t *testing.T) {
	embedder := lab.StartEmbedder(t)
	s := scripted(t, 4096, "--embeddings", embedder.URL)
	c := s.tellAndCompact(dogFact)
	b := s.visit("/c/" + c.id).ready().write(dogQuestion)
	b.await(`$("#gauge").dataset.exact == "true"`).sees("#preview", "recall").shoot("recall-by-meaning")
	b.checkPreview(s, "by meaning", "")
	lab.Contains(t, s.lastStep().Last(), dogFact)
	lab.Equal(t, "the note", b.js(`$("#words-alone").textContent`), "")

	embedder.Kill()
	c.until("idle")
	c.compact(1) // what is still in view is not quoted again
	c.say("What is the poodle terrified of?")
	lab.Contains(t, s.lastStep().Last(), dogFact)
	b.sees("#words-alone", "words alone").shoot("words-alone")
}

func TestAQuestionAboutWhatOneSaidOrOwnsNeedsNoWordOfIt(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--embeddings", lab.StartEmbedder(t).URL)
	c := s.tellAndCompact("I broke my wrist while ice skating.")
	for _, question := range []string{"What is my injury?", "Was habe ich über meine Verletzung gesagt?"} {
		c.recalls(question, "wrist")
	}
}

func TestAHistoryThatArrivesWholeIsMatchedByMeaningAtItsFirstRequest(t *testing.T) {
	s := scripted(t, 2048, "--embeddings", lab.StartEmbedder(t).URL).talk(10)
	o := s.outsider("Be brief.", "My daughter is allergic to cashews.")
	r := lab.Seed(1)
	for range 30 {
		o.messages = append(o.messages,
			object{"role": "assistant", "content": r.Prose(40)}, object{"role": "user", "content": r.Prose(20)})
	}
	o.messages[len(o.messages)-1] = object{"role": "user", "content": "Suggest some nuts for my little girl."}
	o.ask()
	lab.Contains(t, s.lastStep().Last(), "allergic to cashews")
}
