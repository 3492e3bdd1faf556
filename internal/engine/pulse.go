package engine

import (
	"context"
	"fmt"
)

// Pulse returns a value that changes when the engine moves, or comes back with another model or window.
// It fails if the engine cannot be used. Unlike Model, it never loads, swaps or wakes a model.
//
// Which of several models is loaded does not show in the value. Those who see it change ask for their Model,
// and would swap out the one that somebody else has just loaded.
func (c *Client) Pulse(ctx context.Context) (string, error) {
	s, err := c.locate()
	if err != nil {
		return "", err
	}
	where := fmt.Sprintf("%s %q", s.URL, s.Name)
	if s.others.Contains("") && s.knownMaker() != LlamaSwap {
		return where, nil // it worked when it was last used, and asking may count against a rate limit
	}
	p, err := s.readProps(ctx)
	if err != nil {
		return "", err
	}
	if p.single() {
		s.noteMaker(LlamaServer)
		return fmt.Sprintf("%s %q %d %d", where, p.Path, p.Settings.Window, len(p.Template)), nil
	}
	return where, s.check(ctx, p)
}

// check fails as Model would for an engine with several models, as far as that can be told without loading one.
func (s *site) check(ctx context.Context, p props) error {
	all, _, err := s.pick(ctx, p, "")
	if s.knownMaker() == Anthropic {
		all.maker = Anthropic
	} else if err != nil {
		return err
	}
	switch all.maker {
	case VLLM, LMStudio, Hosted, Anthropic: // their lists tell all
		_, err = s.describe(ctx, "")
	}
	return err
}
