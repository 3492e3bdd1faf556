package chat

// Savings is what the edits that hold on a branch keep out of its prompt. It goes by the sizes that they recorded, so
// it needs no tokenizer.
type Savings struct {
	Compactions int // an edited summary is not another
	Tokens      int

	cut     int
	clipped map[int]int // the tokens missing, by message
	masked  map[int]maskSaving
}

// maskSaving is what masking one message saved, beyond any clip.
type maskSaving struct {
	tokens int
	forced bool
}

// SavingsOf returns the savings at the end of path.
func SavingsOf(path []Entry) *Savings {
	s := &Savings{clipped: map[int]int{}, masked: map[int]maskSaving{}}
	undone := Undone(path)
	for i := range path {
		switch e := &path[i]; {
		case undone[e.Seq]:
		case e.Kind == KindRestore:
			s.unmask(e.Target)
		case e.Kind == KindPin && e.Note == "":
			s.pin(Find(path, e.Target))
		default:
			s.Add(e)
		}
	}
	return s
}

// OnlyAdds reports whether e leaves the earlier edits of its branch as they are, so that Savings.Add can take it.
func (e *Entry) OnlyAdds() bool {
	switch e.Kind {
	case KindMessage, KindQueued, KindClip, KindMask, KindCompaction, KindSettings, KindSetup, KindRecall, KindBranch,
		KindCharge, KindRule, KindReading, KindPart, KindPause, KindNotes, KindOffer:
		return true
	}
	return false
}

// Add updates s for the next entry of the branch. Unless that OnlyAdds, use SavingsOf instead.
func (s *Savings) Add(e *Entry) {
	for _, clip := range e.Clips {
		s.Tokens += clip.Missing - s.clipped[clip.Seq]
		s.clipped[clip.Seq] = clip.Missing
	}
	if e.Mask != nil {
		for _, m := range e.Mask.Masked {
			s.masked[m.Seq] = maskSaving{max(m.Tokens-m.Left-s.clipped[m.Seq], 0), e.Mask.Forced}
		}
	}
	switch c := e.Compaction; {
	case c != nil: // its sizes are those of its mask too
		s.Tokens += c.Before - c.After
		s.cut = c.Cut
		if c.Replaces == 0 {
			s.Compactions++
		}
	case e.Mask != nil:
		s.Tokens += e.Mask.Before - e.Mask.After
	}
}

func (s *Savings) unmask(seq int) {
	s.Tokens -= s.masked[seq].tokens
	delete(s.masked, seq)
}

// pin gives back all that was saved of a message, which may be nil.
func (s *Savings) pin(e *Entry) {
	switch {
	case e == nil || e.Message == nil:
	case e.Seq < s.cut:
		s.Tokens -= RoughTokens(e.Message.Text)
	default:
		s.unmask(e.Seq)
		s.Tokens -= s.clipped[e.Seq]
		delete(s.clipped, e.Seq)
	}
}

// Lifted returns the tokens that audit mode puts back.
func (s *Savings) Lifted() (tokens int) {
	for seq, saving := range s.masked {
		if seq >= s.cut && !saving.forced {
			tokens += saving.tokens
		}
	}
	return tokens
}

// RoughBytesPerToken holds for English prose.
const RoughBytesPerToken = 4

// RoughTokens guesses the size of a text that no entry has recorded.
func RoughTokens(text string) int { return len(text) / RoughBytesPerToken }
