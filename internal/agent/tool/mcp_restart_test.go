package tool

import (
	"bufio"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"precis/internal/chat"
	"precis/internal/lab"
)

// The ways in which a server speaks HTTP.
const (
	streamable = "streamable"
	stateless  = "stateless"
	sse        = "sse"
	says400    = "400 for an unknown session" // as many servers do
)

// serveHTTP prints the address that it listens on, and serves until it is killed.
func serveHTTP(server *mcp.Server, address, style string) {
	get := func(*http.Request) *mcp.Server { return server }
	var handler http.Handler = mcp.NewStreamableHTTPHandler(get, &mcp.StreamableHTTPOptions{Stateless: style == stateless})
	switch style {
	case sse:
		handler = mcp.NewSSEHandler(get, nil)
	case says400:
		handler = with400(server, handler)
	}
	if listener, err := net.Listen("tcp", address); err == nil {
		fmt.Println(listener.Addr())
		_ = http.Serve(listener, handler)
	}
}

// with400 refuses unknown sessions with a JSON-RPC error, and offers no stream whose end would give a restart away.
func with400(server *mcp.Server, next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		id := r.Header.Get("Mcp-Session-Id")
		known := id == ""
		for session := range server.Sessions() {
			known = known || session.ID() == id
		}
		switch {
		case r.Method == http.MethodGet:
			w.WriteHeader(http.StatusMethodNotAllowed)
		case known:
			next.ServeHTTP(w, r)
		default:
			http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"No session"}}`, http.StatusBadRequest)
		}
	}
}

// remote is an HTTP server in a process of its own, which keeps its address when it is started again.
type remote struct {
	t                     *testing.T
	style, address, notes string
	command               *exec.Cmd
}

func (r *remote) start() {
	r.command = exec.Command(os.Args[0])
	r.command.Env = append(os.Environ(),
		"MCP_TEST_NOTES="+r.notes, "MCP_TEST_ADDRESS="+r.address, "MCP_TEST_STYLE="+r.style)
	output := lab.Must(r.command.StdoutPipe())(r.t)
	lab.OK(r.t, r.command.Start())
	r.address = strings.TrimSpace(lab.Must(bufio.NewReader(output).ReadString('\n'))(r.t))
}

func (r *remote) kill() {
	_ = r.command.Process.Kill() // it may have died already
	_ = r.command.Wait()
}

// sharedLog is a log that may be read while it is written.
type sharedLog struct {
	mu   sync.Mutex
	text strings.Builder
}

func (l *sharedLog) Write(p []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.Write(p)
}

func (l *sharedLog) String() string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String()
}

func (l *sharedLog) await(t *testing.T, want string) {
	t.Helper()
	lab.Eventually(t, "the log says "+want, func() bool { return strings.Contains(l.String(), want) })
}

// connected returns a function that calls the server's tool, and the log.
func connected(t *testing.T, server *MCPServer) (act func(arguments string) chat.Message, logs *sharedLog) {
	logs = new(sharedLog)
	tools := lab.Must(server.Connect(t.Context(), nil, slog.New(slog.NewTextHandler(logs, nil))))(t)
	t.Cleanup(server.Close)
	return func(arguments string) chat.Message {
		return tools.Run(t.Context(), chat.Call{Name: "act", Arguments: arguments})
	}, logs
}

func startRemote(t *testing.T, style string) (*remote, *MCPServer) {
	r := &remote{t: t, style: style, address: "127.0.0.1:0", notes: filepath.Join(t.TempDir(), "calls")}
	r.start()
	t.Cleanup(r.kill)
	return r, &MCPServer{name: "frail", URL: "http://" + r.address + "/mcp?key=hush-hush"}
}

func TestAnHTTPServerThatRestartsIsReconnectedAndNoCallRunsTwice(t *testing.T) {
	for _, style := range []string{streamable, stateless, sse, says400} {
		t.Run(style, func(t *testing.T) {
			r, server := startRemote(t, style)
			act, logs := connected(t, server)
			lab.Equal(t, "before", act(`{}`).Text, "Done.")
			r.kill()
			r.start()
			lab.Equal(t, "after a restart", act(`{}`).Text, "Done.")

			fatal := act(`{"die":true}`)
			lab.True(t, fatal.Failed, "the call did not fail")
			if style != stateless {
				lab.Contains(t, fatal.Text, "may have had its effect")
			}
			r.kill()
			r.start()
			lab.Equal(t, "after a crash", act(`{}`).Text, "Done.")
			lab.Equal(t, "the calls made", string(lab.Must(os.ReadFile(r.notes))(t)),
				"die: false\ndie: false\ndie: true\ndie: false\n")
			lab.Lacks(t, logs.String()+fatal.Text, "hush-hush")
		})
	}
}

func TestCallsWaitForAnHTTPServerThatIsComingBack(t *testing.T) {
	r, server := startRemote(t, streamable)
	act, logs := connected(t, server)
	r.kill()
	results := make(chan string, 2)
	for range cap(results) {
		go func() { results <- act(`{}`).Text }()
	}
	logs.await(t, "could not be reconnected")
	r.start()
	lab.Equal(t, "results", <-results+<-results, "Done.Done.")
	lab.Contains(t, logs.String(), "refused")
	lab.Lacks(t, logs.String(), "hush-hush")
}

func TestWhatAServerWritesIsLoggedOnFailureWithoutItsSecrets(t *testing.T) {
	notes := filepath.Join(t.TempDir(), "calls")
	server := func() *MCPServer {
		return &MCPServer{
			name: "frail", Command: os.Args[0], Env: map[string]string{"MCP_TEST_NOTES": notes, "A_KEY": "hush-one"},
			Args: []string{
				"--api-key", "hush-two", "--token=hush-three", "postgres://ada:hush-four@db/books",
				"--header", "Authorization: Bearer hush-five", "--folder", "/srv/notes",
			},
		}
	}
	act, logs := connected(t, server())
	act(`{}`)
	lab.Equal(t, "the log while all is well", logs.String(), "")
	lab.Eventually(t, "a failed call is logged", func() bool { // its words may arrive after its answer
		return act(`{"fail":true}`).Failed && strings.Contains(logs.String(), "Acting with …")
	})

	lab.OK(t, os.WriteFile(notes+".broken", nil, 0o600))
	act(`{"die":true}`)
	logs.await(t, "No login with")
	_, err := server().Connect(t.Context(), nil, slog.New(slog.DiscardHandler))
	lab.Fails(t, err, "cannot be reached", "No login with", "ada:…@db/books", "/srv/notes")
	lab.Below(t, "the error's length", len(err.Error()), 2*shownStderr)
	lab.Lacks(t, logs.String()+err.Error(), "hush")
}
