package proxy

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"testing"
)

// piped is a client that reads only when the test does.
type piped struct {
	*httptest.ResponseRecorder
	to io.Writer
}

func (p piped) Write(data []byte) (int, error) { return p.to.Write(data) }

func TestAClientFarBehindIsStoppedAndToldWhy(t *testing.T) {
	from, to := io.Pipe()
	client := &response{w: piped{httptest.NewRecorder(), to}}
	event := bytes.Repeat([]byte("a"), 1<<20)
	var err error
	sent := 0
	for ; err == nil && sent < 3*maxBacklog; sent += len(event) {
		err = client.event("", event)
	}
	if err == nil || sent < maxBacklog {
		t.Fatalf("after %d bytes: %v", sent, err)
	}
	newCompletionsAPI(client).fail(err)
	go func() {
		client.drain()
		_ = to.Close()
	}()
	got, _ := io.ReadAll(from)
	if len(got) < sent || !bytes.Contains(got[sent:], []byte("64 MB of it had not been read")) {
		t.Fatalf("%d of %d bytes came, or no reason", len(got), sent)
	}
}

func TestAClientThatHasGoneEndsTheStream(t *testing.T) {
	from, to := io.Pipe()
	_ = from.Close()
	var o outbox
	var w http.ResponseWriter = piped{httptest.NewRecorder(), to}
	_ = o.put(w, []byte("a"))
	o.drain()
	if o.put(w, []byte("b")) == nil {
		t.Fatal("a failed write went unnoticed")
	}
	o.drain()
}
