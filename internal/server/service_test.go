package server

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"precis/internal/agent"
	"precis/internal/chat"
	"precis/internal/cli/terminal"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/live"
	"precis/internal/live/frame"
	"precis/internal/store"
	"precis/internal/tokenizer/vocab"
	"precis/internal/turn"
	"precis/internal/turn/settings"
)

// testService is the pages, the API and the proxy on SQLite, in front of a stand-in for an engine.
type testService struct {
	*Service
	t        *testing.T
	model    *lab.Script
	dir, url string
}

func newTestService(t *testing.T) *testService {
	model := lab.NewStandIn(t, 8192)
	s := newTestServiceAt(t, model.URL)
	s.model = model
	return s
}

func newTestServiceAt(t *testing.T, engineURL string) *testService {
	s := &testService{t: t, dir: t.TempDir()}
	database := lab.Must(store.Open(t.Context(), s.dir))(t)
	t.Cleanup(func() { lab.OK(t, database.Close()) })
	logger := slog.New(slog.DiscardHandler)
	client := &engine.Client{URL: engineURL, Estimate: func(text string) int { return len(text) / 4 }}
	config := agent.Config{
		Store:    database,
		Defaults: lab.Must(settings.LoadDefaults(t.Context(), database, window.Default(), nil))(t),
		Engines:  engine.Alone(client),
		Counters: &vocab.Counters{Logger: logger},
		Logger:   logger,
	}
	config.Builder = &turn.Builder{Engines: config.Engines, Counters: config.Counters, Logger: logger}
	t.Cleanup(config.Builder.Close)
	s.Service = lab.Must(Start(context.Background(), Config{Config: config, Join: live.Alone}))(t)
	server := httptest.NewServer(s)
	t.Cleanup(server.Close)
	t.Cleanup(s.Close)
	s.url = server.URL
	return s
}

type socket struct {
	t    *testing.T
	conn *websocket.Conn
}

func (s *testService) dial() socket {
	conn, _, err := websocket.Dial(s.t.Context(), s.url+"/api/ws", nil)
	lab.OK(s.t, err)
	s.t.Cleanup(func() { _ = conn.CloseNow() })
	return socket{t: s.t, conn: conn}
}

func (s socket) send(r frame.Request) socket {
	lab.OK(s.t, wsjson.Write(s.t.Context(), s.conn, r))
	return s
}

// next returns the next frame of a type.
func next[F frame.Frame](s socket) F {
	s.t.Helper()
	for {
		_, data, err := s.conn.Read(s.t.Context())
		lab.OK(s.t, err)
		if wanted, ok := lab.Must(frame.Decode(data))(s.t).(F); ok {
			return wanted
		}
	}
}

// damaged stores a conversation that cannot be read, and returns its id.
func (s *testService) damaged() string {
	ctx := s.t.Context()
	id := lab.Must(s.config.Store.Create(ctx))(s.t).ID
	lab.OK(s.t, s.config.Store.Append(ctx, id, chat.Extend(nil, chat.Said(chat.Message{Role: chat.User, Text: "Hi."}))))
	file := lab.Must(sql.Open("sqlite", filepath.Join(s.dir, store.File)))(s.t)
	_, err := file.Exec(`UPDATE entries SET body = replace(body, '"seq":1', '"seq":7') WHERE conversation = $1`, id)
	lab.OK(s.t, errors.Join(err, file.Close()))
	return id
}

func TestADamagedConversationIsDeletedByAFrameOrAForm(t *testing.T) {
	s := newTestService(t)
	client := s.dial()
	open := func(id string) frame.Error {
		return next[frame.Error](client.send(frame.Request{Type: frame.Open, Conversation: id}))
	}
	byFrame := s.damaged()
	lab.Contains(t, open(byFrame).Text, "damaged")
	client.send(frame.Request{Type: frame.Delete, Conversation: byFrame, Key: "key"})
	lab.Equal(t, "the result's key", next[frame.Result](client).Key, "key")
	lab.Equal(t, "after the frame", open(byFrame).Code, chat.CodeNotFound)

	byForm := s.damaged()
	response := lab.Must(http.PostForm(s.url+"/c/"+byForm, url.Values{"type": {"delete"}}))(t)
	lab.OK(t, response.Body.Close())
	lab.Equal(t, "where the form leads", response.Request.URL.Path, "/history")
	lab.Equal(t, "after the form", open(byForm).Code, chat.CodeNotFound)
}

func TestASocketLetsGoOfAConversationThatIsDeletedMidReply(t *testing.T) {
	s := newTestService(t)
	s.model.Answer(func(lab.Request) lab.Reply { return lab.Reply{Text: "Slow", Wait: lab.Never} })
	client := s.dial().send(frame.Request{Type: frame.Open}).send(frame.Request{Type: frame.Send, Text: "One."})
	next[frame.Delta](client)
	next[frame.Deleted](client.send(frame.Request{Type: frame.Delete}))

	client.send(frame.Request{Type: frame.Send, Text: "Two.", Key: "two"})
	refusal := next[frame.Error](client)
	lab.Contains(t, refusal.Text, "has been deleted")
	lab.Equal(t, "its code", refusal.Code, chat.CodeNotFound)
	lab.Equal(t, "the state after it", next[frame.Status](client).State, "idle")
}

func TestPagesAndFilesAreCompressedForThoseWhoTakeIt(t *testing.T) {
	s := newTestService(t)
	for _, path := range []string{"/", "/history", "/static/any/chat.js"} {
		for accepted, want := range map[string]string{"gzip, br, zstd": "gzip", "gzip;q=0": "", "identity": ""} {
			request := httptest.NewRequest(http.MethodGet, path, nil)
			request.Header.Set("Accept-Encoding", accepted)
			answer := httptest.NewRecorder()
			s.ServeHTTP(answer, request)
			lab.Equal(t, path+" for "+accepted, answer.Header().Get("Content-Encoding"), want)
		}
	}
}

func TestAClosedServiceSaysSoInEachClientsShape(t *testing.T) {
	s := newTestService(t)
	s.Close()
	for path, want := range map[string]string{"/history": "text/plain; charset=utf-8", "/v1/models": "application/json"} {
		answer := httptest.NewRecorder()
		s.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
		lab.Equal(t, path, answer.Code, http.StatusServiceUnavailable)
		lab.Equal(t, path, answer.Header().Get("Content-Type"), want)
	}
}

func TestTheTerminalClientPutsOnlyRepliesOnItsOutput(t *testing.T) {
	s := newTestService(t)
	lines := []string{`One \`, "line.", "/retry"}
	var out, notes strings.Builder
	client := &terminal.Chat{Server: s.url, Out: &out, Err: &notes, ReadLine: func(string) (string, error) {
		if len(lines) == 0 {
			return "", io.EOF
		}
		line := lines[0]
		lines = lines[1:]
		return line, nil
	}}
	lab.Fails(t, client.Run(t.Context()), "a turn failed")
	lab.Equal(t, "what the model got", s.model.Requests(nil)[0].Last(), "One \nline.")
	lab.Equal(t, "the output", out.String(), "Noted.\n")
	lab.Contains(t, notes.String(), "nothing to retry", "Resume with: precis chat "+client.Conversation)
}
