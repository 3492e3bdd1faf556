package server

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/coder/websocket"

	"precis/internal/agent"
	"precis/internal/lab"
	"precis/internal/live/frame"
	"precis/internal/server/proxy"
	"precis/internal/server/web"
)

const completions = "/v1/chat/completions"

// post returns the response with its body. A body of which http cannot tell the length is sent in chunks.
func (s *testService) post(path, contentType string, body io.Reader) (*http.Response, string) {
	response := lab.Must(http.Post(s.url+path, contentType, body))(s.t)
	defer func() { _ = response.Body.Close() }()
	return response, string(lab.Must(io.ReadAll(response.Body))(s.t))
}

// announce begins a request of a length, and returns once the server waits for its body.
func (s *testService) announce(path string, length int) (conn net.Conn, status string) {
	conn = lab.Must(net.Dial("tcp", strings.TrimPrefix(s.url, "http://")))(s.t)
	s.t.Cleanup(func() { _ = conn.Close() })
	const head = "POST %s HTTP/1.1\r\nHost: localhost\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n"
	lab.Must(fmt.Fprintf(conn, head, path, length))(s.t)
	return conn, lab.Must(bufio.NewReader(conn).ReadString('\n'))(s.t)
}

func TestAllBodiesTogetherHaveALimit(t *testing.T) {
	s := newTestService(t)
	padded := func(bytes int) io.Reader {
		return strings.NewReader(`{"messages":[{"role":"user","content":"Hi."}]}` + strings.Repeat(" ", bytes))
	}
	first, status := s.announce(completions, proxy.MaxBody)
	lab.Contains(t, status, "100")
	_, status = s.announce("/v1/messages", proxy.MaxBody)
	lab.Contains(t, status, "100")

	const large = 8 << 20 // more than the system's buffers take
	for _, path := range []string{completions, "/v1/messages/count_tokens", "/v1/responses", "/v1/embeddings"} {
		for _, body := range []io.Reader{padded(large), io.MultiReader(padded(large))} {
			response, answer := s.post(path, "application/json", body)
			lab.Equal(t, path, response.StatusCode, http.StatusTooManyRequests)
			lab.Equal(t, "Retry-After", response.Header.Get("Retry-After"), "5")
			lab.Contains(t, answer, "may have 128 MB together", "--max-bodies")
		}
	}
	for _, path := range []string{"/c/", "/api/text"} {
		_, answer := s.post(path, "application/x-www-form-urlencoded", padded(large))
		lab.Contains(t, answer, "may have 128 MB together")
	}
	client := s.dial().send(frame.Request{Type: frame.Search, Key: "large", Text: strings.Repeat("a", large)})
	refusal := next[frame.Error](client)
	lab.Contains(t, refusal.Key+": "+refusal.Text, "large: ", "may have 128 MB together")
	_, status = s.announce(completions, proxy.MaxBody+1)
	lab.Contains(t, status, "413") // since waiting would not help that one
	response, _ := s.post(completions, "application/json", padded(0))
	lab.Equal(t, "a small request meanwhile", response.StatusCode, http.StatusOK)

	lab.OK(t, first.Close())
	lab.Eventually(t, "there is room again", func() bool {
		response, _ := s.post(completions, "application/json", padded(large))
		return response.StatusCode == http.StatusOK
	})
}

func TestAFormOrAFileIsRefusedPastItsLimit(t *testing.T) {
	s := newTestService(t)
	for path, limit := range map[string]int{
		"/history": 1 << 20, "/c/": frame.MaxSize, "/projects/general": frame.MaxSize, "/api/encoding": frame.MaxSize,
	} {
		body := strings.NewReader("text=" + strings.Repeat("a", limit))
		request := httptest.NewRequest(http.MethodPost, path, body)
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		answer := httptest.NewRecorder()
		s.ServeHTTP(answer, request)
		lab.Equal(t, path, answer.Code, http.StatusRequestEntityTooLarge)
		lab.Contains(t, answer.Body.String(), fmt.Sprint(limit>>20, " MB"))
	}
	_, status := s.announce("/import", web.MaxUpload+1)
	lab.Contains(t, status, "413")
}

func TestARequestIsRefusedPastItsDepth(t *testing.T) {
	const deepest = 10_000
	s := newTestService(t)
	for depth, want := range map[int]int{deepest / 2: http.StatusOK, deepest + 1: http.StatusBadRequest} {
		nested := strings.Repeat("[", depth) + strings.Repeat("]", depth)
		body := `{"messages":[{"role":"user","content":"Hi."}],"extra":` + nested + "}"
		response, _ := s.post(completions, "application/json", strings.NewReader(body))
		lab.Equal(t, fmt.Sprint("nested ", depth, " deep"), response.StatusCode, want)
	}
}

func TestFramesAreRefusedPastTheirLimits(t *testing.T) {
	s := newTestService(t)
	s.model.Answer(func(lab.Request) lab.Reply { return lab.Reply{Text: "Slow", Wait: lab.Never} })
	client := s.dial().send(frame.Request{Type: frame.Open})
	for want, request := range map[string]frame.Request{
		"longer than 200 bytes": {Type: frame.Send, Text: "Hi.", Key: strings.Repeat("k", agent.MaxKey+1)},
		"4,000":                 {Type: frame.Rule, Text: strings.Repeat("a", 4001)},
		"may have 200 char":     {Type: frame.Rename, Text: strings.Repeat("é", 201)},
		"may have 40 char":      {Type: frame.Tag, Text: "sea, " + strings.Repeat("é", 41)},
		"may have 1,024 bytes":  {Type: frame.Search, Text: strings.Repeat("a", 1025)},
	} {
		lab.Contains(t, next[frame.Error](client.send(request)).Text, want)
	}
	next[frame.Delta](client.send(frame.Request{Type: frame.Send, Text: "One."}))
	for i := range agent.MaxWaiting + 1 {
		client.send(frame.Request{Type: frame.Send, Text: "More.", Key: fmt.Sprint(i + 1)})
	}
	refusal := next[frame.Error](client)
	lab.Contains(t, refusal.Text, "32")
	lab.Equal(t, "the message that is refused", refusal.Key, "33")
}

func TestASearchPastItsLimitIsRefusedOnThePage(t *testing.T) {
	s := newTestService(t)
	answer := httptest.NewRecorder()
	query := url.Values{"q": {strings.Repeat("a", 1025)}}
	s.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/history?"+query.Encode(), nil))
	lab.Contains(t, answer.Body.String(), "Search for a few words of it")
}

func TestSocketsAreRefusedPastTheirLimit(t *testing.T) {
	s := newTestService(t)
	var last socket
	for range web.MaxSockets {
		last = s.dial()
	}
	_, response, err := websocket.Dial(t.Context(), s.url+"/api/ws", nil)
	lab.Fails(t, err, "503")
	lab.Contains(t, string(lab.Must(io.ReadAll(response.Body))(t)), "4096 sockets are open")
	lab.OK(t, last.conn.CloseNow())
	lab.Eventually(t, "there is room again", func() bool { return s.Sockets() < web.MaxSockets })
	s.dial()
}
