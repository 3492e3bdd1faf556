package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	"precis/internal/wire"
)

// maxQuotedName is how many characters of a wrong name an error shows.
const maxQuotedName = 80

// engineMark joins a model's name to its engine's, where several have that model. A slash is part of many names.
const engineMark = "@"

// Choice is a model with the engine that has it.
type Choice struct {
	Engine string // "" for the main one
	Model  string // "" for that engine's default
}

// Find returns where a request for a model goes. A lone engine gets them all, and decides about a name that it lacks.
// Of several that have the model, one on this machine or its network comes first.
func (s *Set) Find(ctx context.Context, model string) (Choice, error) {
	pools := s.Pools()
	if at := strings.LastIndex(model, engineMark); at >= 0 {
		if p := named(pools, model[at+len(engineMark):]); p != nil {
			return s.choice(p, model[:at]), nil
		}
	}
	if len(pools) == 1 || model == "" {
		return Choice{Model: model}, nil
	}
	if p := s.owner(model); p != nil && !s.mayBeTaken(p) {
		return s.choice(p, model), nil
	}
	if p := s.search(ctx, model); p != nil {
		return s.choice(p, model), nil
	}
	if all, _ := pools[0].known(); pools[0].Clients[0].ClientKeys && len(all.Models) == 0 {
		return Choice{Model: model}, nil // a client's login may not be allowed to read its list
	}
	return Choice{}, s.unknown(model)
}

func (s *Set) choice(p *Pool, model string) Choice {
	if p == s.Main() {
		return Choice{Model: model}
	}
	return Choice{Engine: p.Name, Model: model}
}

// isLocal reports whether the engine is known to keep what it gets on this machine or its network.
func (p *Pool) isLocal() bool { return p.Clients[0].Service() == "" }

// owner returns the engine that gets the requests for a model's bare name, by the lists as they are, or nil.
func (s *Set) owner(model string) *Pool {
	var near, far *Pool
	for _, p := range s.Pools() {
		all, _ := p.known()
		if _, isListed := all.Find(model); !isListed && !s.claims.has(p.Name, model) {
			continue
		}
		switch {
		case p.isLocal():
			return p
		case p.Clients[0].isNear(): // of an unknown kind, so it may be a gateway, or run the model itself
			near = cmp.Or(near, p)
		default:
			far = cmp.Or(far, p)
		}
	}
	return cmp.Or(near, far)
}

// mayBeTaken reports whether a local engine is just now giving its list, and may have the model of a service.
func (s *Set) mayBeTaken(owner *Pool) bool {
	return !owner.isLocal() && slices.ContainsFunc(s.Pools(), func(p *Pool) bool {
		p.listing.mu.Lock()
		a := p.listing.attempt
		p.listing.mu.Unlock()
		return p.isLocal() && (a.done == nil || a.isRunning() && time.Since(a.started) < listPatience)
	})
}

// searchPatience is how long a request for an unknown model waits for the engines that are slow to list theirs.
const searchPatience = 3 * time.Second

// search asks all the engines anew, and returns the owner of a model as soon as there is one.
func (s *Set) search(ctx context.Context, model string) *Pool {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	pools := s.Pools()
	answered := make(chan struct{}, len(pools))
	var local []attempt
	for _, p := range pools {
		a := s.relist(ctx, p, true)
		if p.isLocal() {
			local = append(local, a)
		}
		go func() {
			a.await(ctx, searchPatience)
			answered <- struct{}{}
		}()
	}
	for _, a := range local {
		a.await(ctx, listPatience)
	}
	for range pools {
		if s.owner(model) != nil {
			break
		}
		<-answered
	}
	return s.owner(model)
}

// unknown returns the error for a model that no engine has.
func (s *Set) unknown(model string) error {
	const maxShown = 12 // for each engine; a service may list hundreds
	var known []string
	for _, p := range s.Pools() {
		names, _ := p.Names()
		has := strings.Join(names[:min(len(names), maxShown)], ", ")
		if more := len(names) - maxShown; more > 0 {
			has += fmt.Sprintf(" and %d more", more)
		}
		known = append(known, p.Name+" has "+cmp.Or(has, "listed none"))
	}
	return chat.Errorf(chat.CodeNotFound, "No engine has the model %q: %s. Ask for one of those, or for MODEL%sENGINE.",
		chat.Line(model, maxQuotedName), strings.Join(known, "; "), engineMark)
}

// Offer is a model that can be chosen.
type Offer struct {
	Choice
	ID      string // the name for which Find returns that choice
	Title   string // the name of its engine, even of the main one
	Service string // as in chat.Model, as far as its engine tells
	CanChat bool
	IsAway  bool // its engine has not given its list lately, and so may not have told that

	entry backend.Listing
}

// Offers returns the models of all the engines.
func (s *Set) Offers(ctx context.Context) (offers []Offer) {
	s.Relist(ctx)
	for _, p := range s.Pools() {
		all, _ := p.known()
		service, isAway := p.Clients[0].Service(), p.isAway()
		for _, model := range all.Models {
			offers = append(offers, Offer{
				Choice: s.choice(p, model.Name), ID: s.idOf(p, model.Name), Title: p.Name, Service: service,
				CanChat: !model.Embeds, IsAway: isAway, entry: model,
			})
		}
	}
	return offers
}

func (s *Set) idOf(p *Pool, model string) string {
	if len(s.Pools()) == 1 || s.owner(model) == p {
		return model
	}
	return model + engineMark + p.Name
}

// ID returns a name for which Find returns a choice, whatever the engines list.
func (c Choice) ID() string {
	if c.Engine == "" {
		return c.Model
	}
	return c.Model + engineMark + c.Engine
}

// Models returns the answer to GET /v1/models. A lone engine's is passed on as it is.
func (s *Set) Models(ctx context.Context) ([]byte, error) {
	if pools := s.Pools(); len(pools) == 1 {
		return pools[0].Models(ctx)
	}
	models := []wire.Object{}
	for _, offer := range s.Offers(ctx) {
		// These are what the libraries of OpenAI and Anthropic need. The engine's own values replace them.
		model := wire.Object{"created": 0, "created_at": time.Unix(0, 0).UTC(), "display_name": offer.ID}
		for name, value := range offer.entry.Entry.Map() {
			model[name] = json.RawMessage(value.Raw)
		}
		model["id"], model["object"], model["type"], model["owned_by"] = offer.ID, "model", "model", offer.Title
		models = append(models, model)
	}
	return wire.Encode(wire.Object{"object": "list", "data": models, "has_more": false}), nil
}
