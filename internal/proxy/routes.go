package proxy

import (
	"net/http"

	"precis/internal/chat"
)

// Routes adds the proxy's routes to mux.
func (p *Proxy) Routes(mux *http.ServeMux) {
	for route, newDialect := range dialects {
		mux.Handle(route, p.handler(newDialect, p.reply))
	}
	mux.Handle("POST /v1/messages/count_tokens", p.handler(newMessagesAPI, p.countTokens))
	mux.Handle("GET /v1/models", p.handler(newCompletionsAPI, p.models))
	mux.Handle("/v1/{rest...}", p.handler(newCompletionsAPI, noSuchRoute))
}

// exchange is one request with the means to answer it.
type exchange struct {
	in     *http.Request
	out    *response
	client dialect
}

// handler serves a route. An error or a panic in serve reaches the client in its own API's shape.
func (p *Proxy) handler(newDialect func(*response) dialect, serve func(exchange) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		out := &response{w: w}
		defer out.drain()
		x := exchange{in: r, out: out, client: newDialect(out)}
		if err := p.contain(func() error { return serve(x) }); err != nil && r.Context().Err() == nil {
			x.client.fail(err)
		}
	}
}

func noSuchRoute(exchange) error {
	return chat.Errorf(chat.CodeNotFound, "The proxy serves POST /v1/chat/completions, POST /v1/messages and "+
		"GET /v1/models. Ask the engine itself for anything else.")
}

func (p *Proxy) models(x exchange) error {
	list, err := p.room.Engines.Models(x.in.Context())
	if err == nil {
		x.out.whole(http.StatusOK, list)
	}
	return err
}
