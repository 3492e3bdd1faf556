package memory

import (
	"context"
	"slices"

	"precis/internal/compact/recall"
	"precis/internal/store"
)

// usualPassages is what a member that has not been read yet is counted as.
const usualPassages = 20

// Backlog is the passages of a project that lack their vectors. It goes through the members one at a time, the newest
// first, and stores the sketch of each once that has them all. It is for one goroutine.
type Backlog struct {
	memory          *Memory
	project, except string

	model    string // whose vectors are being made
	waiting  []store.Member
	sketcher *recall.Sketcher // of the first of them, once it has been read
}

// Backlog returns that of a project as it will be when it is first asked, without the member of that id, if any.
func (m *Memory) Backlog(project, except string) *Backlog {
	return &Backlog{memory: m, project: project, except: except}
}

// Unembedded returns up to most texts of one conversation that lack a model's vector, and about how many do in all.
// The function stored returns those that a conversation has.
func (b *Backlog) Unembedded(
	ctx context.Context, model string, most int, stored func(id string) map[recall.Key]recall.Vector,
) (id string, texts []string, left int) {
	if b.model != model {
		b.list(ctx, model)
	}
	for ; len(b.waiting) > 0 && ctx.Err() == nil; b.waiting, b.sketcher = b.waiting[1:], nil {
		member := b.waiting[0]
		if b.sketcher == nil {
			log, err := b.memory.Store.Log(ctx, member.ID, 0)
			if b.memory.warn(ctx, err); err != nil {
				continue
			}
			b.sketcher = recall.NewSketcher(log)
			b.sketcher.Learn(stored(member.ID))
		}
		if texts, left = b.sketcher.Unembedded(most); left > 0 {
			if b.isMember(ctx, member.ID) {
				return member.ID, texts, left + usualPassages*(len(b.waiting)-1)
			}
			continue
		}
		member.Embedder = model
		b.memory.warn(ctx, save(ctx, b.memory.Store, member, b.sketcher.Sketch()))
	}
	return "", nil, 0
}

func (b *Backlog) list(ctx context.Context, model string) {
	members, err := b.memory.Store.Members(ctx, b.project)
	b.memory.warn(ctx, err)
	b.model, b.sketcher = model, nil
	b.waiting = slices.DeleteFunc(members, func(m store.Member) bool {
		return m.ID == b.except || m.IsSketched() && m.Embedder == model
	})
}

// isMember is asked before each batch, so that no more of a deleted or excluded conversation goes to the embedder.
func (b *Backlog) isMember(ctx context.Context, id string) bool {
	member, err := b.memory.Store.Member(ctx, id)
	b.memory.warn(ctx, err)
	return member.ID != ""
}

// Learn adds the vectors of the texts that Unembedded has returned last.
func (b *Backlog) Learn(model string, vectors map[recall.Key]recall.Vector) {
	if model == b.model && b.sketcher != nil {
		b.sketcher.Learn(vectors)
	}
}
