package e2e

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/cli"
	"precis/internal/engine/install"
	"precis/internal/lab"
	"precis/internal/platform/process"
)

// TestMain lets the test binary be the program, so that tests start what users start, and can kill it.
func TestMain(m *testing.M) {
	if os.Getenv("BE_WEATHER") != "" {
		_ = weather().Run(context.Background(), &mcp.StdioTransport{})
		return
	}
	if os.Getenv("BE_PRECIS") != "" {
		collectOnSignal()
		cli.Main()
		return
	}
	code := m.Run()
	closeBrowser()
	os.Exit(code)
}

// collectOnSignal has SIGUSR1 run the garbage collector, so that a test can learn what the server really holds.
func collectOnSignal() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGUSR1)
	go func() {
		for range signals {
			runtime.GC()
			runtime.GC() // the first only sets pooled buffers aside
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			fmt.Fprintln(os.Stderr, heldMark, memory.HeapAlloc)
		}
	}()
}

const heldMark = "bytes held:"

// held returns the bytes of the server's heap that are in use.
func (s *server) held() int {
	pattern := regexp.MustCompile(heldMark + ` (\d+)\n`)
	reports := func() [][]string { return pattern.FindAllStringSubmatch(s.log.String(), -1) }
	earlier := len(reports())
	lab.OK(s.t, s.command.Process.Signal(syscall.SIGUSR1))
	lab.Eventually(s.t, "the garbage is collected", func() bool { return len(reports()) > earlier })
	return lab.Must(strconv.Atoi(reports()[earlier][1]))(s.t)
}

// fromEnvironment returns the number in a variable, by which a long task makes a test longer.
func fromEnvironment(name string, usual int) int {
	n, _ := strconv.Atoi(os.Getenv(name))
	return cmp.Or(n, usual)
}

func program(args ...string) *exec.Cmd {
	command := process.Command(context.Background(), os.Args[0], args...)
	command.Env = append(os.Environ(), "BE_PRECIS=1", "PRECIS_CONFIG="+os.DevNull)
	command.Env = append(command.Env, "PRECIS_EMBEDDINGS=off") // a test that wants them says so
	return command
}

// outputOf runs a command that must succeed, and returns its standard output.
func outputOf(t testing.TB, args ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := program(args...)
	command.Stderr = &complaints
	text, err := command.Output()
	lab.True(t, err == nil, "precis %q: %v: %s", args, err, &complaints)
	return string(text)
}

// failureOf runs a command that must fail, and returns all that it printed.
func failureOf(t testing.TB, args ...string) string {
	t.Helper()
	text, err := program(args...).CombinedOutput()
	lab.True(t, err != nil, "precis %q did not fail: %s", args, text)
	return string(text)
}

// output collects what a running program writes.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// server is a running Précis.
type server struct {
	*lab.Script
	t       testing.TB
	engine  *lab.Engine
	url     string
	data    string
	args    []string
	env     []string
	log     output
	command *exec.Cmd
	binary  string // a released Précis to run in place of this one
}

// scripted starts Précis on a real engine with scripted words.
func scripted(t testing.TB, size int, args ...string) *server {
	return scriptedOn(t, lab.StartTiny(t, lab.Pruned, size), args...)
}

func scriptedOn(t testing.TB, engine *lab.Engine, args ...string) *server {
	script := lab.NewScript(t, engine)
	s := newServer(t, append(args, "--engine", script.URL)...)
	s.Script = script
	s.engine = engine
	return s.start()
}

func newServer(t testing.TB, args ...string) *server {
	address := "127.0.0.1:" + lab.Must(install.FreePort())(t)
	s := &server{t: t, url: "http://" + address, data: t.TempDir()}
	s.args = append([]string{"--listen", address, "--data", s.data, "--titles=false"}, args...)
	t.Cleanup(func() {
		s.stop()
		lab.Lacks(t, s.log.String(), "DATA RACE", "panic")
		if t.Failed() {
			t.Log(chat.Tail(s.log.String(), 2000))
		}
	})
	return s
}

