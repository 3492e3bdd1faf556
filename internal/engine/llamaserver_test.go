package engine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
)

func TestTheRealEngine(t *testing.T) {
	client := &engine.Client{URL: lab.StartTiny(t, "qwen3", 4096, "--parallel", "2").URL}
	lab.Equal(t, "the window of one slot", modelOf(t, client, "").Window, 2048)

	t.Run("streams a reply", func(t *testing.T) {
		var streamed string
		var read int
		call := saying("Hello.", "<think>\nhm\n</think>\n\nGood day")
		call.Emit = func(d engine.Delta) {
			streamed += d.Text
			if d.Progress != nil {
				read = d.Progress.Read
			}
		}
		reply := lab.Must(client.Complete(t.Context(), call))(t)
		lab.Equal(t, "text", reply.Text, "Good day")
		lab.Equal(t, "streamed text", streamed, "Good day")
		lab.Equal(t, "reasoning", strings.TrimSpace(reply.Reasoning), "hm")
		lab.Equal(t, "progress", read, reply.Usage.Prompt)
		lab.Equal(t, "count", lab.Must(client.Count(t.Context(), call.Request))(t), reply.Usage.Prompt)
	})
	t.Run("refuses a prompt past its window", func(t *testing.T) {
		_, err := client.Complete(t.Context(), saying(strings.Repeat("word ", 3000), "a"))
		overflow := engine.Overflow(err)
		lab.True(t, overflow != nil, "got %v", err)
		lab.Equal(t, "window", overflow.Window, 2048)
		lab.True(t, overflow.Prompt > 3000, "it counted %d", overflow.Prompt)
	})
	t.Run("cuts a reply at the end of its window", func(t *testing.T) {
		call := saying(strings.Repeat("word ", 2030), strings.Repeat("1 ", 50))
		lab.Equal(t, "ending", lab.Must(client.Complete(t.Context(), call))(t).Ending, chat.Cut)
	})
}

func TestTemplatesAreProbed(t *testing.T) {
	for family, want := range map[string]string{
		"qwen3":        "tools=true parallel=true short=false live=true old=false </think> </tool_call>",
		"llama3.2":     "tools=true parallel=false short=false live=false old=false",
		"gemma3":       "tools=false parallel=false short=false live=false old=false <bos> <end_of_turn>",
		"mistral-nemo": "tools=true parallel=true short=true live=false old=false",
	} {
		p := modelOf(t, &engine.Client{URL: lab.StartTiny(t, family, 512).URL}, "").Template
		got := fmt.Sprintf("tools=%t parallel=%t short=%t live=%t old=%t %s",
			p.Tools, p.ParallelCalls, p.ShortIDs, p.LiveReasoning, p.OldReasoning, strings.Join(p.Controls, " "))
		lab.Contains(t, got, strings.Fields(want)...)
	}
}

func TestASingleEnginesModelServesAnyNameAndKeepsItsOwn(t *testing.T) {
	url := lab.StartTiny(t, "llama2", 512, "--alias", "tiny").URL
	lab.Equal(t, "for the user's name", modelOf(t, &engine.Client{URL: url, Name: "large"}, "").Name, "tiny")
	lab.Equal(t, "for a client's name", modelOf(t, &engine.Client{URL: url}, "gpt-4").Name, "tiny")
}

func TestPulseLetsAnEngineSleep(t *testing.T) {
	client := &engine.Client{URL: lab.StartTiny(t, "llama2", 512, "--sleep-idle-seconds", "1").URL}
	asleep := func() bool {
		return gjson.GetBytes(lab.Must(client.Get(t.Context(), "/props", nil))(t), "is_sleeping").Bool()
	}
	awake := lab.Must(client.CheckHealth(t.Context(), ""))(t)
	lab.Eventually(t, "the engine sleeps in spite of pulses", func() bool {
		lab.Must(client.CheckHealth(t.Context(), ""))(t)
		return asleep()
	})
	lab.Equal(t, "the pulse of a sleeping engine", lab.Must(client.CheckHealth(t.Context(), ""))(t), awake)
	lab.True(t, asleep(), "the pulse woke it")
}

