package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"precis/internal/chat"
)

// mostNamesShown keeps a message readable where a service lists hundreds of models.
const mostNamesShown = 12

// choose returns the model to use: the one that a conversation or a proxied client wants, if the engine lists it;
// else the one that the user named; else the usual one. Many clients must send a name, and make one up.
func (s *site) choose(ctx context.Context, all catalog, wanted string) (offer, error) {
	if model, found := all.find(wanted); found {
		return model, nil
	}
	if model, found := all.findVariant(wanted); found {
		return model, nil
	}
	if s.Name != "" {
		return s.named(all)
	}
	if len(all.models) == 0 {
		return offer{}, noModel(all.maker)
	}
	if wanted != "" && all.maker == Hosted && len(all.models) > 1 {
		// A service has nothing loaded to go by, and its first model may be its dearest.
		return offer{}, chat.Errorf(chat.CodeBadRequest, "%s Ask for one of them, or start Précis with --model.",
			lacks(wanted, all.names()))
	}
	return s.usualModel(ctx, all), nil
}

// named returns the model that the user named.
func (s *site) named(all catalog) (offer, error) {
	if model, found := all.find(s.Name); found {
		return model, nil
	}
	if all.maker == Hosted || all.maker == LlamaSwap {
		return offer{name: s.Name}, nil // they serve models that they do not list, so only asking can tell
	}
	return offer{}, missing(s.Name, all.names())
}

// usualModel returns a model that is loaded, so that nothing is swapped out for it.
// Among equals it keeps to its last choice. The catalog must not be empty.
func (s *site) usualModel(ctx context.Context, all catalog) offer {
	s.mu.Lock()
	last := s.usual
	s.mu.Unlock()

	chosen := all.models[0] // if none looks like a chat model, the looks may deceive
	aside, _ := all.find(s.client.Aside)
	all.models = slices.DeleteFunc(slices.Clone(all.models), func(model offer) bool {
		return model.entry.Raw == aside.entry.Raw // the same under any alias
	})
	if i := slices.Index(all.names(), last); i > 0 {
		all.models = slices.Concat(all.models[i:i+1], all.models[:i], all.models[i+1:])
	}
	for model := range s.chatModels(ctx, all) {
		chosen = model
		break
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	s.usual = chosen.name
	return chosen
}

func noModel(maker Maker) error {
	if maker == LlamaServer {
		return chat.Errorf(chat.CodeNotReady, "The engine has no model. Put a GGUF in its models folder and restart it.")
	}
	return chat.Errorf(chat.CodeNotReady, "The engine has no model. Give it one, or name one with --model.")
}

// missing explains that the model which the user named is not there.
func missing(name string, names []string) error {
	return chat.Errorf(chat.CodeNotReady, "%s Give the engine that model, or change --model.", lacks(name, names))
}

// lacks says that the engine has no such model, and which it has.
func lacks(name string, names []string) string {
	has := strings.Join(names[:min(len(names), mostNamesShown)], ", ")
	switch more := len(names) - mostNamesShown; {
	case len(names) == 0:
		has = "none"
	case more > 0:
		has += fmt.Sprintf(" and %d more", more)
	}
	return fmt.Sprintf("The engine has no model %q. It has %s.", chat.Line(name, longestQuote), has)
}
