package engine

import (
	"context"
	"hash/maphash"

	"precis/internal/chat"
)

const (
	// leastPlanted is the shortest start of a prompt, in tokens, that is worth a request of its own.
	leastPlanted = 128
	// mostMissedCheckpoints show that the engine does not keep them. After one miss, it may just have been restarted.
	mostMissedCheckpoints = 2
	// missedBy is how far, in tokens, the engine must go back past a checkpoint to have missed it. It makes another
	// a batch of 512 before each, and of two that lie close together it may keep only the first.
	missedBy = 1100
	// mostOwners bounds the conversations of which a site remembers something. One that is forgotten costs a reading.
	mostOwners = 4096
)

// planted is the start of a prompt at whose end a checkpoint was made.
type planted struct {
	length int
	hash   uint64
}

var seed = maphash.MakeSeed()

func plantedAt(start []int32) planted {
	var hash maphash.Hash
	hash.SetSeed(seed)
	for _, token := range start {
		maphash.WriteComparable(&hash, token)
	}
	return planted{length: len(start), hash: hash.Sum64()}
}

func (p planted) opens(prompt []int32) bool {
	return p.length <= len(prompt) && plantedAt(prompt[:p.length]) == p
}

// plant has the engine read a call's prompt as far as each of its forks, since it makes a checkpoint where a reading
// ends. No token is read twice for that. It returns the options that keep the call on the slot which has read them.
// A failure only leaves the checkpoint out; the call itself will meet any that matters.
func (s *site) plant(ctx context.Context, call Call, options Options, r *reply, alive func()) Options {
	known, found := s.models.Get(call.ModelID)
	if len(call.Forks) == 0 || !found || call.Media() > 0 {
		return options
	}
	prompt, err := s.tokens(ctx, call.Request)
	if err != nil {
		return options
	}
	for _, fork := range call.Forks {
		start, err := s.sharedStart(ctx, prompt, call.Request, fork)
		last, hasLast := s.planted.Get(call.Owner)
		extends := hasLast && last.opens(prompt)
		if err != nil || len(start) < leastPlanted || extends && last.length >= len(start) {
			continue // going back to plant one would cost all that follows it
		}
		ahead, err := s.read(ctx, call.Model, start, options, func(cached, read int) {
			alive()
			r.emit(Delta{Progress: r.progress(read, len(prompt)-cached)})
		})
		if err != nil {
			return options
		}
		r.ahead += ahead.read
		r.aheadMS += ahead.ms
		options = options.With(Options{"id_slot": ahead.slot})
		s.planted.Add(call.Owner, plantedAt(start))
		known.noteReading(ahead)
		if extends && call.Resumes {
			known.noteResumed(ahead.cached > last.length-missedBy)
		}
	}
	return options
}

// noteReading notes how the engine goes back, if a reading shows it.
func (known *learned) noteReading(ahead readAhead) {
	known.mu.Lock()
	defer known.mu.Unlock()
	switch {
	case ahead.checkpointed:
		known.rollback = chat.ToCheckpoint
	case ahead.reported && known.rollback == "":
		known.rollback = chat.Anywhere
	}
}

// noteResumed notes whether the engine still had a checkpoint that an edit counted on.
func (known *learned) noteResumed(kept bool) {
	known.mu.Lock()
	defer known.mu.Unlock()
	if kept {
		known.missedCheckpoints = 0
	} else {
		known.missedCheckpoints++
	}
}
