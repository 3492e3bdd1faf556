package llamacpp

import (
	"context"
	"hash/maphash"

	"precis/internal/chat"
	"precis/internal/engine/backend"
)

// The cache of a hybrid or recurrent model can be rolled back only to a checkpoint, and llama-server makes one where a
// prompt ends. So to get a checkpoint where a later edit will start, Précis first sends the prompt up to there.
// No token is read twice for that.

const (
	// minCheckpoint is the shortest prefix, in tokens, that is worth a request of its own.
	minCheckpoint = 128
	// maxCheckpointMisses in a row show that the engine does not keep checkpoints. One may be due to a restart.
	maxCheckpointMisses = 2
	// missDistance is how far before a checkpoint, in tokens, the engine must resume for that to be a miss. It makes
	// another checkpoint a batch of 512 before each, and of two that lie close together it may keep only the first.
	missDistance = 1100
)

// checkpoint identifies the prefix at whose end a checkpoint was made.
type checkpoint struct {
	length int
	hash   uint64
}

var seed = maphash.MakeSeed()

func checkpointAfter(prefix []int32) checkpoint {
	var hash maphash.Hash
	hash.SetSeed(seed)
	for _, token := range prefix {
		maphash.WriteComparable(&hash, token)
	}
	return checkpoint{length: len(prefix), hash: hash.Sum64()}
}

func (c checkpoint) isPrefixOf(prompt []int32) bool {
	return c.length <= len(prompt) && checkpointAfter(prompt[:c.length]) == c
}

// earlyWork is what the engine read of a call's prompt before the call itself, which will report it as cached.
type earlyWork struct {
	tokens int
	ms     float64
}

func (w earlyWork) progress(read, total int) *backend.Progress {
	return &backend.Progress{Read: w.tokens + read, Total: w.tokens + total}
}

func (w earlyWork) addTo(usage *chat.Usage) {
	if usage != nil {
		usage.Cached = max(usage.Cached-w.tokens, 0)
		usage.PromptMS += w.ms
	}
}

// placeCheckpoints prefills r's prompt up to each of the call's forks. It takes the option that selects a slot, if any,
// and returns the one for the slot that did the work. A failure only leaves a checkpoint out.
func (s *Server) placeCheckpoints(
	ctx context.Context, x *backend.Exchange, r backend.Request, slot backend.Options,
) (backend.Options, earlyWork) {
	var work earlyWork
	state, known := s.models.Get(x.Description.ID)
	if len(x.Forks) == 0 || !known || r.Media() > 0 {
		return slot, work
	}
	prompt, err := s.tokenize(ctx, r)
	if err != nil {
		return slot, work
	}
	for _, fork := range x.Forks {
		prefix, err := s.commonPrefix(ctx, prompt, r, fork)
		last, hasLast := s.checkpoints.Get(x.Owner)
		extendsLast := hasLast && last.isPrefixOf(prompt)
		alreadyPast := extendsLast && last.length >= len(prefix) // going back would void the cache after the prefix
		if err != nil || len(prefix) < minCheckpoint || alreadyPast {
			continue
		}
		result, err := s.prefill(ctx, r.Model, prefix, slot, func(cached, read int) {
			x.Watchdog.Reset()
			x.Emit(backend.Delta{Progress: work.progress(read, len(prompt)-cached)})
		})
		if err != nil {
			break
		}
		work.tokens += result.read
		work.ms += result.ms
		slot = onSlot(result.slot)
		s.checkpoints.Add(x.Owner, checkpointAfter(prefix))
		state.recordPrefill(result)
		if extendsLast && x.Resumes {
			state.recordResume(result.cached > last.length-missDistance)
		}
	}
	return slot, work
}

// recordPrefill records how the model's cache rolls back, if a prefill shows it.
func (m *modelState) recordPrefill(result prefilled) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case result.checkpointed:
		m.rollback = chat.ToCheckpoint
	case result.conclusive && m.rollback == "":
		m.rollback = chat.Anywhere
	}
}

// recordResume records whether the engine still had the checkpoint that an edit relied on.
func (m *modelState) recordResume(hit bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if hit {
		m.checkpointMisses = 0
	} else {
		m.checkpointMisses++
	}
}

func (m *modelState) currentRollback() chat.Rollback {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.rollback == chat.ToCheckpoint && m.checkpointMisses >= maxCheckpointMisses {
		return chat.ToStart
	}
	return m.rollback
}