func (s *server) start() *server {
	s.command = program(s.args...)
	s.command.Path = cmp.Or(s.binary, s.command.Path)
	s.command.Env = append(s.command.Env, s.env...)
	s.command.Stderr = &s.log
	lab.OK(s.t, s.command.Start())
	lab.Eventually(s.t, "Précis is up", func() bool {
		response, err := http.Get(s.url + "/healthz")
		return err == nil && response.Body.Close() == nil
	})
	return s
}

func (s *server) kill() *server {
	process.End(s.command)
	_ = s.command.Wait()
	s.command = nil
	return s
}

// stop ends the server as a service manager does, and wants it to go quietly.
func (s *server) stop() *server {
	if command := s.command; command != nil {
		s.command = nil
		defer time.AfterFunc(20*time.Second, func() { process.End(command) }).Stop()
		lab.OK(s.t, command.Process.Signal(syscall.SIGTERM))
		if err := command.Wait(); err != nil {
			s.t.Errorf("the server did not stop cleanly: %v", err)
		}
	}
	return s
}

// request returns the answer and its body. Headers are pairs of name and value.
func (s *server) request(method, path, body string, headers ...string) (*http.Response, string) {
	s.t.Helper()
	request := lab.Must(http.NewRequest(method, s.url+path, strings.NewReader(body)))(s.t)
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
		if pair[0] == "Host" {
			request.Host = pair[1]
		}
	}
	response := lab.Must(http.DefaultClient.Do(request))(s.t)
	defer func() { _ = response.Body.Close() }()
	return response, string(lab.Must(io.ReadAll(response.Body))(s.t))
}

// submit posts a form, as a browser without JavaScript does.
func (s *server) submit(path string, form url.Values) (*http.Response, string) {
	s.t.Helper()
	return s.request(http.MethodPost, path, form.Encode(), "Content-Type", "application/x-www-form-urlencoded")
}

func (s *server) status(method, path, body string, headers ...string) int {
	s.t.Helper()
	response, _ := s.request(method, path, body, headers...)
	return response.StatusCode
}

func (s *server) get(path string) string {
	s.t.Helper()
	response, body := s.request(http.MethodGet, path, "")
	lab.True(s.t, response.StatusCode == http.StatusOK, "%s answered %d: %s", path, response.StatusCode, body)
	return body
}

func (s *server) entries(id string) (log []chat.Entry) {
	lab.OK(s.t, json.Unmarshal([]byte(s.get("/api/conversations/"+id+"/log")), &log))
	return log
}

func (s *server) lastStep() lab.Request {
	steps := s.Requests(lab.IsStep)
	return steps[len(steps)-1]
}

func (s *server) summaries() int { return len(s.Requests(lab.Request.IsSummary)) }

func (s *server) refusals() int {
	return len(s.Requests(func(r lab.Request) bool { return r.Refused }))
}

// checkRequest wants a request that the engine took, and that the strictest template would take too.
func checkRequest(t testing.TB, request lab.Request) {
	t.Helper()
	lab.Equal(t, "refused by the engine", request.Refused, false)
	lab.Equal(t, "faults", strings.Join(request.Faults(), "; "), "")
}

// talk has the model answer each step with about so many words.
func (s *server) talk(words int) *server {
	r := lab.Seed(words)
	s.Answer(func(request lab.Request) lab.Reply {
		if request.IsSummary() {
			return lab.Reply{Text: "They talked about the village."}
		}
		return lab.Reply{Text: r.Prose(words)}
	})
	return s
}

// replies has the model give these, and then repeat the last.
func (s *server) replies(replies ...lab.Reply) *server {
	s.Answer(func(request lab.Request) lab.Reply {
		if request.IsSummary() {
			return lab.Reply{Text: "The work goes well."}
		}
		next := replies[0]
		replies = replies[min(1, len(replies)-1):]
		return next
	})
	return s
}

