package recall

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"precis/internal/chat"
)

// remembered is what a passage has if it is from another conversation.
type remembered struct {
	source chat.Source
	date   string // when it was said, or "" if that is not known
	file   string // its name, if it is one of the project's
}

// date returns when a passage from another conversation was said, or "".
func (p *passage) date() string {
	if p.from == nil {
		return ""
	}
	return p.from.date
}

// readSections are the sections that a search has read, with their passages. Those lack their terms and numbers.
type readSections map[candidate][]passage

// read adds the sections that it lacks. A passage that is damaged, gone or excluded is left out.
func (all readSections) read(p *Project, wanted []candidate, x *Index) {
	byOther := map[int32][]candidate{}
	for _, c := range wanted {
		if _, known := all[c]; !known {
			byOther[c.other] = append(byOther[c.other], c)
		}
	}
	for at, candidates := range byOther {
		other := &p.Others[at]
		var seqs []int
		for _, c := range candidates {
			for _, place := range p.section(c).Places {
				seqs = append(seqs, int(place.Seq))
			}
		}
		entries := p.Entries(other.ID, slices.Compact(slices.Sorted(slices.Values(seqs))))
		var keys []Key
		for _, c := range candidates {
			all[c] = other.passagesAt(p.section(c).Places, entries, x)
			for i := range all[c] {
				keys = append(keys, KeyOf(all[c][i].text()))
			}
		}
		if p.Vectors != nil && keys != nil {
			x.meaning.add(p.Vectors(other.ID, keys))
		}
	}
}

func (o *Other) passagesAt(places []Place, entries []chat.Entry, x *Index) (passages []passage) {
	var voices speakers
	for i, place := range places {
		e := chat.Find(entries, int(place.Seq))
		if e == nil || e.Message == nil || !place.isIn(e.Message.Text, o.Sketch) {
			continue
		}
		source := chat.Source{Conversation: o.ID, Seq: e.Original(), Turn: int(place.Turn), At: e.At, Service: o.Service}
		if source.IsAmong(o.Excluded) {
			continue
		}
		if i == 0 || place.Seq != places[i-1].Seq {
			voices = x.speakersIn(e.Message)
		}
		p := passage{start: int(place.Start), end: int(place.End), message: e.Message, at: e.At}
		p.speaker = voices.at(p.end)
		p.from = &remembered{source: source, file: o.File}
		switch {
		case place.Dateline > 0:
			p.dateline = &dateline{date: o.Sketch.Datelines[place.Dateline-1]}
			p.from.date = p.dateline.date
		case place.Timed:
			p.from.date = e.At.UTC().Format(time.DateOnly)
		}
		passages = append(passages, p)
	}
	return passages
}

// isIn reports whether a place fits its text and its sketch, which it does unless one of them is damaged.
func (place Place) isIn(text string, sketch *Sketch) bool {
	return 0 <= place.Start && place.Start < place.End && int(place.End) <= len(text) &&
		int(place.Dateline) <= len(sketch.Datelines)
}

// fill makes x an index of the sections, in the order in which they were said, and then of some passages of the
// conversation that asks. The messages are numbered anew.
func (all readSections) fill(x *Index, own []passage) {
	maps.DeleteFunc(all, func(_ candidate, passages []passage) bool { return len(passages) == 0 })
	order := slices.SortedFunc(maps.Keys(all), func(a, b candidate) int {
		return cmp.Or(all[a][0].at.Compare(all[b][0].at), int(b.other-a.other), int(a.section-b.section))
	})
	*x = Index{Embed: x.Embed, stems: x.stems, meaning: x.meaning, postings: map[string][]posting{}, outside: x.outside}
	x.meaning.waiting = nil
	seq := 0
	addAll := func(passages []passage, opens bool) {
		for i, p := range passages {
			p.opens = opens && i == 0
			if last := len(x.passages) - 1; last < 0 || !p.sharesMessage(&x.passages[last]) {
				seq++
			}
			p.ownSeq, p.seq = p.seq, seq
			x.add(p)
		}
	}
	for i, c := range order {
		addAll(all[c], i == 0 || order[i-1] != candidate{c.other, c.section - 1})
	}
	addAll(own, true)
}

func (p *passage) sharesMessage(other *passage) bool {
	if p.from == nil || other.from == nil {
		return p.message == other.message
	}
	return p.from.source == other.from.source
}
