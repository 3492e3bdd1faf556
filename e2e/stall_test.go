package e2e

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"precis/internal/lab"
)

// oneSlot starts Précis on an engine that runs one request at a time, so that any which lingers keeps all others out.
func oneSlot(t *testing.T, args ...string) *server {
	return scriptedOn(t, lab.StartTiny(t, "llama2", 2048, "--parallel", "1"), args...)
}

func (s *server) ask(route string, stream bool) *http.Response {
	body := encoded(object{"stream": stream, "messages": []object{{"role": "user", "content": "Hello."}}})
	patient := &http.Client{Timeout: time.Minute}
	response := lab.Must(patient.Post(s.url+route, "application/json", strings.NewReader(body)))(s.t)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

func TestNoKindOfRequestKeepsAStalledEngine(t *testing.T) {
	t.Parallel()
	s := oneSlot(t, "--engine-timeout", "1s").replies(lab.Reply{Text: "Slow", Wait: lab.Never})
	for _, route := range []string{completions, "/v1/messages"} {
		for _, stream := range []bool{false, true} {
			lab.Contains(t, string(lab.Must(io.ReadAll(s.ask(route, stream).Body))(t)), `"error"`,
				"nothing for 1s", "--engine-timeout")
		}
	}
	c := s.open("")
	lab.Contains(t, c.post("Hello.").until("idle").only("error").texts(), "nothing for 1s")
	s.talk(5)
	c.say("And now?")
}

func TestAProxyClientThatReadsSlowlyStallsNobody(t *testing.T) {
	t.Parallel()
	const words = 2000 // 8 MB, which no socket's buffer holds
	word := strings.Repeat("so,", 1333)
	s := oneSlot(t)
	for route, end := range map[string]string{completions: "[DONE]", "/v1/messages": "message_stop"} {
		s.replies(lab.Reply{Reasoning: "a", Text: strings.Repeat(word+" ", words)}, lab.Reply{Text: "Short."})
		unread := s.ask(route, true)
		lab.Equal(t, "another request", s.ask(route, false).StatusCode, http.StatusOK)
		late := string(lab.Must(io.ReadAll(unread.Body))(t))
		lab.Equal(t, route+": words", strings.Count(late, word), words)
		lab.Contains(t, late, end)
	}
}
