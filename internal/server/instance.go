package server

import (
	"context"
	"net/http"
	"sync"
	"time"

	"precis/internal/agent"
	"precis/internal/live"
	"precis/internal/server/bodies"
	"precis/internal/server/proxy"
	"precis/internal/server/web"
)

// instance is the service between joining the database and losing it.
type instance struct {
	peers  live.Peers
	chats  *agent.Agent
	pages  *web.Server
	proxy  *proxy.Proxy
	mux    *http.ServeMux
	bodies *bodies.Budget

	ctx         context.Context // of its requests
	endRequests context.CancelFunc
	requests    sync.WaitGroup

	lost          chan error // gets the reason, if the database is lost
	stopFollowing context.CancelFunc
	following     sync.WaitGroup
}

func newInstance(ctx context.Context, config Config) (*instance, error) {
	peers, err := config.Join(ctx)
	if err != nil {
		return nil, err
	}
	hub := live.NewHub(config.Store, peers, config.Builder.Forget)
	in := &instance{peers: peers, mux: http.NewServeMux(), lost: make(chan error, 1)}
	in.bodies = &bodies.Budget{Limit: config.MaxBodies}
	in.chats = agent.New(hub, config.Config)
	in.pages = &web.Server{
		Hub:      hub,
		Agent:    in.chats,
		Store:    config.Store,
		Defaults: config.Defaults,
		Engines:  config.Engines,
		Counters: config.Counters,
		Startup:  config.Startup,
		Added:    config.Added,
		Bodies:   in.bodies,
		Logger:   config.Logger,
	}
	in.proxy = proxy.New(hub, config.Store, config.Builder, config.Defaults, config.Logger)
	in.pages.Routes(in.mux)
	in.proxy.Routes(in.mux)

	lasting := context.WithoutCancel(ctx) // close ends these two, each in its turn
	in.ctx, in.endRequests = context.WithCancel(lasting)
	following, stopFollowing := context.WithCancel(lasting)
	in.stopFollowing = stopFollowing
	in.following.Go(func() { in.lost <- in.chats.Follow(following) })
	return in, nil
}

// close ends the parts, each after those that use it. The other servers are told all until the last turn has ended.
func (in *instance) close() {
	in.endRequests()
	in.proxy.Stop()
	in.chats.Close()
	in.requests.Wait()
	in.pages.Wait()
	in.proxy.Close()
	in.stopFollowing()
	in.following.Wait()
	in.peers.Close()
}

// serve answers a request. If the instance closes meanwhile, the connection is cut, or the client would take half an
// answer for a whole one.
func (in *instance) serve(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	keepConnection := context.AfterFunc(in.ctx, func() {
		connection := http.NewResponseController(w)
		_ = connection.SetReadDeadline(time.Now()) // it may be closed already
		_ = connection.SetWriteDeadline(time.Now())
		cancel()
	})
	defer keepConnection()
	r = r.WithContext(ctx)
	if isImport := r.URL.Path == "/import"; !isImport { // which is read as a stream, and has limits of its own
		share := in.bodies.Share()
		defer share.Release()
		r = share.Admit(w, r, proxy.MaxBody)
	}
	in.mux.ServeHTTP(w, r)
}
