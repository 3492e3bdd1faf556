package embedder

import (
	"context"
	"slices"
	"sync"

	"precis/internal/chat"
	"precis/internal/compact/recall"
)

// maxBacklog bounds the conversations in the backlog. One that drops out comes back with its next turn.
const maxBacklog = 256

// WithIndex calls use with a conversation's index, under that index's lock.
type WithIndex func(use func(*recall.Index))

// task is some texts that may lack vectors: the passages of a branch or of a project, or tools.
type task struct {
	id string
	// conversation is the one that the last batch is from, if that is not id. Only the worker uses it.
	conversation string
	// unembedded returns the next batch of them, and how many there are in all.
	unembedded func(context.Context) (texts []string, left int)
	learn      func(model string, vectors map[recall.Key]recall.Vector)

	// These are under the backlog's lock.
	passages int  // that lacked a vector at the last batch
	awaited  bool // a turn has already waited for this task
}

// backlog holds one task for each conversation, the most recently used last.
type backlog struct {
	mu    sync.Mutex
	tasks []*task
}

// Add has the passages of a branch embedded in the background. It returns at once.
func (e *Embedder) Add(id string, path []chat.Entry, withIndex WithIndex) {
	unembedded := func(ctx context.Context) (texts []string, left int) {
		withIndex(func(x *recall.Index) {
			x.Update(path)
			e.Load(ctx, id, x)
			texts, left = x.Unembedded(batchSize)
		})
		return texts, left
	}
	learn := func(model string, vectors map[recall.Key]recall.Vector) {
		withIndex(func(x *recall.Index) {
			if x.Model() == model {
				x.Learn(model, vectors)
			}
		})
	}
	e.backlog.add(&task{id: id, unembedded: unembedded, learn: learn, passages: 1})
	e.Wake()
}

// Forget takes a deleted conversation out of the backlog.
func (e *Embedder) Forget(id string) {
	e.backlog.remove(func(t *task) bool { return t.id == id })
}

func (b *backlog) add(t *task) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.supersede(t)
	if len(b.tasks) >= maxBacklog {
		b.tasks = slices.Delete(b.tasks, 0, 1)
	}
	b.tasks = append(b.tasks, t)
}

// supersede removes the task with t's id, if any, and gives t what was known of that. The caller holds the lock.
func (b *backlog) supersede(t *task) {
	if i := slices.IndexFunc(b.tasks, func(other *task) bool { return other.id == t.id }); i >= 0 {
		t.passages, t.awaited = b.tasks[i].passages, b.tasks[i].awaited
		b.tasks = slices.Delete(b.tasks, i, i+1)
	}
}

// addLast adds a task whose turn comes after all the others, in place of any with its id.
func (b *backlog) addLast(t *task) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.supersede(t)
	b.tasks = slices.Insert(b.tasks, 0, t)
}

func (b *backlog) passagesOf(id string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	if i := slices.IndexFunc(b.tasks, func(t *task) bool { return t.id == id }); i >= 0 {
		return b.tasks[i].passages
	}
	return 0
}

func (b *backlog) remove(unwanted func(*task) bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.tasks = slices.DeleteFunc(b.tasks, unwanted)
}

// next returns the task of the conversation that was used last, or nil.
func (b *backlog) next() *task {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.tasks) == 0 {
		return nil
	}
	return b.tasks[len(b.tasks)-1]
}

// setRemaining records how many of a task's passages lack a vector, and removes the task if none does.
func (b *backlog) setRemaining(t *task, passages int) {
	if passages == 0 {
		b.remove(func(other *task) bool { return other == t })
		return
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	t.passages = passages
}

// await marks a conversation's task as waited for, and reports whether it has one that was not marked yet.
func (b *backlog) await(id string) (first bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.tasks {
		if t.id == id && !t.awaited {
			t.awaited = true
			return true
		}
	}
	return false
}

func (b *backlog) has(id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.ContainsFunc(b.tasks, func(t *task) bool { return t.id == id })
}

func (b *backlog) passages() (all int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, t := range b.tasks {
		all += t.passages
	}
	return all
}
