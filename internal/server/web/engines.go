package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/engine/named"
	"precis/views"
)

// testTimeout allows a local engine to load its model.
const testTimeout = 2 * time.Minute

func (s *Server) showEngines(w http.ResponseWriter, r *http.Request) error {
	render(w, r, http.StatusOK, views.EnginesPage(s.enginesPage(r.Context())))
	return nil
}

func (s *Server) enginesPage(ctx context.Context) views.Engines {
	page := views.Engines{Shell: s.shell(ctx, "Engines"), CanAdd: s.Added != nil}
	s.Engines.Relist(ctx)
	for _, p := range s.Engines.Pools() {
		client := p.Clients[0]
		listed := views.Engine{
			Name: p.Name, Host: client.Host(), IsHosted: client.Service() != "", HasKey: client.Key != "",
			IsMain: p == s.Engines.Main(), IsAdded: s.Added.Has(p.Name), Replicas: len(p.Clients), Model: client.Name,
		}
		var err error
		if listed.Models, err = p.Names(); err != nil {
			listed.Trouble = engineTrouble(err)
		}
		page.All = append(page.All, listed)
	}
	return page
}

// submitEngines adds, tests or removes an engine.
func (s *Server) submitEngines(w http.ResponseWriter, r *http.Request) error {
	form, err := readForm(w, r)
	if err != nil {
		return err
	}
	name := strings.TrimSpace(form.Get("name"))
	switch kind := form.Get("type"); {
	case kind == "test":
		result := s.testEngine(r.Context(), name, form.Get("model"))
		page := s.enginesPage(r.Context())
		page.Tested = result
		render(w, r, http.StatusOK, views.EnginesPage(page))
		return nil
	case s.Added == nil:
		err = chat.Errorf(chat.CodeBadRequest, "Servers that share a database have their engines in the settings file.")
	case kind == "remove":
		err = s.Added.Remove(name)
	default:
		err = s.addEngine(r.Context(), name, form)
	}
	if err == nil {
		http.Redirect(w, r, "/engines", http.StatusSeeOther)
		return nil
	}
	why := s.explain(err)
	page := s.enginesPage(r.Context())
	page.Refusal.Why = why.Text
	page.KeyWasTyped = form.Get("key") != ""
	form.Del("key")
	if strings.ContainsAny(form.Get("address"), named.SecretMarks) {
		form.Del("address")
	}
	page.Typed = form
	render(w, r, Status(why), views.EnginesPage(page))
	return nil
}

func (s *Server) addEngine(ctx context.Context, name string, form url.Values) error {
	settings, err := named.New(name)
	for _, field := range []string{"address", "key", "model", "window", "prices"} {
		if value := strings.TrimSpace(form.Get(field)); err == nil && (value != "" || field == "address") {
			err = settings.Set(field, "", value)
		}
	}
	if err != nil {
		return chat.Errorf(chat.CodeBadRequest, "The engine was not added: %v.", err)
	}
	if err := s.Added.Add(settings); err != nil {
		return err
	}
	s.Engines.Ask(ctx, s.Engines.Pool(name))
	return nil
}

// testEngine asks a model for a word. Only that shows whether a service takes the key, since some list their models to
// anyone.
func (s *Server) testEngine(ctx context.Context, name, wanted string) views.EngineTest {
	ctx, cancel := context.WithTimeoutCause(ctx, testTimeout, fmt.Errorf("%s gave no reply in two minutes", name))
	defer cancel()
	pool := s.Engines.Pool(name)
	s.Engines.Ask(ctx, pool)
	result := views.EngineTest{Engine: name, Model: wanted}
	started := time.Now()
	model, err := pool.For("").Model(ctx, wanted)
	if err == nil {
		const fewTokens = 16
		hello := []chat.Message{{Role: chat.User, Text: "Say OK."}}
		request := engine.Request{Model: model.Name, Messages: hello, Options: engine.Options{"max_tokens": fewTokens}}
		_, err = pool.For("").Complete(ctx, engine.Call{Request: request, Size: fewTokens})
	}
	if err != nil {
		result.Failure = engineTrouble(err)
		return result
	}
	result.Success = fmt.Sprintf("%s answered in %.1f seconds. Its window is %s.",
		model.Name, time.Since(started).Seconds(), chat.Plural(model.Window, "token"))
	return result
}
