package proxy

import (
	"net/http"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/wire"
)

// Routes adds the proxy's routes to mux.
func (p *Proxy) Routes(mux *http.ServeMux) {
	for route, newAPI := range p.clientAPIs() {
		mux.Handle(route, p.handler(newAPI, p.limited(p.answer)))
	}
	for path := range forwarded {
		mux.Handle("POST "+path, p.handler(newCompletionsAPI, p.limited(p.forward)))
	}
	mux.Handle("POST /v1/messages/count_tokens", p.handler(newMessagesAPI, p.countTokens))
	mux.Handle("POST /v1/responses/input_tokens", p.handler(p.newResponsesAPI, p.countTokens))
	mux.Handle("/v1/messages/{rest...}", p.handler(newMessagesAPI, noSuchRoute))
	mux.Handle("/v1/messages", p.handler(newMessagesAPI, noSuchRoute))
	mux.Handle("GET /v1/models", p.handler(newCompletionsAPI, p.models))
	mux.Handle("GET /v1/models/{name...}", p.handler(newCompletionsAPI, p.model))
	mux.Handle("/v1/{rest...}", p.handler(newCompletionsAPI, noSuchRoute))
}

// exchange is one request, with its response and the client's API.
type exchange struct {
	in     *http.Request
	out    *response
	client clientAPI
}

// handler serves a route. An error or a panic in serve reaches the client in its own API's shape.
func (p *Proxy) handler(newAPI func(*response) clientAPI, serve func(exchange) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		out := &response{w: w, to: r}
		defer out.drain()
		r = r.WithContext(engine.WithLogin(r.Context(), engine.LoginIn(r.Header)))
		x := exchange{in: r, out: out, client: newAPI(out)}
		if err := p.recoverPanic(func() error { return serve(x) }); err != nil && r.Context().Err() == nil {
			out.addHeaders(errorHeaders(err))
			if isBusy(err) {
				out.addHeaders(http.Header{"Retry-After": {"5"}})
			}
			x.client.fail(err)
		}
	}
}

func noSuchRoute(x exchange) error {
	return chat.Errorf(chat.CodeNotFound, "The proxy does not serve %s. It serves POST /v1/chat/completions, "+
		"POST /v1/responses, POST /v1/messages and GET /v1/models, and passes on embeddings, completions and reranking. "+
		"Ask the engine itself for anything else.", wire.Quote(x.in.Method+" "+x.in.URL.Path))
}

func (p *Proxy) models(x exchange) error {
	list, err := p.builder.Engines.Models(x.in.Context())
	if err == nil {
		x.out.whole(http.StatusOK, list)
	}
	return err
}

func (p *Proxy) model(x exchange) error {
	list, err := p.builder.Engines.Models(x.in.Context())
	if err != nil {
		return err
	}
	name := x.in.PathValue("name")
	for _, model := range gjson.GetBytes(list, "data").Array() {
		if model.Get("id").Str == name {
			x.out.whole(http.StatusOK, []byte(model.Raw))
			return nil
		}
	}
	return chat.Errorf(chat.CodeNotFound, "The engine lists no model %s. GET /v1/models has those that it does.",
		wire.Quote(name))
}
