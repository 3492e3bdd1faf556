package window

import (
	"cmp"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/findings"
)

// briefCrowded is a percentage of the space. If brief, request and tail take more, the brief gives way to the summary.
const briefCrowded = 75

// What makes a proxy client's first messages its opening.
const (
	longestOpening = 24  // messages; with more before the first step, it is a chat that came to use a tool
	longestStock   = 300 // bytes in a reply that the client wrote itself, such as "Understood."
	openingCrowded = 85  // percent of the space that the opening may take with the request and the least of a step
	leastOfMessage = 150 // tokens to which a message of that step can be clipped and still be of use
)

// lead is the messages that stay ahead of a tail. Brief and request may be nil, or among the opening.
type lead struct {
	opening        []*Item
	brief, request *Item
}

// all returns each message once, in the order of the prompt.
func (l lead) all() []*Item {
	all := slices.Clone(l.opening)
	for _, item := range []*Item{l.brief, l.request} {
		if item != nil && !holds(all, item.Seq) {
			all = append(all, item)
		}
	}
	return all
}

func (l lead) size() (tokens Estimate) {
	for _, item := range l.all() {
		tokens += item.Tokens
	}
	return tokens
}

// endsWithUser reports whether a reply may follow the lead.
func (l lead) endsWithUser() bool {
	plain, _ := l.split()
	return len(plain) > 0 && plain[len(plain)-1].Original.Role != chat.Assistant
}

// name writes the lead in a cut.
func (l lead) name(cut *Cut) {
	cut.Request = l.request.seq()
	cut.Brief = l.brief.seq()
	for _, item := range l.opening {
		cut.Opening = append(cut.Opening, item.Seq)
	}
}

// find returns the message numbered seq, or nil.
func (l lead) find(seq int) *Item {
	for _, item := range l.all() {
		if item.Seq == seq {
			return item
		}
	}
	return nil
}

// split parts the messages that stand as they were said from the request that needs a heading, if there is one.
func (l lead) split() (plain []*Item, later *Item) {
	all := l.all()
	if last := len(all) - 1; last > 0 && all[last] == l.request {
		return all[:last], l.request
	}
	return all, nil
}

func holds(items []*Item, seq int) bool {
	return slices.ContainsFunc(items, func(item *Item) bool { return item.Seq == seq })
}

// leadOf returns the messages that a compaction keeps from before its cut.
func (v *View) leadOf(c *chat.Compaction) lead {
	kept := lead{brief: v.earlier(c.Brief), request: v.earlier(c.Request)}
	for _, seq := range c.Opening {
		if item := v.earlier(seq); item != nil && seq < c.Cut {
			kept.opening = append(kept.opening, item)
		}
	}
	return kept
}

// earlier returns the message numbered seq as an item that stands before the cut, or nil.
// Of all edits, it keeps only the loss of files.
func (v *View) earlier(seq int) *Item {
	e := chat.Find(v.Path, seq)
	if e == nil || e.Kind != chat.KindMessage {
		return nil
	}
	item := &Item{Seq: seq, Original: e.Message}
	if clip := v.clips[seq]; clip != nil && hasFiles(e.Message) {
		item.Clip = clip
	}
	item.Tokens = v.size(item, nowhere)
	return item
}

// leadAt chooses what stays ahead of a tail that starts at index.
func (p *planner) leadAt(index int) lead {
	var kept lead
	if p.latestRequest < index {
		kept.request = p.latest()
	}
	kept.opening = p.openingBefore(index)
	kept.brief = p.briefBefore(index)
	if p.counted(kept.size()+sum(p.Items[index:])) > share(p.space(), briefCrowded) {
		kept.brief = nil
	}
	return kept
}

// openingBefore returns what lies before index of the opening and of the client's files, as far as they leave room to
// work. The task goes first, and then the others from the start. Files can be left out later, so they do not count.
func (p *planner) openingBefore(index int) (kept []*Item) {
	if !p.Setup.Proxied || p.Policy.Brief == 0 {
		return nil
	}
	room := p.estimated(share(p.space(), openingCrowded)) - p.pinnedBefore(index) - p.leastWork()
	for _, seq := range p.wantedAhead() {
		item := p.earlier(seq)
		if seq >= p.Items[index].Seq || holds(kept, seq) {
			continue
		}
		size := p.withoutFiles(item)
		if seq == p.latest().seq() {
			size = 0 // it stays in any case
		}
		if size <= max(room, 0) {
			room -= size
			kept = append(kept, item)
		}
	}
	slices.SortFunc(kept, func(a, b *Item) int { return cmp.Compare(a.Seq, b.Seq) })
	return kept
}