func TestARouter(t *testing.T) {
	dir := t.TempDir()
	for _, family := range []string{"llama2", "smollm2"} {
		lab.OK(t, os.Symlink(lab.Must(lab.Tiny(family))(t), filepath.Join(dir, family+".gguf")))
	}
	t.Setenv("HF_HOME", t.TempDir()) // a router also offers what is in the cache
	url := lab.Start(t, "", 1024, "--models-dir", dir).URL
	named := &engine.Client{URL: url, Name: "smollm2"}
	unnamed := &engine.Client{URL: url}

	before := lab.Must(named.CheckHealth(t.Context(), ""))(t)
	list := lab.Must(named.Get(t.Context(), "/v1/models", nil))(t)
	lab.Equal(t, "states after a pulse", gjson.GetBytes(list, "data.#.status.value").Raw, `["unloaded","unloaded"]`)

	model := modelOf(t, named, "")
	lab.Equal(t, "the named model", model.Name, "smollm2")
	lab.Equal(t, "its window", model.Window, 1024)
	lab.Equal(t, "the pulse once it is loaded", lab.Must(named.CheckHealth(t.Context(), ""))(t), before)
	call := saying("Hello.", "Hi")
	call.Model = model.Name
	lab.Equal(t, "its reply", lab.Must(named.Complete(t.Context(), call))(t).Text, "Hi")

	lab.Equal(t, "without a name, the loaded model", modelOf(t, unnamed, "").Name, "smollm2")
	lab.Equal(t, "for a made-up name", modelOf(t, unnamed, "gpt-4").Name, "smollm2")
	lab.Equal(t, "a conversation's own model", modelOf(t, named, "llama2").Name, "llama2")
	lab.Equal(t, "with both loaded, the same as before", modelOf(t, unnamed, "").Name, "smollm2")

	_, err := (&engine.Client{URL: url, Name: "large"}).Model(t.Context(), "")
	lab.Fails(t, err, `no model "large"`, "llama2, smollm2")
}

func TestRequestsThatShareABufferAllSucceed(t *testing.T) {
	client := &engine.Client{URL: lab.StartTiny(t, "smollm2", 8192).URL}
	modelOf(t, client, "")
	var running sync.WaitGroup
	for i := range 3 {
		running.Go(func() {
			call := saying(fmt.Sprint(i, strings.Repeat(" word", 5000)), "ok")
			call.Size = 5100
			if reply, err := client.Complete(t.Context(), call); err != nil || reply.Text != "ok" {
				t.Errorf("got %q, %v", reply.Text, err)
			}
		})
	}
	running.Wait()
}

func TestWhatWasLearnedStaysAtItsAddress(t *testing.T) {
	address := engine.Address{}
	trouble := errors.New("Downloading the model: 40%")
	client := &engine.Client{
		Locate:   func() (engine.Address, error) { return address, trouble },
		Estimate: func(string) int { return 1000 },
	}
	_, err := client.Model(t.Context(), "")
	lab.Equal(t, "what the user is told", chat.Explain(err).Text, trouble.Error())
	lab.Equal(t, "its code", chat.Explain(err).Code, chat.CodeNotReady)

	service := map[string]string{"/v1/models": `{"data":[{"id":"m","context_length":8000}]}`}
	trouble = nil
	address.URL = pages(t, service)
	client.RecordWindow(modelOf(t, client, ""), 2000)
	lab.Equal(t, "the narrowed window", modelOf(t, client, "").Window, 2000)
	pulse := lab.Must(client.CheckHealth(t.Context(), ""))(t)

	address.URL = pages(t, service)
	lab.Equal(t, "the window of the same model elsewhere", modelOf(t, client, "").Window, 8000)
	lab.True(t, lab.Must(client.CheckHealth(t.Context(), ""))(t) != pulse, "the pulse does not show the move")

	address.URL = lab.StartTiny(t, "smollm2", 512).URL
	lab.Equal(t, "a count by llama-server", lab.Must(client.CountText(t.Context(), "m", "word"))(t), 1)
}
