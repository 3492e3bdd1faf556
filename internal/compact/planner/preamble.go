package planner

// Which messages a compaction keeps as its window.Preamble.

import (
	"cmp"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// summaryPreamble chooses what stays ahead of a summary of what lies before index.
func (p *Planner) summaryPreamble(index int) window.Preamble {
	v := p.view
	preamble := window.Preamble{Opening: p.openingBefore(index), Brief: p.briefBefore(index)}
	if v.LatestRequest < index {
		preamble.Request = v.Request()
	}
	if p.counted(preamble.Size()+window.Sum(v.Items[index:])) > window.Share(p.space(), tuning.CrowdedBriefShare) {
		preamble.Brief = nil
	}
	return preamble
}

// foldPreamble is the same for a fold. Once there is a preamble a fold does not change it, so that the cache holds.
func (p *Planner) foldPreamble(index int) window.Preamble {
	v := p.view
	if v.Compaction != nil {
		return v.Preamble
	}
	preamble := window.Preamble{Opening: p.openingBefore(index)}
	isRequest := func(item window.Item) bool { return item.Original.IsRequest() }
	if first := slices.IndexFunc(v.Items[:index], isRequest); first >= 0 && preamble.Opening == nil {
		preamble.Request = &v.Items[first]
	}
	if window.Holds(preamble.Opening, v.Request().Number()) {
		preamble.Request = v.Request()
	}
	return preamble
}

// openingBefore returns what lies before index of a proxy client's opening and pasted files, as far as they leave room
// to work. Files can be left out later, so only the text around them counts.
func (p *Planner) openingBefore(index int) (kept []*window.Item) {
	v := p.view
	if !v.Setup.Proxied || p.policy.Brief == 0 {
		return nil
	}
	room := p.estimated(window.Share(p.space(), tuning.OpeningShare)) - v.PinnedBefore(index) - p.smallestLastStep()
	if v.LatestRequest < v.LastStep() {
		room -= v.SizeWithoutFiles(v.Request())
	}
	for _, seq := range wantedInOpening(v) {
		if seq >= v.Items[index].Seq || window.Holds(kept, seq) {
			continue
		}
		item := v.ItemBeforeCut(seq)
		size := v.SizeWithoutFiles(item)
		if seq == v.Request().Number() {
			size = 0 // it stays in any case
		}
		if size <= max(room, 0) {
			room -= size
			kept = append(kept, item)
		}
	}
	slices.SortFunc(kept, func(a, b *window.Item) int { return cmp.Compare(a.Seq, b.Seq) })
	return kept
}

// smallestLastStep estimates the least to which the last step can be shortened. A request in it can only lose files.
func (p *Planner) smallestLastStep() (tokens window.Estimate) {
	v := p.view
	for i := v.LastStep(); i < len(v.Items); i++ {
		if i == v.LatestRequest {
			tokens += v.SizeWithoutFiles(&v.Items[i])
		} else {
			tokens += min(v.Items[i].Tokens, window.Estimate(tuning.MinUsefulMessage))
		}
	}
	return tokens
}

// wantedInOpening returns the numbers of the messages that should outlast a cut, the most wanted first: the task, the
// rest of the opening, and the pasted files that have not been pasted again since.
func wantedInOpening(v *window.View) (seqs []int) {
	opening := openingOf(v)
	for _, e := range slices.Backward(opening) {
		if e.IsRequest() {
			seqs = append(seqs, e.Seq)
			break
		}
	}
	for _, e := range opening {
		seqs = append(seqs, e.Seq)
	}
	current, outdated := pastedFiles(v)
	return slices.DeleteFunc(append(seqs, current...), func(seq int) bool { return slices.Contains(outdated, seq) })
}

// openingOf returns the messages before the first step. Where there is no step, it returns those that the client sent
// before the model first spoke, if they are more than a person's first words. A plain chat has no opening.
func openingOf(v *window.View) []*chat.Entry {
	var first []*chat.Entry
	for i := 0; i < len(v.Path) && len(first) <= tuning.MaxOpeningMessages; i++ {
		e := &v.Path[i]
		switch {
		case e.Kind != chat.KindMessage || v.IsUndone(e.Seq):
		case len(e.Message.Calls) > 0:
			return first
		case e.Message.IsResult(): // the reply before it had its command in the text
			return first[:max(len(first)-1, 0)]
		default:
			first = append(first, e)
		}
	}
	spoke := slices.IndexFunc(first, func(e *chat.Entry) bool { return e.Message.Generated })
	isClients := func(e *chat.Entry) bool { return e.Message.Role == chat.System || isCanned(e.Message) }
	if spoke < 0 || !slices.ContainsFunc(first[:spoke], isClients) {
		return nil
	}
	return first[:spoke]
}

// pastedFiles returns the numbers of the messages in view in which the client hands the model files, each with the
// canned reply that follows it. Those whose files have all been pasted again are outdated.
func pastedFiles(v *window.View) (current, outdated []int) {
	later := map[string]bool{}
	all := v.AllItems()
	for i := len(all) - 2; i >= 0; i-- {
		if !all[i].Original.IsRequest() || !isCanned(all[i+1].Original) {
			continue
		}
		files := all[i].Files()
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

// isCanned reports whether m is a short reply that a client wrote itself, such as "Understood."
func isCanned(m *chat.Message) bool {
	return m.Role == chat.Assistant && !m.Generated && len(m.Calls) == 0 && len(m.Text) <= tuning.MaxCannedReply
}

// briefBefore returns the longest request before index that set an agent to work, if the latest one is shorter, and so
// may only steer that work. It returns nil if there is none within the policy's share.
func (p *Planner) briefBefore(index int) *window.Item {
	v := p.view
	requests := append([]*window.Item{v.Preamble.Brief, v.Preamble.Request}, requestsInJournal(v)...)
	for i := range index {
		if v.Items[i].Original.IsRequest() && v.IsStep(i+1) {
			requests = append(requests, &v.Items[i])
		}
	}
	least := v.Request().Size() + 1
	most := window.Share(p.space(), p.policy.Brief)
	var longest *window.Item
	for _, request := range requests {
		if size := request.Size(); size >= max(least, longest.Size()) && size.Unscaled() <= most {
			longest = request
		}
	}
	return longest
}

// requestsInJournal returns the user's messages that the journal in force holds, oldest first.
func requestsInJournal(v *window.View) (requests []*window.Item) {
	if v.Journal() == nil {
		return nil
	}
	c := v.Compaction.Compaction
	for i := len(v.Path) - 1; i >= 0 && v.Path[i].Seq >= c.Journal.Since; i-- {
		if e := &v.Path[i]; e.Seq < c.Cut && e.IsRequest() && !v.IsUndone(e.Seq) {
			requests = append(requests, v.ItemBeforeCut(e.Seq))
		}
	}
	slices.Reverse(requests)
	return requests
}
