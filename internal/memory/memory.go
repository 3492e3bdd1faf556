// Package memory connects the recall of other conversations, which is pure, to the store. It makes the sketch of each
// member of a project, keeps it up to date, and holds those of the projects in use. recall.Project has the search.
//
// Nothing here fails a turn: a member that is damaged or gone is left out.
package memory

import (
	"context"
	"log/slog"
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
	"precis/internal/store"
)

const (
	// cacheBytes bounds the sketches of all projects together. It holds those of about a million passages.
	cacheBytes = 128 << 20
	// sketchingTime is how long a search may spend on sketches that are out of date. It does without the rest.
	sketchingTime = time.Second
)

// Memory is safe for concurrent use.
type Memory struct {
	Store  *store.Store
	Logger *slog.Logger

	mu       sync.Mutex
	projects *simplelru.LRU[string, *sketches]
}

// sketches are those of one project.
type sketches struct {
	mu    sync.Mutex // held while they are brought up to date
	byID  map[string]cached
	bytes int // under Memory's lock
}

// cached is a sketch with what it was made of.
type cached struct {
	version  int
	embedder string
	sketch   *recall.Sketch // nil if the member is damaged
}

// Project returns the source of a conversation's passages from other conversations, without its Own and its vectors.
// The signs in the sketches are those of an embedder, which may be "".
func (m *Memory) Project(ctx context.Context, id string, allowed *window.Memory, embedder string) *recall.Project {
	p := &recall.Project{Entries: func(conversation string, seqs []int) []chat.Entry {
		entries, err := m.Store.Entries(ctx, conversation, seqs)
		m.warn(ctx, err)
		return entries
	}}
	members, err := m.Store.Members(ctx, allowed.Project)
	m.warn(ctx, err)
	current := m.refresh(ctx, allowed.Project, members, id)
	project, err := m.Store.Project(ctx, allowed.Project)
	m.warn(ctx, err)
	for _, member := range members {
		c := current[member.ID]
		if c.sketch == nil || member.ID == id {
			continue
		}
		other := recall.Other{ID: member.ID, File: member.File, Excluded: member.Excluded, Sketch: c.sketch}
		other.HasSigns = embedder != "" && c.embedder == embedder
		switch {
		case member.Imported:
		case member.File != "":
			other.Service = project.Service
		default:
			other.Service = c.sketch.Service
		}
		if allowed.Admits(other.Service) {
			p.Others = append(p.Others, other)
		}
	}
	return p
}

// refresh returns the up-to-date sketches of a project's members, except that of the one that asks. The caller must not
// change them.
func (m *Memory) refresh(ctx context.Context, project string, members []store.Member, asker string) map[string]cached {
	all := m.sketchesOf(project)
	all.mu.Lock()
	defer all.mu.Unlock()
	current := make(map[string]cached, len(members))
	bytes := 0
	var sketching time.Duration
	for _, member := range members {
		c := all.byID[member.ID]
		if c.version != member.Version || member.IsSketched() && c.embedder != member.Embedder {
			c = m.load(ctx, member)
		}
		if c.version == 0 && member.ID != asker && sketching < sketchingTime {
			start := time.Now()
			c = m.remake(ctx, member)
			sketching += time.Since(start)
		}
		current[member.ID] = c
		if c.sketch != nil {
			bytes += c.sketch.Bytes()
		}
	}
	if ctx.Err() == nil { // else good members may have passed for damaged
		all.byID = current
		m.charge(all, bytes)
	}
	return current
}

// load returns the zero value unless the store has a member's sketch, whole and up to date.
func (m *Memory) load(ctx context.Context, member store.Member) cached {
	if !member.IsSketched() {
		return cached{}
	}
	stored, err := m.Store.Sketch(ctx, member)
	m.warn(ctx, err)
	sketch, err := decode(stored)
	if err != nil {
		return cached{}
	}
	return cached{version: member.Version, embedder: member.Embedder, sketch: sketch}
}

func (m *Memory) remake(ctx context.Context, member store.Member) cached {
	log, err := m.Store.Log(ctx, member.ID, 0)
	if err != nil {
		m.warn(ctx, err)
		return cached{version: member.Version, embedder: member.Embedder}
	}
	member.Embedder = ""
	sketch := recall.NewSketcher(log).Sketch()
	m.warn(ctx, save(ctx, m.Store, member, sketch))
	return cached{version: member.Version, sketch: sketch}
}

func (m *Memory) sketchesOf(project string) *sketches {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.projects == nil {
		m.projects, _ = simplelru.NewLRU[string, *sketches](math.MaxInt, nil) // only a size under 1 fails
	}
	all, found := m.projects.Get(project)
	if !found {
		all = new(sketches)
		m.projects.Add(project, all)
	}
	return all
}

// charge records the size of a project's sketches, and drops the least recently used projects until the rest fit.
// The last one stays, however large.
func (m *Memory) charge(changed *sketches, bytes int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	changed.bytes = bytes
	total := 0
	for _, all := range m.projects.Values() {
		total += all.bytes
	}
	for total > cacheBytes && m.projects.Len() > 1 {
		_, dropped, _ := m.projects.RemoveOldest()
		total -= dropped.bytes
	}
}

// SketchAll makes the sketches that are missing or out of date, in every project, so that no search has to.
func (m *Memory) SketchAll(ctx context.Context) {
	members, err := m.Store.Unsketched(ctx)
	m.warn(ctx, err)
	for _, member := range members {
		if ctx.Err() != nil {
			return
		}
		m.remake(ctx, member)
	}
}

func (m *Memory) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		m.Logger.Warn("memory does without a conversation", "error", err)
	}
}