// leastWork estimates the least to which the latest request and the last step can be shortened.
func (p *planner) leastWork() Estimate {
	if p.latestRequest < p.stepStart(p.firstUnanswered) {
		return p.withoutFiles(p.latest()) + p.leastOfStep()
	}
	return p.leastOfStep()
}

// leastOfStep estimates the least to which the last step can be shortened. A request in it cannot be.
func (p *planner) leastOfStep() (tokens Estimate) {
	for i := p.stepStart(p.firstUnanswered); i < len(p.Items); i++ {
		if i == p.latestRequest {
			tokens += p.withoutFiles(&p.Items[i])
		} else {
			tokens += min(p.Items[i].Tokens, leastOfMessage)
		}
	}
	return tokens
}

// wantedAhead returns the numbers of the messages that should outlast a cut, the most wanted first.
func (p *planner) wantedAhead() (seqs []int) {
	opening := openingOf(p.Path, p.undone)
	for _, e := range slices.Backward(opening) {
		if e.IsRequest() {
			seqs = append(seqs, e.Seq)
			break
		}
	}
	for _, e := range opening {
		seqs = append(seqs, e.Seq)
	}
	supplied, outdated := p.suppliedFiles()
	return slices.DeleteFunc(append(seqs, supplied...), func(seq int) bool { return slices.Contains(outdated, seq) })
}

// openingOf returns the messages before the first step. Where there is no step, it returns those that the client sent
// before the model first spoke, if they are more than a person's first words. A plain chat has no opening.
func openingOf(path []chat.Entry, undone map[int]bool) []*chat.Entry {
	var first []*chat.Entry
	for i := 0; i < len(path) && len(first) <= longestOpening; i++ {
		e := &path[i]
		switch {
		case e.Kind != chat.KindMessage || undone[e.Seq]:
		case len(e.Message.Calls) > 0:
			return first
		case e.Message.IsResult():
			return first[:max(len(first)-1, 0)]
		default:
			first = append(first, e)
		}
	}
	spoke := slices.IndexFunc(first, func(e *chat.Entry) bool { return e.Message.IsGenerated() })
	prepared := func(e *chat.Entry) bool { return e.Message.Role == chat.System || isStock(e.Message) }
	if spoke < 0 || !slices.ContainsFunc(first[:spoke], prepared) {
		return nil
	}
	return first[:spoke]
}

// isStock reports whether m is a short reply that no model was asked for.
func isStock(m *chat.Message) bool {
	return m.Role == chat.Assistant && !m.IsGenerated() && len(m.Calls) == 0 && len(m.Text) <= longestStock
}

// briefBefore returns the request before index that set an agent's task, if the latest one is shorter, and so may
// only steer that task. It returns nil if there is none within the policy's share.
func (p *planner) briefBefore(index int) *Item {
	requests := append([]*Item{p.lead.brief, p.lead.request}, p.requestsInJournal()...)
	for i := range index {
		if p.Items[i].Original.IsRequest() && p.isStep(i+1) {
			requests = append(requests, &p.Items[i])
		}
	}
	least := p.latest().tokens() + 1
	most := share(p.space(), p.Policy.Brief)
	var largest *Item
	for _, request := range requests {
		size := request.tokens()
		if size >= max(least, largest.tokens()) && size.Unscaled() <= most {
			largest = request
		}
	}
	return largest
}

// Task returns what the user wants: the latest request, with those that set the work going.
func (v *View) Task() *findings.Task {
	setters := v.lead.all()
	if first := slices.IndexFunc(v.Items, func(item Item) bool { return item.Original.IsRequest() }); first >= 0 {
		setters = append(setters, &v.Items[first])
	}
	var requests []string
	for _, item := range append(setters, v.latest()) {
		if item != nil && item.Original.IsRequest() {
			requests = append(requests, item.Original.Text)
		}
	}
	return findings.NewTask(requests...)
}

// requestsInJournal returns the user's messages that the journal in force holds.
func (v *View) requestsInJournal() (requests []*Item) {
	if v.journal() == nil {
		return nil
	}
	c := v.Compaction.Compaction
	for i := len(v.Path) - 1; i >= 0 && v.Path[i].Seq >= c.Journal.Since; i-- {
		if e := &v.Path[i]; e.Seq < c.Cut && e.IsRequest() && !v.undone[e.Seq] {
			requests = append(requests, v.earlier(e.Seq))
		}
	}
	slices.Reverse(requests)
	return requests
}

// isStep reports whether the message at index i is a reply that had a tool run.
func (v *View) isStep(i int) bool {
	m := v.Items[i].Original
	answered := i+1 < len(v.Items) && v.Items[i+1].Original.IsResult()
	return m.Role == chat.Assistant && (len(m.Calls) > 0 || answered)
}
