package align

import "precis/internal/chat"

const (
	// maxFronts bounds the places that are tried as the end of what a client has dropped.
	maxFronts = 8
	// surelyTheSame is how many replies in a row are no coincidence.
	surelyTheSame = 2
)

// walker follows a request along a branch, for as long as they differ only in ways that are no edit.
type walker struct {
	*sieve
	stored []stored
	// literal says that the request is believed to have left nothing out.
	literal bool
	// lacksRoom says that the client is known to drop turns and results only for want of room.
	lacksRoom bool
	// sameAgent says that the system prompts resemble each other.
	sameAgent bool
}

// run is how far a walk has come.
type run struct {
	i, j       int // the indexes of the next stored message, and of the request's
	replies    int
	lastReply  int  // its index in the request, or -1
	lastStored int  // and among the stored
	answered   bool // one of the replies was the model's own
	same       []pair
	passing    []int // the indexes of the request's messages that had passing text
	replaced   []replacement
	dropped    [2]int // the stored messages from the first index up to the second are missing from the request
}

// pair is a stored message and one of the request's that stands for it, by their indexes.
type pair struct{ stored, sent int }

// follow returns the longest run from the start of both.
func (w *walker) follow() run {
	best := w.verified(run{lastReply: -1, lastStored: -1})
	if w.literal || !w.lacksRoom || best.i == len(w.stored) || best.replies > 0 && best.i != w.habits.Front {
		return best
	}
	front := best
	for _, i := range w.resumptions(front) {
		start := front
		start.dropped = [2]int{front.i, i}
		start.i = i
		if next := w.verified(start); next.j > best.j && w.believes(front, next) {
			best = next
		}
	}
	return best
}

// resumptions returns the stored indexes, the newest first, at which the request may go on after dropping old turns.
func (w *walker) resumptions(front run) (indexes []int) {
	reply, before := front.j, 0
	for ; reply < len(w.Messages) && !w.Messages[reply].isReply(); reply++ {
		if !w.sift(reply).passes {
			before++
		}
	}
	if reply == len(w.Messages) {
		return nil
	}
	least := 2 // one message missing is no turn, unless it is all that stood before the first reply
	if front.i == 0 && before == 0 {
		least = 1
	}
	for i := len(w.stored) - 1; i-before >= front.i+least && len(indexes) < maxFronts; i-- {
		if w.stored[i].Digest == w.Messages[reply].Digest {
			indexes = append(indexes, i-before)
		}
	}
	return indexes
}

// believes reports whether a run that goes on after a gap is the same conversation as what it skipped.
func (w *walker) believes(front, whole run) bool {
	if !w.sameAgent && front.i == 0 {
		return false
	}
	replies := whole.replies - front.replies
	reachesTheEnd := whole.i == len(w.stored) && whole.answered
	return replies >= surelyTheSame || replies > 0 && reachesTheEnd
}

// verified walks on from start, and stops before the first replacement that turns out to be an edit.
func (w *walker) verified(start run) run {
	end := len(w.Messages)
	for {
		r := w.walk(start, end)
		edit := w.firstEdit(&r)
		if edit < start.j {
			return r
		}
		end = edit
	}
}

// walk goes on from r, at most to the request's message at index end.
func (w *walker) walk(r run, end int) run {
	r.passing = r.passing[:len(r.passing):len(r.passing)] // other walks start from the same run
	r.replaced = r.replaced[:len(r.replaced):len(r.replaced)]
	r.same = r.same[:len(r.same):len(r.same)]
	for r.i < len(w.stored) && r.j < end {
		if !w.step(&r) {
			break
		}
	}
	return r
}

// step takes the request's next message, and reports whether it could.
func (w *walker) step(r *run) bool {
	s := &w.stored[r.i]
	switch {
	case s.Digest == w.Messages[r.j].Digest:
		r.same = append(r.same, pair{r.i, r.j})
	case w.sift(r.j).passes:
		r.passing = append(r.passing, r.j)
		r.j++
		return true
	case s.Digest == w.sift(r.j).Digest:
		r.same = append(r.same, pair{r.i, r.j})
		r.passing = append(r.passing, r.j)
	case !w.replace(r):
		return false
	}
	if s.isReply() {
		r.replies++
		r.lastReply, r.lastStored = r.j, r.i
		r.answered = r.answered || s.answered()
	}
	r.i++
	r.j++
	return true
}

// replace takes the request's next message for a stub of the next stored one, and reports whether it could be.
func (w *walker) replace(r *run) bool {
	s := &w.stored[r.i]
	mayBeResult := s.Role == chat.Tool || s.Role == chat.User && (r.replies > 0 || r.dropped[1] > 0)
	if w.literal || !mayBeResult || s.Role != w.Messages[r.j].Role {
		return false
	}
	now := w.Read(r.j)
	if byKnownAgent := s.message.IsResult() && isKnownStub(now.Text); !byKnownAgent && !w.lacksRoom {
		return false
	}
	found, ok := replacementOf(s.message, &now)
	if ok {
		found.stored, found.sent = r.i, r.j
		r.replaced = append(r.replaced, found)
	}
	return ok
}
