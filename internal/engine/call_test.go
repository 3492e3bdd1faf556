package engine_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"precis/internal/engine"
	"precis/internal/lab"
)

func streaming(events ...string) *engine.Client {
	return engine.InMemory(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, strings.Join(events, ""))
	})
}

func TestStreamShapes(t *testing.T) {
	const (
		hello = `data: {"choices":[{"delta":{"content":"Hel"}}]}` + "\r\n\r\n: ping\n\n" +
			`data:{"choices":[{"delta":{"content":null}}]}` + "\n\n"
		firstCall = `data: {"choices":[{"delta":{"tool_calls":[` +
			`{"index":0,"id":"a","function":{"name":"f","arguments":"{\"x\""}}]}}]}` + "\n\n"
		bothCalls = `data: {"choices":[{"delta":{"tool_calls":[{"index":1,"id":"b","function":{"name":"g"}},` +
			`{"index":0,"function":{"arguments":":1}"}}]},"finish_reason":"tool_calls"}]}` + "\n\n"
		oldOverflow = `error: {"code":500,"message":"the request exceeds the available context size"}` + "\n\n"
	)
	reply := lab.Must(streaming(hello, firstCall, bothCalls).Complete(t.Context(), engine.Call{}))(t)
	lab.Equal(t, "text", reply.Text, "Hel")
	lab.Equal(t, "calls", fmt.Sprint(reply.Calls), `[{a f {"x":1} } {b g  }]`)

	reply, err := streaming(hello).Complete(t.Context(), engine.Call{})
	lab.Fails(t, err, "starting or loading")
	lab.Equal(t, "what had arrived", reply.Text, "Hel")

	_, err = streaming(oldOverflow).Complete(t.Context(), engine.Call{})
	lab.True(t, engine.Overflow(err) != nil, "an older build's overflow was missed: %v", err)
}

// limited returns a client of a service that is at its rate limit for the given time.
func limited(wait time.Duration) *engine.Client {
	ends := time.Now().Add(wait)
	return engine.InMemory(func(w http.ResponseWriter, _ *http.Request) {
		if left := time.Until(ends); left > 0 {
			w.Header().Set("Retry-After", strconv.Itoa(int(left.Seconds())))
			http.Error(w, `{"error":{"message":"Slow down"}}`, http.StatusTooManyRequests)
			return
		}
		_, _ = io.WriteString(w, wholeReply)
	})
}

func TestRetryAfterIsHonouredUpToTwoMinutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		started := time.Now()
		lab.Must(limited(2*time.Minute).Complete(t.Context(), engine.Call{}))(t)
		lab.Equal(t, "the wait", time.Since(started), 2*time.Minute)

		_, err := limited(3*time.Minute).Complete(t.Context(), engine.Call{})
		lab.Fails(t, err, "rate limit", "Slow down")
	})
}

func TestBackgroundWorkGivesWay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := engine.InMemory(func(w http.ResponseWriter, r *http.Request) {
			if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "background") {
				<-r.Context().Done()
			}
			_, _ = io.WriteString(w, wholeReply)
		})
		background := saying("background", "a")
		background.Background = true
		ended := make(chan error, 1)
		go func() {
			_, err := client.Complete(t.Context(), background)
			ended <- err
		}()
		synctest.Wait()
		lab.Equal(t, "reply", lab.Must(client.Complete(t.Context(), saying("real", "a")))(t).Text, "Hi")
		lab.True(t, errors.Is(<-ended, engine.ErrYielded), "the background call did not yield")
	})
}

func TestAWholeAnswerThatNeverComes(t *testing.T) {
	task := 0
	for name, c := range map[string]struct {
		slots http.HandlerFunc
		wait  time.Duration // with a stall of one minute
	}{
		"other requests come and go": {wait: time.Minute, slots: func(w http.ResponseWriter, _ *http.Request) {
			task++
			_, _ = fmt.Fprintf(w, `[{"id":0,"id_task":%d,"is_processing":true},{"id":1}]`, task)
		}},
		"the slots are not shown": {wait: 12 * time.Minute, slots: func(w http.ResponseWriter, _ *http.Request) {
			http.Error(w, `{"error":{"message":"No slots endpoint."}}`, http.StatusNotImplemented)
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			client := engine.InMemory(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/slots" {
					c.slots(w, r)
					return
				}
				<-r.Context().Done()
			})
			client.Stall = time.Minute
			whole := engine.Request{Options: engine.Options{"stream": false}}
			started := time.Now()
			_, err := client.Complete(t.Context(), engine.Call{Request: whole})
			lab.Fails(t, err, "it sent nothing for 1m0s")
			lab.Equal(t, name, time.Since(started).Round(time.Minute), c.wait)
		})
	}
}

func TestAnUnstreamedReplyThatBreaksOffIsNotTakenForAStart(t *testing.T) {
	url := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", strconv.Itoa(len(wholeReply)))
		_, _ = io.WriteString(w, wholeReply[:20])
	})
	call := engine.Call{Request: engine.Request{Options: engine.Options{"stream": false}}}
	reply, err := (&engine.Client{URL: url}).Complete(t.Context(), call)
	lab.Fails(t, err, "answer broke off")
	lab.True(t, engine.SafeToRetry(reply, err), "another replica may not take the call")
}
