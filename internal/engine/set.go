package engine

import (
	"slices"
	"strings"
	"sync"

	"precis/internal/chat"
)

// MaxEngines is the most in a Set.
const MaxEngines = 32

// MainName is the name of the main engine if the user has given it none.
const MainName = "main"

// Set is all the user's engines, each with its own models. The first is the main one, which serves whoever names no
// model. A request goes to one engine, and never to another if that one fails. It is safe for concurrent use.
type Set struct {
	mu    sync.Mutex
	pools []*Pool // it is replaced, and never changed

	claims claims
}

// NewSet returns a set of one engine.
func NewSet(main *Pool) *Set { return &Set{pools: []*Pool{main}} }

// Alone returns a set of one engine without replicas.
func Alone(c *Client) *Set { return NewSet(&Pool{Name: MainName, Clients: []*Client{c}}) }

// Pools returns the engines in order. The caller must not change the list.
func (s *Set) Pools() []*Pool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.pools
}

// Main returns the first engine.
func (s *Set) Main() *Pool { return s.Pools()[0] }

// Has reports whether an engine has that name, in any letter case.
func (s *Set) Has(name string) bool { return named(s.Pools(), name) != nil }

func named(pools []*Pool, name string) *Pool {
	for _, p := range pools {
		if strings.EqualFold(p.Name, name) {
			return p
		}
	}
	return nil
}

// Pool returns the engine of that name, or for "" the main one. For a name that is gone it returns an engine whose
// every use fails, and says so.
func (s *Set) Pool(name string) *Pool {
	if name == "" {
		return s.Main()
	}
	if p := named(s.Pools(), name); p != nil {
		return p
	}
	gone := chat.Errorf(chat.CodeNotReady,
		"There is no longer an engine %q. Choose another model, or add that engine again.", chat.Line(name, maxQuotedName))
	return &Pool{Name: name, Clients: []*Client{{Locate: func() (Address, error) { return Address{}, gone }}}}
}

// Add adds an engine after the others.
func (s *Set) Add(p *Pool) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case named(s.pools, p.Name) != nil:
		return chat.Errorf(chat.CodeBadRequest, "There is an engine %q already. Choose another name.", p.Name)
	case len(s.pools) >= MaxEngines:
		return chat.Errorf(chat.CodeTooLarge, "There are %d engines, which is the limit. Remove one first.", MaxEngines)
	}
	s.pools = append(slices.Clip(s.pools), p)
	return nil
}

// Remove takes out the engine of that name, unless it is the main one. Calls that are under way go on.
func (s *Set) Remove(name string) {
	s.mu.Lock()
	main, others := s.pools[:1], slices.Clone(s.pools[1:])
	s.pools = slices.Concat(main, slices.DeleteFunc(others, func(p *Pool) bool { return p.Name == name }))
	s.mu.Unlock()
	s.claims.change(name, func([]string) []string { return nil })
}

// Clients returns the replicas of all the engines.
func (s *Set) Clients() (all []*Client) {
	for _, p := range s.Pools() {
		all = append(all, p.Clients...)
	}
	return all
}

// Waiting returns how many calls wait for any engine.
func (s *Set) Waiting() (n int) {
	for _, c := range s.Clients() {
		_, waiting := c.queue.counts()
		n += waiting
	}
	return n
}

// Busy reports whether any engine is running a call.
func (s *Set) Busy() bool {
	return slices.ContainsFunc(s.Clients(), func(c *Client) bool {
		running, _ := c.queue.counts()
		return running > 0
	})
}
