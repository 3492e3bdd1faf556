package transfer

import (
	"context"
	"slices"

	"precis/internal/chat"
	"precis/internal/store"
)

// Load reads a conversation for Write. A run has all its sub-agents and side requests under it, the oldest first.
func Load(ctx context.Context, s *store.Store, id string) (*Conversation, error) {
	about, err := s.Conversation(ctx, id)
	if err != nil {
		return nil, err
	}
	family, err := s.Family(ctx, about)
	if err != nil {
		return nil, err
	}
	others, err := s.Conversations(ctx, slices.Concat(family.Own, family.Shared, family.Filed))
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(others, func(a, b chat.Conversation) int { return a.Created.Compare(b.Created) })
	run := &Conversation{Conversation: about}
	if run.InProject, err = loadProject(ctx, s, about); err != nil {
		return nil, err
	}
	for _, other := range others {
		run.Family = append(run.Family, &Conversation{Conversation: other})
	}
	for _, c := range run.withFamily() {
		if c.Log, err = s.Log(ctx, c.ID, 0); err != nil {
			return nil, err
		}
		c.Log = withoutQuotations(c.Log)
	}
	// One that was deleted meanwhile has no log.
	run.Family = slices.DeleteFunc(run.Family, func(c *Conversation) bool { return len(c.Log) == 0 })
	return run, nil
}

func (c *Conversation) withFamily() []*Conversation { return append([]*Conversation{c}, c.Family...) }

// Omitted returns the sub-agents and side requests that Write leaves out. OpenAI's messages have no place for any.
func (c *Conversation) Omitted(format string) []*Conversation {
	if format == "openai" {
		return c.Family
	}
	return nil
}
