package window

import (
	"slices"

	"precis/internal/chat"
)

// Covered is how much the model was given of one large text, for one reply.
type Covered struct {
	Seq     int
	Percent int // from 1 to 99 for a part of it, and 100 if it was read in parts
}

// IsWhole reports whether all of the text was read.
func (c Covered) IsWhole() bool { return c.Percent == 100 }

// Coverage returns the large texts that a reply after v would rest on.
func (v *View) Coverage() []Covered { return coverage(v.Path, v.clips) }

// Coverage returns the large texts that a reply at the end of path rests on. The path is a start of the edits' own.
func (x *Edits) Coverage(path []chat.Entry) []Covered { return coverage(path, x.Clipped) }

// coverage lists the turn's own clipped messages, and the documents that its readings and passages name.
func coverage(path []chat.Entry, clips map[int]*chat.Clip) (all []Covered) {
	quoted := map[int]int{} // bytes, by message
	whole := map[int]bool{}
	var seqs []int
	start := chat.TurnStart(path)
	for i := len(path) - 1; i >= 0 && path[i].Seq >= start; i-- {
		e := &path[i]
		if e.Kind == chat.KindMessage && !e.IsReply() && clips[e.Seq] != nil {
			seqs = append(seqs, e.Seq)
		}
		if e.Reading != nil {
			seqs = append(seqs, e.Reading.Documents...)
			for _, seq := range e.Reading.Documents {
				whole[seq] = whole[seq] || e.Reading.InParts()
			}
		}
		for _, p := range e.Passages {
			if p.Place != nil {
				seqs = append(seqs, p.Seq)
				quoted[p.Seq] += p.Place.Len()
			}
		}
	}
	for _, seq := range slices.Compact(slices.Sorted(slices.Values(seqs))) {
		switch e := chat.Find(path, seq); {
		case e == nil || e.Message == nil:
		case whole[seq]:
			all = append(all, Covered{seq, 100})
		default:
			given := quoted[seq] + keptBytes(e.Message.Text, clips[seq])
			all = append(all, Covered{seq, min(max(100*given/max(len(e.Message.Text), 1), 1), 99)})
		}
	}
	return all
}

// keptBytes returns how much of a text its clip keeps. Without one it has left the view.
func keptBytes(text string, clip *chat.Clip) int {
	if clip == nil {
		return 0
	}
	kept := len(text)
	for gap := range clip.Gaps(text) {
		kept -= gap.End - gap.Start
	}
	return kept
}
