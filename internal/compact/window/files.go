package window

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ledger"
)

// hasFiles reports whether m is a message of files from the user's side.
func hasFiles(m *chat.Message) bool {
	return m.Role != chat.Assistant && m.Role != chat.Note && !m.IsResult() && filesIn(m.Text) != nil
}

// withoutFiles estimates item, which may be nil, with all its files left out.
func (v *View) withoutFiles(item *Item) Estimate {
	if item == nil || !hasFiles(item.Original) {
		return item.tokens()
	}
	bare := *item
	bare.Clip = v.leaving(item, filesIn(item.Original.Text))
	return min(item.Tokens, v.size(&bare, nowhere))
}

// suppliedFiles returns the numbers of the messages in view in which the client hands the model files, each with the
// stock reply that follows it. Those whose files have all been supplied again are outdated.
func (v *View) suppliedFiles() (current, outdated []int) {
	later := map[string]bool{}
	all := v.leadAndItems()
	for i := len(all) - 2; i >= 0; i-- {
		if !all[i].Original.IsRequest() || !isStock(all[i+1].Original) {
			continue
		}
		files := filesIn(all[i].Original.Text)
		switch {
		case slices.ContainsFunc(files, func(f chat.File) bool { return !later[f.Name] }):
			current = append(current, all[i].Seq, all[i+1].Seq)
		case files != nil:
			outdated = append(outdated, all[i].Seq, all[i+1].Seq)
		}
		for _, f := range files {
			later[f.Name] = true
		}
	}
	return current, outdated
}

// leadAndItems returns every message in view.
func (v *View) leadAndItems() []*Item {
	all := slices.Grow(v.lead.all(), len(v.Items))
	for i := range v.Items {
		all = append(all, &v.Items[i])
	}
	return all
}

// listed is a file in a message.
type listed struct {
	chat.File
	item  *Item
	freed Estimate // by leaving it out
	need  int
}

// listedIn returns the files of items, the most needed first. Among equals the larger go first, so that the smallest
// that will do is left out.
func (v *View) listedIn(items ...*Item) (all []listed) {
	var talk []string
	for _, item := range items {
		for _, f := range filesIn(item.Original.Text) {
			if talk == nil {
				talk = v.recentTalk()
			}
			text := item.Original.Text[f.Start:f.End]
			freed := v.estimate(text) - v.estimate(fileNotice(item.Seq, f)) - clipSeams
			if freed > 0 {
				all = append(all, listed{File: f, item: item, freed: freed, need: needOf(f.Name, text, talk)})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b listed) int { return cmp.Or(b.need-a.need, cmp.Compare(b.freed, a.freed)) })
	return all
}

// recentTalk returns the words of the latest request, and then of the newest messages, without results and files.
func (v *View) recentTalk() []string {
	const (
		messages = 8
		ofEach   = 4 << 10 // bytes
	)
	words := func(m *chat.Message) string {
		own := m.Text
		if m.Role != chat.Assistant {
			own = replacingFiles(m.Text, filesIn(m.Text), func(chat.File) string { return "" })
		}
		return chat.Head(own+"\n"+ledger.Arguments(m), ofEach)
	}
	talk := []string{""}
	if request := v.latest(); request != nil {
		talk[0] = words(request.Original)
	}
	for i := len(v.Items) - 1; i >= 0 && len(talk) < messages; i-- {
		if m := v.Items[i].Original; m.Role == chat.Assistant || m.IsRequest() && i != v.latestRequest {
			talk = append(talk, words(m))
		}
	}
	return talk
}

// needOf scores a file by the talk, which is the newest first: most for its name, and some for each name that it holds.
func needOf(name, text string, talk []string) (need int) {
	const (
		named     = 16
		mostFacts = 8 // of one message
	)
	for age, said := range talk {
		score := 0
		if names(said, name) {
			score = named
		}
		facts := slices.Collect(ledger.Facts(said))
		for _, fact := range facts[:min(len(facts), mostFacts)] {
			if strings.Contains(text, fact) {
				score++
			}
		}
		need += score << (2 * (len(talk) - age)) // so that a message outweighs all the older ones
	}
	return need
}

func names(said, file string) bool { return strings.Contains(said, path.Base(file)) }

// leaveOut returns a clip for each message whose files must change for them all to take at most room, beyond their
// notices, and whether any file is left.
func (v *View) leaveOut(files []listed, room Estimate) (clips []chat.Clip, someStay bool) {
	var items []*Item
	out := map[*Item][]chat.File{}
	for _, f := range files {
		if !slices.Contains(items, f.item) {
			items = append(items, f.item)
		}
		if f.freed <= room {
			room -= f.freed
			someStay = true
		} else {
			out[f.item] = append(out[f.item], f.File)
		}
	}
	for _, item := range items {
		if clip := v.leaving(item, out[item]); !slices.Equal(clip.Files, item.leftOut()) {
			clips = append(clips, *clip)
		}
	}
	return clips, someStay
}

// leaving returns the clip that leaves files out of item. With none, it lifts the clip that item has.
func (v *View) leaving(item *Item, files []chat.File) *chat.Clip {
	text := item.Original.Text
	clip := &chat.Clip{Seq: item.Seq, Head: len(text)}
	clip.Files = slices.SortedFunc(slices.Values(files), func(a, b chat.File) int { return a.Start - b.Start })
	for _, f := range clip.Files {
		clip.Head = min(clip.Head, f.Start)
		clip.Tail = len(text) - f.End
		clip.Missing += v.Count(chat.Tail(chat.Head(text, f.End), f.End-f.Start))
	}
	return clip
}

func (item *Item) leftOut() []chat.File {
	if item.Clip == nil {
		return nil
	}
	return item.Clip.Files
}

// shedFiles plans to leave out just enough whole files for the prompt to fit. If not even one could stay,
// the most needed is cut to its two ends instead, unless it is part of the latest request.
func (p *planner) shedFiles() Plan {
	holders := slices.DeleteFunc(p.leadAndItems(), func(item *Item) bool {
		cutThrough := item.Clip != nil && item.Clip.Files == nil
		return item.Pinned || item.Masked != nil || cutThrough || !hasFiles(item.Original)
	})
	files := p.listedIn(holders...)
	excess := p.excess(p.Size())
	room := -p.estimated(excess)
	for _, f := range files {
		if !slices.Contains(f.item.leftOut(), f.File) {
			room += f.freed
		}
	}
	clips, someStay := p.leaveOut(files, room)
	if !someStay && room > minClip && files[0].item.Seq != p.latest().seq() {
		most := files[0].item
		clips = slices.DeleteFunc(clips, func(c chat.Clip) bool { return c.Seq == most.Seq })
		clips = append(clips, p.clip(most, room.Unscaled()))
	}
	return Plan{Clips: clips, After: p.used - excess - p.counted(min(room, 0))}
}

// filesAskedFor returns the clips that bring back the files which a new request names. The planner then leaves out
// others, if it must.
func (v *View) filesAskedFor() (clips []chat.Clip) {
	if v.latestRequest < v.firstUnanswered || v.lastClip > v.latest().Seq {
		return nil
	}
	asked := func(f chat.File) bool { return names(v.latest().Original.Text, f.Name) }
	for _, item := range v.leadAndItems() {
		if slices.ContainsFunc(item.leftOut(), asked) {
			clips = append(clips, *v.leaving(item, slices.DeleteFunc(slices.Clone(item.leftOut()), asked)))
		}
	}
	return clips
}
