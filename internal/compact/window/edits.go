package window

import "precis/internal/chat"

// Edits is what the later entries of a path have done to the earlier ones. This is the one replay of a log:
// the model's view and the page's thread are both drawn from it.
type Edits struct {
	Undone     map[int]bool
	Compaction *chat.Entry          // the one in force, or nil
	Masked     map[int]*chat.Masked // by message, as are the next two
	Clipped    map[int]*chat.Clip
	Pinned     map[int]int // the number of the pin

	audit        bool
	spoken       []*chat.Entry // those that put words in the view: messages, recalls, notes, offers and masks' ledgers
	pins         []*chat.Entry
	lastClip     int
	restored     map[int]bool
	userRestored bool // the user has brought something back since the last edit
}

// EditsOf returns the edits that hold at the end of path, to summarised messages too. Audit mode lifts masks.
func EditsOf(path []chat.Entry, audit bool) *Edits {
	edits := newEdits(path, audit)
	edits.replay(path, 0)
	return edits
}

// tailEdits is EditsOf for the messages from the cut on, which are all that a view needs.
func tailEdits(path []chat.Entry, audit bool) *Edits {
	edits := newEdits(path, audit)
	edits.replay(path, edits.Cut())
	return edits
}

func newEdits(path []chat.Entry, audit bool) *Edits {
	edits := &Edits{
		Undone:   chat.Undone(path),
		Masked:   map[int]*chat.Masked{},
		Clipped:  map[int]*chat.Clip{},
		Pinned:   map[int]int{},
		audit:    audit,
		restored: map[int]bool{},
	}
	for i := len(path) - 1; i >= 0; i-- {
		if path[i].Kind == chat.KindCompaction && !edits.Undone[path[i].Seq] {
			edits.Compaction = &path[i]
			break
		}
	}
	return edits
}

// Cut returns the number of the first message that has not been summarised, or 0.
func (x *Edits) Cut() int {
	if x.Compaction == nil {
		return 0
	}
	return x.Compaction.Compaction.Cut
}

// replay applies the entries from the one numbered from, and all the path's pins and clips, which outlive any cut.
func (x *Edits) replay(path []chat.Entry, from int) {
	for i := range path {
		e := &path[i]
		switch {
		case x.Undone[e.Seq]:
		case e.Kind == chat.KindPin:
			x.pins = append(x.pins, e)
		case e.Seq >= from, e.Kind == chat.KindClip:
			x.apply(path, e)
		}
	}
	for _, pin := range x.pins {
		if pin.Note == "" {
			x.Pinned[pin.Target] = pin.Seq
			delete(x.Masked, pin.Target)
			delete(x.Clipped, pin.Target)
		}
	}
}

func (x *Edits) apply(path []chat.Entry, e *chat.Entry) {
	switch e.Kind {
	case chat.KindMessage, chat.KindRecall, chat.KindNotes:
		x.spoken = append(x.spoken, e)
	case chat.KindOffer:
		if !e.Offer.Opens {
			x.spoken = append(x.spoken, e)
		}
	case chat.KindClip:
		x.clip(e)
	case chat.KindRestore:
		x.restore(e.Target)
	case chat.KindUndo:
		target := chat.Find(path, e.Target)
		if target != nil && target.MakesRoom() {
			x.userRestored = true
		}
	case chat.KindMask, chat.KindCompaction:
		x.userRestored = false
		x.mask(e)
	}
}

func (x *Edits) clip(e *chat.Entry) {
	x.lastClip = e.Seq
	for i := range e.Clips {
		clip := &e.Clips[i]
		x.Clipped[clip.Seq] = clip
		if clip.Missing == 0 {
			delete(x.Clipped, clip.Seq)
		}
	}
}

func (x *Edits) restore(seq int) {
	delete(x.Masked, seq)
	x.restored[seq] = true
	if seq >= x.Cut() {
		x.userRestored = true
	}
}

func (x *Edits) mask(e *chat.Entry) {
	if e.Mask == nil {
		return
	}
	if x.audit && !e.Mask.Forced {
		return
	}
	for i := range e.Mask.Masked {
		masked := &e.Mask.Masked[i]
		if x.Masked[masked.Seq] == nil { // once masked, the bytes never change
			x.Masked[masked.Seq] = masked
		}
	}
	if e.Mask.Ledger != "" && !x.absorbed(e) {
		x.spoken = append(x.spoken, e)
	}
}

// absorbed reports whether a later compaction's ledger has taken the place of a mask's.
// A trailing compaction leaves it, so as to be a pure deletion.
func (x *Edits) absorbed(mask *chat.Entry) bool {
	return x.Compaction != nil && mask.Seq <= x.Compaction.Seq && !x.Compaction.Compaction.Trailing
}
