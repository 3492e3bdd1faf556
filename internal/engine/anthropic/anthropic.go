// Package anthropic is the backend for Anthropic's Messages API, at Anthropic or at another service that speaks it.
//
// It does not use the official library, whose types would drop any field from a proxy client that is newer than they.
package anthropic

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	api "precis/internal/wire/anthropic"
)

const (
	// defaultWindow is for a model that the service does not describe. No Claude has less.
	defaultWindow = 200_000
	// unknownModel stands for the model's name where only proxy clients have keys, and none has sent a request yet.
	unknownModel = "the client's model"
)

// Service is the backend.
type Service struct {
	*backend.Base
	*backend.Estimator
	conn        *backend.Conn
	rejections  backend.Rejections
	staleOwners *lru.Cache[string, struct{}] // the conversations whose prompts have stale thinking blocks
}

// New returns the backend.
func New(config backend.Config) *Service {
	conn := &backend.Conn{Config: config, Paid: true, Sign: sign}
	return &Service{
		Base:        backend.NewBase(backend.Traits{Provider: "Anthropic's API"}, conn),
		Estimator:   backend.NewEstimator(conn, formatInstruction),
		conn:        conn,
		rejections:  backend.NewRejections(),
		staleOwners: backend.NewCache[struct{}](backend.MaxOwners),
	}
}

// sign puts an API key in X-Api-Key, and a login's token in Authorization.
func sign(header http.Header, credential backend.Credential) {
	const apiKeyPrefix = "sk-ant-api"
	header.Set("Anthropic-Version", api.Version)
	switch key := credential.Key; {
	case key == "":
	case credential.Bearer && !strings.HasPrefix(key, apiKeyPrefix):
		header.Set("Authorization", "Bearer "+key)
	default:
		header.Set("X-Api-Key", key)
	}
}

// DetectURL reports whether an address is of this API. Other providers end theirs with /anthropic.
func DetectURL(address string) bool {
	parsed, err := url.Parse(address)
	return err == nil && (parsed.Hostname() == "api.anthropic.com" || strings.HasSuffix(parsed.Path, "/anthropic"))
}

var ownHeaders = regexp.MustCompile(`(?i)anthropic-version|x-api-key|bearer token`)

// DetectError reports whether an error shows that the engine speaks this API. Some gateways give errors in its format
// and serve OpenAI's API too, so only a complaint about this API's headers counts.
func DetectError(err error) bool {
	apiErr, isAPI := errors.AsType[*backend.APIError](err)
	return isAPI && apiErr.InAnthropicFormat() && ownHeaders.MatchString(apiErr.Body.Get("error.message").Str)
}

// DetectList reports whether a list of models is in this API's format, and not in OpenAI's too.
func DetectList(list []byte) bool {
	return gjson.GetBytes(list, "data.0.type").Str == "model" && !gjson.GetBytes(list, "object").Exists()
}

func (s *Service) listModels(ctx context.Context) ([]byte, error) {
	return s.conn.Fetch(ctx, "/v1/models?limit=1000", nil, nil) // by default a page has twenty
}

// ListModels implements backend.Backend. Clients of this API can read the result too.
func (s *Service) ListModels(ctx context.Context) ([]byte, error) {
	list, err := s.listModels(ctx)
	return api.ListForBoth(list), err
}

// Catalog returns the service's models. It is empty if there is no key to ask with.
func (s *Service) Catalog(ctx context.Context) backend.Catalog {
	if !s.conn.CanAuthenticate(ctx) {
		return backend.Catalog{}
	}
	all, err := backend.ParseCatalog(s.listModels(ctx))
	all.Err = err
	all.SameName = func(listed, name string) bool { return datedEnding.ReplaceAllString(listed, "") == name }
	return all
}

// datedEnding is what the alias of a model lacks.
var datedEnding = regexp.MustCompile(`-\d{8}$`)

// Choose implements backend.Backend. It never substitutes another model for the wanted one. The service has aliases
// that it does not list, so only a request for a reply can show that there is no such model.
func (s *Service) Choose(ctx context.Context, all backend.Catalog, wanted string) (backend.Listing, error) {
	name := cmp.Or(wanted, s.conn.Name)
	// Some services have no list, and a client's login may not be allowed to read it.
	worksWithoutList := name != "" && (backend.IsRejection(all.Err) || s.conn.Login(ctx) != nil)
	model, listed := all.Find(name)
	switch {
	case all.Err != nil && !worksWithoutList:
		return backend.Listing{}, all.Err
	case listed:
		model.Name = name
		return model, nil
	case len(all.Models) == 0:
		return backend.Listing{Name: cmp.Or(name, unknownModel)}, nil
	case name == "":
		return s.DefaultModel(ctx, all), nil
	}
	entry, err := s.conn.Fetch(ctx, "/v1/models/"+url.PathEscape(name), nil, nil)
	if wanted == "" && backend.StatusOf(err) == http.StatusNotFound && strings.Contains(err.Error(), name) {
		return backend.Listing{}, all.NotFound(name)
	}
	return backend.Listing{Name: name, Entry: gjson.ParseBytes(entry)}, nil
}

// Describe implements backend.Backend.
func (s *Service) Describe(
	ctx context.Context, all backend.Catalog, model backend.Listing,
) (backend.Description, error) {
	d := s.Assume(model)
	d.API = chat.API{FlagsErrors: true, LimitsPictures: true, SecretVocabulary: true}
	d.API.Speaks = []chat.Route{chat.Messages}
	d.Template.Structured = true
	d.Window = cmp.Or(int(model.Entry.Get("max_input_tokens").Int()), s.conn.Window(model.Name), defaultWindow)
	d.MaxOutput = model.Entry.Get("max_tokens").Int()
	d.Vision = model.Entry.Get("capabilities.image_input.supported").Type != gjson.False
	if !s.conn.CanAuthenticate(ctx) {
		d.Expires = time.Time{} // it is all guesses, which the first request with a key replaces
	}
	return s.WithWindow(d, all)
}

// CountAtService implements backend.RemoteCounter.
func (s *Service) CountAtService(ctx context.Context, model backend.Description, r backend.Request) (int, error) {
	if !s.conn.CanAuthenticate(ctx) {
		return 0, nil
	}
	full, header := translate(model, r, s.rejections.Of(r.Model))
	body := backend.Options{}
	for _, name := range []string{"model", "messages", "system", "tools", "tool_choice", "thinking", "output_config"} {
		if full[name] != nil {
			body[name] = full[name]
		}
	}
	answer, err := s.conn.Fetch(ctx, "/v1/messages/count_tokens", body.Encode(), header)
	if backend.StatusOf(err) == http.StatusNotFound {
		return 0, nil
	}
	return int(gjson.GetBytes(answer, "input_tokens").Int()), err
}
