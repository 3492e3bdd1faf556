package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/launch"
)

// saying returns a call that forces any model to say reply.
func saying(prompt, reply string) engine.Call {
	return engine.Call{Request: engine.Request{
		Messages: []chat.Message{{Role: chat.User, Text: prompt}}, Options: engine.Options{"grammar": fmt.Sprintf("root ::= %q", reply)},
	}}
}

func TestTheRealEngine(t *testing.T) {
	client := &engine.Client{URL: lab.StartTiny(t, "qwen3", 4096, "--parallel", "2").URL}
	model := lab.Must(client.Model(t.Context(), ""))(t)
	lab.Equal(t, "the window of one slot", model.Window, 2048)

	call, streamed, progress := saying("Hello.", "<think>\nhm\n</think>\n\nGood day"), "", 0
	call.Emit = func(d engine.Delta) {
		if streamed += d.Text; d.Progress != nil {
			progress = d.Progress.Read
		}
	}
	reply := lab.Must(client.Complete(t.Context(), call))(t)
	lab.Equal(t, "text, streamed text and reasoning", [3]string{reply.Text, streamed, strings.TrimSpace(reply.Reasoning)}, [3]string{"Good day", "Good day", "hm"})
	lab.Equal(t, "count and progress", [2]int{lab.Must(client.Count(t.Context(), call.Request))(t), progress}, [2]int{reply.Usage.Prompt, reply.Usage.Prompt})

	_, err := client.Complete(t.Context(), saying(strings.Repeat("word ", 3000), "a"))
	overflow := engine.Overflow(err)
	lab.True(t, overflow != nil && overflow.Window == 2048 && overflow.Prompt > 3000, "got %v", err)

	reply = lab.Must(client.Complete(t.Context(), saying(strings.Repeat("word ", 2030), strings.Repeat("1 ", 50))))(t)
	lab.Equal(t, "a reply at the end of the window", reply.Ending, chat.Cut)
}

func TestTemplatesAreProbed(t *testing.T) {
	for family, want := range map[string]string{
		"qwen3":        "tools=true parallel=true short=false live=true old=false </think> </tool_call>",
		"llama3.2":     "tools=true parallel=false short=false live=false old=false",
		"gemma3":       "tools=false parallel=false short=false live=false old=false <bos> <end_of_turn>",
		"mistral-nemo": "tools=true parallel=true short=true live=false old=false",
	} {
		p := lab.Must((&engine.Client{URL: lab.StartTiny(t, family, 512).URL}).Model(t.Context(), ""))(t).Template
		got := fmt.Sprintf("tools=%t parallel=%t short=%t live=%t old=%t %s", p.Tools, p.ParallelCalls, p.ShortIDs, p.LiveReasoning, p.OldReasoning, strings.Join(p.Controls, " "))
		lab.Contains(t, got, strings.Fields(want)...)
	}
}

func TestARouterIsSentTheModelEverywhere(t *testing.T) {
	dir := t.TempDir()
	for _, family := range []string{"llama2", "smollm2"} {
		lab.OK(t, os.Symlink(lab.Must(lab.Tiny(family))(t), filepath.Join(dir, family+".gguf")))
	}
	t.Setenv("HF_HOME", t.TempDir()) // a router also offers what is in the cache
	client := &engine.Client{URL: lab.Start(t, "", 1024, "--models-dir", dir).URL, Name: "smollm2"}
	model := lab.Must(client.Model(t.Context(), ""))(t)
	lab.Equal(t, "model", fmt.Sprint(model.Name, " ", model.Window), "smollm2 1024")
	call := saying("Hello.", "Hi")
	call.Model = model.Name
	lab.Equal(t, "reply", lab.Must(client.Complete(t.Context(), call))(t).Text, "Hi")
	lab.Equal(t, "another model", lab.Must(client.Model(t.Context(), "llama2"))(t).Name, "llama2")
}

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

func TestAnEngineThatIsNotReadyIsExplained(t *testing.T) {
	const starting = "The engine is starting or loading a model, try again"
	keyed := lab.StartTiny(t, "llama2", 512, "--api-key", "k").URL
	for url, want := range map[string]string{
		"http://127.0.0.1:" + lab.Must(launch.FreePort())(t): starting + ". If this lasts",
		keyed: "--engine-key",
		serve(t, func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":{"message":"Loading model","code":503}}`, http.StatusServiceUnavailable)
		}): starting + ": it says that the model is still loading",
		serve(t, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }): starting,
		serve(t, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }):    starting,
		serve(t, http.NotFound): "speaks neither as llama-server does",
	} {
		_, err := (&engine.Client{URL: url, Stall: 300 * time.Millisecond}).Model(t.Context(), "")
		lab.Fails(t, err, want)
		lab.Lacks(t, err.Error(), "dial tcp", "EOF", "deadline")
	}
	lab.Must((&engine.Client{URL: keyed, Key: "k"}).Model(t.Context(), ""))(t)
}

func streaming(t *testing.T, events string) *engine.Client {
	return &engine.Client{URL: serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, events)
	})}
}

func TestStreamShapes(t *testing.T) {
	const (
		hello = "data: {\"choices\":[{\"delta\":{\"content\":\"Hel\"}}]}\r\n\r\n: ping\n\ndata:{\"choices\":[{\"delta\":{\"content\":null}}]}\n\n"
		calls = `data: {"choices":[{"delta":{"tool_calls":[{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}}]}}]}` + "\n\n" +
			`data: {"choices":[{"delta":{"tool_calls":[{"index":1,"id":"b","function":{"name":"g"}},{"index":0,"function":{"arguments":":1}"}}]},"finish_reason":"tool_calls"}]}` + "\n\n"
	)
	reply := lab.Must(streaming(t, hello+calls).Complete(t.Context(), engine.Call{}))(t)
	lab.Equal(t, "reply", fmt.Sprint(reply.Text, reply.Calls), `Hel[{a f {"x":1}} {b g }]`)

	reply, err := streaming(t, hello).Complete(t.Context(), engine.Call{})
	lab.Fails(t, err, "starting or loading")
	lab.Equal(t, "what had arrived", reply.Text, "Hel")

	_, err = streaming(t, `error: {"code":500,"message":"the request exceeds the available context size"}`+"\n\n").Complete(t.Context(), engine.Call{})
	lab.True(t, engine.Overflow(err) != nil, "an older build's overflow was missed: %v", err)
}

func TestRequestsThatShareABufferAllSucceed(t *testing.T) {
	client := &engine.Client{URL: lab.StartTiny(t, "smollm2", 8192).URL}
	lab.Must(client.Model(t.Context(), ""))(t)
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

func TestBackgroundWorkGivesWay(t *testing.T) {
	script := lab.NewScript(t, lab.StartTiny(t, "llama2", 512))
	script.Answer(func(r lab.Request) lab.Reply {
		if r.Last() == "background" {
			return lab.Reply{Text: "slow", Wait: lab.Never}
		}
		return lab.Reply{Text: "quick"}
	})
	client, begun, ended := &engine.Client{URL: script.URL}, make(chan bool, 9), make(chan error)
	background := saying("background", "a")
	background.Background, background.Emit = true, func(engine.Delta) { begun <- true }
	go func() {
		_, err := client.Complete(context.Background(), background)
		ended <- err
	}()
	<-begun
	lab.Equal(t, "reply", lab.Must(client.Complete(t.Context(), saying("real", "a")))(t).Text, "quick")
	lab.True(t, errors.Is(<-ended, engine.ErrYielded), "the background call did not yield")
}