func calling(name, format string, args ...any) lab.Reply {
	return lab.Reply{Calls: []chat.Call{{ID: "call", Name: name, Arguments: fmt.Sprintf(format, args...)}}}
}

type object = map[string]any

// client is a WebSocket client with a conversation open.
type client struct {
	t      testing.TB
	conn   *websocket.Conn
	id     string
	opened frames // up to the first gauge
}

const testToken = "a-token-for-the-tests"

func (s *server) dial() *client {
	options := &websocket.DialOptions{HTTPHeader: http.Header{"Authorization": {"Bearer " + testToken}}}
	conn, _, err := websocket.Dial(context.Background(), s.url+"/api/ws", options)
	lab.OK(s.t, err)
	conn.SetReadLimit(-1)
	s.t.Cleanup(func() { _ = conn.CloseNow() })
	return &client{t: s.t, conn: conn}
}

func (s *server) open(id string) *client {
	c := s.dial().send(object{"type": "open", "conversation": id})
	c.opened = c.until("gauge")
	c.id = c.opened[0].Conversation
	return c
}

func (c *client) send(f object) *client {
	c.t.Helper()
	lab.OK(c.t, wsjson.Write(context.Background(), c.conn, f))
	return c
}

// until returns the frames up to the first that is what.
func (c *client) until(what string) (all frames) {
	c.t.Helper()
	for !all.last().is(what) {
		f, err := c.next()
		lab.True(c.t, err == nil, "waiting for %s: %v, after %+v", what, err, all.last())
		all = append(all, f)
	}
	return all
}

func (c *client) next() (f frame, err error) {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	defer cancel()
	err = wsjson.Read(ctx, c.conn, &f)
	return f, err
}

func (c *client) post(text string) *client { return c.send(object{"type": "send", "text": text}) }

// say runs a turn that must not fail.
func (c *client) say(text string) frames {
	c.t.Helper()
	all := c.post(text).until("idle")
	lab.Equal(c.t, "errors", all.only("error").texts(), "")
	return all
}

func (c *client) turns(n int) (all frames) {
	c.t.Helper()
	for i := range n {
		all = append(all, c.say(fmt.Sprintf("Question %d. %s", i, lab.Seed(i).Prose(30)))...)
	}
	return all
}

// ask sends a frame that asks for something, and returns the result.
func (c *client) ask(f object) gjson.Result {
	return gjson.ParseBytes(c.send(f).until("result").last().Data)
}

func (s *server) echo() *server {
	s.Answer(func(r lab.Request) lab.Reply {
		if r.IsSummary() {
			return lab.Reply{Text: "Summary."}
		}
		return lab.Reply{Text: "Re " + chat.Tail(r.Last(), 20)}
	})
	return s
}

func write(t testing.TB, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	lab.OK(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// compact pushes all that was said out of view, so many times, and returns the last compaction.
func (c *client) compact(times int) (last frame) {
	c.t.Helper()
	for range times {
		c.turns(4)
		answer := c.send(object{"type": "compact"}).until("idle")
		last = answer.only("compaction").last()
		lab.True(c.t, last.Seq > 0, "nothing was compacted: %s", answer.texts())
	}
	return last
}

// revise makes a change that must not fail.
func (c *client) revise(kind string, seq int, text string) frames {
	c.t.Helper()
	all := c.send(object{"type": kind, "seq": seq, "text": text}).until("idle")
	lab.Equal(c.t, "errors", all.only("error").texts(), "")
	return all
}

func (c *client) refused(f object) string { return c.send(f).until("error").last().Text }

func (s *server) view(c *client) string { return s.get("/api/conversations/" + c.id + "/view") }

func encoded(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

// isAtRest reports whether the frame says that no turn is running.
func (f frame) isAtRest() bool {
	if f.is("opened") {
		return f.State == "idle"
	}
	return f.is("idle")
}

func (f frame) isWholeReply() bool { return f.is("assistant") && f.Ending == "" }
