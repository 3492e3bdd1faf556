package views

import (
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
)

// viewState says how an entry now appears in the model's view. An entry's labels depend on nothing else, so it is
// rendered again exactly when its viewState changes.
type viewState struct {
	undone bool
	lifted bool // it is undone because the window has grown

	// Of a message.
	withdrawn bool // its client no longer sends it
	masked    *chat.Masked
	clipped   *chat.Clip
	pin       int
	gone      bool // it has been compacted since it was masked or clipped
	// everMasked stays true after that, for the programs that find a masked result by its marker.
	everMasked bool

	// Of a mask or a compaction.
	inForce  bool // it can still be undone
	rewrite  bool // an edit of its summary stands in its place
	holding  int  // how many of a mask's messages it still masks
	hasFacts bool // its ledger is in view
}

func (t *Thread) viewState(e *chat.Entry) viewState {
	s := viewState{undone: t.undone[e.Seq]}
	s.lifted = s.undone && t.isLifted(e.Seq)
	switch {
	case e.Compaction != nil:
		s.inForce = t.inForce != nil && t.inForce.Seq == e.Seq
		s.rewrite = t.hidden[e.Seq]
		s.hasFacts = s.inForce
	case e.Mask != nil:
		s.inForce = !s.undone && e.Seq > t.cut()
		s.holding = t.stillMasked(e.Mask)
		isAbsorbed := t.inForce != nil && e.Seq < t.inForce.Seq && !t.inForce.Compaction.Trailing
		s.hasFacts = s.inForce && !isAbsorbed && (!t.auditing || e.Mask.Forced)
	case e.Kind == chat.KindMessage && chat.Find(t.Path, e.Seq) == nil:
		s.withdrawn = chat.Find(t.Transcript, e.Seq) != nil
	case e.Kind == chat.KindMessage:
		s.masked, s.clipped, s.pin = t.masked[e.Seq], t.clipped[e.Seq], t.pinned[e.Seq]
		s.everMasked = s.masked != nil
		if e.Seq < t.cut() {
			t.applyCut(e.Seq, &s)
		}
	}
	return s
}

func (t *Thread) isLifted(seq int) bool {
	lifts := func(e chat.Entry) bool { return slices.Contains(e.Lifted, seq) && !t.undone[e.Seq] }
	return slices.ContainsFunc(t.Path, lifts)
}

// applyCut updates the state of a message that lies before the cut of the compaction in force.
func (t *Thread) applyCut(seq int, s *viewState) {
	wasShortened := s.masked != nil || s.clipped != nil
	isKept := slices.Contains(keptBy(t.inForce.Compaction), seq)
	s.masked = nil
	if !isKept || s.clipped != nil && s.clipped.Files == nil && s.clipped.Selection == nil {
		s.clipped = nil
	}
	if isKept || !wasShortened {
		return
	}
	s.gone = true
}

func (t *Thread) stillMasked(mask *chat.Mask) (count int) {
	for i := range mask.Masked {
		if m := &mask.Masked[i]; m.Seq >= t.cut() && t.masked[m.Seq] == m {
			count++
		}
	}
	return count
}

// keptBy returns the messages from before its cut that a compaction leaves in view.
func keptBy(c *chat.Compaction) []int {
	kept := slices.Sorted(slices.Values(append([]int{c.Brief, c.Request}, c.Opening...)))
	return slices.DeleteFunc(slices.Compact(kept), func(seq int) bool { return seq == 0 })
}

// tag returns the few words beside a message of which the model does not get all, or "".
func (s viewState) tag(m *chat.Message) string {
	switch {
	case s.withdrawn:
		return "no longer sent"
	case s.undone:
		return "taken back"
	case s.gone:
		return "compacted"
	case s.masked != nil && m.IsObservation():
		return "left out · " + sizes(s.masked.Tokens, s.masked.Left)
	case s.masked != nil:
		return "partly left out"
	case s.clipped != nil:
		return percentLeftOut(s.clipped, m.Text) + "% left out"
	}
	return ""
}

// percentLeftOut is by bytes. It is never 0 or 100, since a clip takes some and leaves some.
func percentLeftOut(clip *chat.Clip, text string) string {
	const all = 100
	missing := 0
	for gap := range clip.Gaps(text) {
		missing += gap.End - gap.Start
	}
	return strconv.Itoa(min(max(all*missing/max(len(text), 1), 1), all-1))
}

// note returns the sentence that explains the tag.
func (s viewState) note(m *chat.Message) string {
	switch {
	case s.withdrawn:
		return "The client no longer sends this, so the model no longer gets it."
	case s.undone:
		return "The model no longer gets this."
	case s.gone:
		return "The model gets only what the summary has of this."
	case s.masked != nil && s.masked.Findings != "":
		return "The model sees only a placeholder and “" + strings.ReplaceAll(s.masked.Findings, "\n", " | ") + "”."
	case s.masked != nil && m.IsObservation():
		return "The model sees only a placeholder."
	case s.masked != nil && m.Role == chat.Assistant:
		return "The model sees its words, but not long arguments, and perhaps not its reasoning."
	case s.masked != nil:
		return "The model sees its words, but not its pictures."
	case s.clipped != nil:
		return clipNote(s.clipped) + " It lacks " + tokens(s.clipped.Missing) + "."
	}
	return ""
}

func clipNote(clip *chat.Clip) string {
	switch {
	case clip.Files != nil:
		return "The model sees this without " + fileNames(clip.Files) + "."
	case clip.Selection != nil:
		return "This does not fit, so the model sees some of its lines, and the passages that are recalled from it."
	}
	return "This does not fit, so the model sees only the start and the end."
}

func fileNames(files []chat.File) string {
	names := make([]string, len(files))
	for i, f := range files {
		names[i] = f.Name
	}
	return strings.Join(names, ", ")
}

// changedBy returns the earlier entries that look different once e is in the log.
func (t *Thread) changedBy(e *chat.Entry) (changed []*chat.Entry) {
	var seqs []int
	switch {
	case e.Kind == chat.KindRevision, e.Kind == chat.KindWithdrawal: // the page draws its whole thread again
	case e.Compaction != nil, !e.OnlyAdds(), t.switchesAudit(e):
		seqs = t.statesChangedBy(e)
	case e.Mask != nil: // masks and clips are many, and name all that they change
		for _, masked := range e.Mask.Masked {
			seqs = append(seqs, masked.Seq)
		}
	}
	for _, clip := range e.Clips {
		seqs = append(seqs, clip.Seq)
	}
	if e.Kind == chat.KindMessage {
		seqs = append(seqs, t.incompleteBefore(e))
	}
	for _, seq := range append(seqs, e.Target) {
		if found := chat.Find(t.Path, seq); found != nil && !slices.Contains(changed, found) {
			changed = append(changed, found)
		}
	}
	return changed
}

// statesChangedBy returns the numbers of the entries whose viewState e changes.
func (t *Thread) statesChangedBy(e *chat.Entry) (seqs []int) {
	before, after := threadOf(t.upTo(e.Seq-1), t.policy), threadOf(t.upTo(e.Seq), t.policy)
	for i := range before.Path {
		if earlier := &before.Path[i]; before.viewState(earlier) != after.viewState(earlier) {
			seqs = append(seqs, earlier.Seq)
		}
	}
	return seqs
}
