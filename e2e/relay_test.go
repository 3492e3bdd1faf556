package e2e

import (
	"io"
	"net"
	"strings"
	"sync"

	"precis/internal/lab"
)

// relay is the network between a browser and a test's server. It can lose its connections, with what is under way.
type relay struct {
	*server // as the browser reaches it

	mu    sync.Mutex
	conns []net.Conn
}

func (s *server) behindRelay() *relay {
	listener := lab.Must(net.Listen("tcp", "127.0.0.1:0"))(s.t)
	r := &relay{server: &server{t: s.t, url: "http://" + listener.Addr().String()}}
	s.t.Cleanup(func() {
		_ = listener.Close()
		r.cut()
	})
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			go r.carry(near, strings.TrimPrefix(s.url, "http://"))
		}
	}()
	return r
}

func (r *relay) carry(near net.Conn, address string) {
	defer func() { _ = near.Close() }()
	far, err := net.Dial("tcp", address)
	if err != nil {
		return
	}
	r.mu.Lock()
	r.conns = append(r.conns, near, far)
	r.mu.Unlock()
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}

func (r *relay) cut() {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, conn := range r.conns {
		_ = conn.Close()
	}
	r.conns = nil
}
