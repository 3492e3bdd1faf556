package e2e

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"precis/internal/lab"
)

// overflowing returns a streaming request, in a form that all three APIs take, whose history needs a summary in a
// window of 2,048.
func overflowing(route string) string {
	messages := []object{saying("user", "For "+route)}
	for i := range 7 {
		messages = append(messages, saying("assistant", lab.Seed(i).Prose(150)), saying("user", "Go on."))
	}
	if route == responsesRoute {
		return encoded(object{"stream": true, "input": messages})
	}
	return encoded(object{"stream": true, "messages": messages})
}

// slowSummaries holds every summary back until the function that it returns is called.
func (s *server) slowSummaries() (release func()) {
	wait := make(chan struct{})
	s.Answer(func(r lab.Request) lab.Reply {
		if r.IsSummary() {
			return lab.Reply{Text: "They talked about the village.", Wait: wait}
		}
		return lab.Reply{Text: "At last."}
	})
	return sync.OnceFunc(func() { close(wait) })
}

func TestAWaitingStreamShowsLifeAndThenItsReply(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	release := s.slowSummaries() // one client waits for its summary, and the others in the queue
	defer release()
	signs := map[string]string{
		completions:    `"delta":{}`,
		"/v1/messages": "event: ping",
		responsesRoute: "event: response.in_progress",
	}
	var alive, done sync.WaitGroup
	alive.Add(len(signs))
	for route, sign := range signs {
		done.Go(func() {
			heard := sync.OnceFunc(alive.Done)
			defer heard()
			asked := time.Now()
			response := lab.Must(http.Post(s.url+route, "application/json", strings.NewReader(overflowing(route))))(t)
			defer func() { _ = response.Body.Close() }()
			lab.Below(t, route+": the silence", time.Since(asked), 10*time.Second)
			lab.Differs(t, route+": its conversation", response.Header.Get("Precis-Conversation"), "")
			stream := bufio.NewReader(response.Body)
			for line := ""; !strings.Contains(line, sign); {
				line = lab.Must(stream.ReadString('\n'))(t)
			}
			heard()
			rest := string(lab.Must(io.ReadAll(stream))(t))
			lab.Contains(t, rest, `"last."`)
			lab.Lacks(t, rest, `"chatcmpl-1"`) // a stream keeps the id that it began with
		})
	}
	alive.Wait()
	release()
	done.Wait()
}

// hangUpDuringASummary sends a request, and hangs up once the engine is writing its summary.
func (s *server) hangUpDuringASummary(request string) {
	ctx, hangUp := context.WithCancel(s.t.Context())
	var asking sync.WaitGroup
	asking.Go(func() {
		post, _ := http.NewRequestWithContext(ctx, http.MethodPost, s.url+completions, strings.NewReader(request))
		if response, err := http.DefaultClient.Do(post); err == nil {
			_ = response.Body.Close()
		}
	})
	lab.Eventually(s.t, "a summary is asked for", func() bool { return s.summaries() > 0 })
	hangUp()
	asking.Wait()
}

func TestASummarySurvivesAHangUpAndServesTheRetry(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	release := s.slowSummaries()
	request := overflowing(completions)
	s.hangUpDuringASummary(request)
	time.AfterFunc(time.Second, release) // so that the retry finds it still under way
	_, body := s.request("POST", completions, request)
	lab.Contains(t, body, `"last."`)
	lab.Contains(t, s.lastStep().Text(), "They talked about the village.")
	lab.Equal(t, "summaries", s.summaries(), 1)
	lab.Equal(t, "replies", len(s.Requests(lab.IsStep)), 1)
}

func TestASummaryForNobodyDoesNotKeepTheServerUp(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	defer s.slowSummaries()()
	s.hangUpDuringASummary(overflowing(completions))
	s.stop()
}
