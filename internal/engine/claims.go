package engine

import (
	"maps"
	"slices"
	"sync"

	"precis/internal/engine/backend"
)

// claims are the names of the models that each engine on this machine or its network has ever listed. A service may
// have a model of the same name, and must not get its requests just because that engine is off, or has loaded another.
type claims struct {
	mu       sync.Mutex
	byEngine map[string][]string // the newest last
	save     func(map[string][]string)
}

// KeepClaims has the set start from the claims that were saved, and save them whenever they change.
func (s *Set) KeepClaims(saved map[string][]string, save func(map[string][]string)) {
	s.claims.mu.Lock()
	defer s.claims.mu.Unlock()
	s.claims.byEngine, s.claims.save = saved, save
}

func (c *claims) has(engine, model string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Contains(c.byEngine[engine], model)
}

func (c *claims) add(engine string, models []string) {
	c.change(engine, func(claimed []string) []string {
		models = slices.Clone(models[:min(len(models), backend.MaxModels)])
		fresh := slices.DeleteFunc(models, func(model string) bool { return slices.Contains(claimed, model) })
		all := slices.Concat(claimed, fresh)
		return all[max(len(all)-2*backend.MaxModels, 0):]
	})
}

func (c *claims) change(engine string, change func(claimed []string) []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	claimed := change(c.byEngine[engine])
	if slices.Equal(claimed, c.byEngine[engine]) {
		return
	}
	all := map[string][]string{}
	maps.Copy(all, c.byEngine)
	all[engine] = claimed
	c.byEngine = all
	if c.save != nil {
		c.save(all)
	}
}
