package embedder

import (
	"cmp"
	"context"
	"errors"
	"time"

	"precis/internal/compact/recall"
)

const (
	batchSize    = 8 // passages: about a second's work on one core, which is the most that cancelling a batch loses
	batchTimeout = time.Minute
	// idleDelay is how long the engines must have been idle before a batch starts, so that none starts between an
	// agent's steps.
	idleDelay = 100 * time.Millisecond

	// The wait before a failed server is tried again doubles, within these bounds.
	minBackoff = time.Second
	maxBackoff = 10 * time.Minute
)

var errStalled = errors.New("the embedding server has stopped answering. Check --embeddings")

// work embeds the backlog until ctx ends.
func (e *Embedder) work(ctx context.Context) {
	backoff := minBackoff
	for {
		select {
		case <-e.wake:
		case <-ctx.Done():
			return
		}
		err := e.drain(ctx)
		if err == nil || ctx.Err() != nil {
			backoff = minBackoff
			continue
		}
		e.fail(err)
		sleep(ctx, backoff)
		backoff = min(2*backoff, maxBackoff)
		e.Wake()
	}
}

func sleep(ctx context.Context, length time.Duration) {
	select {
	case <-time.After(length):
	case <-ctx.Done():
	}
}

// drain returns when the backlog is empty, or the server has failed.
func (e *Embedder) drain(ctx context.Context) error {
	for wasIdle := false; ctx.Err() == nil; {
		if err := e.healthCheck(ctx); err != nil {
			return err
		}
		t := e.backlog.next()
		if t == nil {
			return nil
		}
		if busy := e.config.Busy(); (busy || !wasIdle) && e.awaiting.Load() == 0 {
			sleep(ctx, idleDelay)
			wasIdle = !busy
			continue
		}
		cancelled, err := e.embedBatch(ctx, t)
		if err != nil {
			return err
		}
		wasIdle = !cancelled
	}
	return nil
}

// healthCheck starts the server if Précis runs it, and marks the embedder ready if it answers within queryTimeout.
func (e *Embedder) healthCheck(ctx context.Context) error {
	if e.State().Ready {
		return nil
	}
	if e.config.Start != nil {
		if err := e.config.Start(ctx); err != nil {
			return err
		}
	}
	for _, wait := range []time.Duration{batchTimeout, queryTimeout} { // the first request may have to load the model
		limited, cancel := context.WithTimeoutCause(ctx, wait, errSlow)
		_, err := e.embed(limited, nil)
		late := context.Cause(limited)
		cancel()
		if err != nil {
			return cmp.Or(late, err)
		}
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	e.ready = true
	e.failure = nil
	return nil
}

// embedBatch embeds one batch of a task, and reports whether GiveWay cancelled it.
func (e *Embedder) embedBatch(ctx context.Context, t *task) (cancelled bool, err error) {
	batch, cancel := context.WithTimeoutCause(ctx, batchTimeout, errStalled)
	defer cancel()
	e.mu.Lock()
	e.cancelBatch = cancel
	e.mu.Unlock()

	texts, left := t.unembedded(ctx)
	e.backlog.setRemaining(t, left)
	if left == 0 {
		return false, nil
	}
	model, vectors, err := e.vectors(batch, cmp.Or(t.conversation, t.id), texts)
	switch {
	case err != nil && errors.Is(context.Cause(batch), context.Canceled):
		return true, nil
	case err != nil:
		return false, cmp.Or(context.Cause(batch), err)
	case e.backlog.has(t.id): // else it was deleted meanwhile
		t.learn(model, vectors)
	}
	return false, nil
}

// vectors returns the vectors of a conversation's texts: those that another server has stored, if any, or else new
// ones.
func (e *Embedder) vectors(
	ctx context.Context, id string, texts []string,
) (model string, vectors map[recall.Key]recall.Vector, err error) {
	keys := make([]int64, len(texts))
	for i, text := range texts {
		keys[i] = int64(recall.KeyOf(text))
	}
	model = e.current().name
	if vectors = e.stored(ctx, id, model, keys...); len(vectors) > 0 {
		return model, vectors, nil
	}
	made, err := e.embed(ctx, texts)
	if err != nil {
		return "", nil, err
	}
	for i, vector := range made {
		vectors[recall.Key(keys[i])] = vector
	}
	model = e.current().name // it may just have changed
	e.save(context.WithoutCancel(ctx), id, model, vectors)
	return model, vectors, nil
}
