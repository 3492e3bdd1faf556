package recall

import (
	"cmp"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// documentsAskedAbout returns the numbers of the documents that a request gets passages of: the recent ones, unless
// the model has judged it to be about something else, and the one that has its best hit.
func (x *Index) documentsAskedAbout(v *window.View, hits ranking) (seqs []int) {
	reading := v.Reading
	for _, d := range v.Documents() {
		isSubject := d.Recent && (reading == nil || slices.Contains(reading.Documents, d.Seq))
		if isSubject || len(hits) > 0 && x.passages[hits[0].id].seq == d.Seq {
			seqs = append(seqs, d.Seq)
		}
	}
	return seqs
}

// fromDocuments returns the passages of some documents that match a query best, as many as the budget holds. Whether
// they match well is not asked, since a missing passage costs an answer and a needless one only time. They come in the
// document's order, in whole sentences, each with the labels that it stands under. The query must have been ranked.
func (x *Index) fromDocuments(v *window.View, q query, documents []int, budget int) []chat.Passage {
	hits := x.rankWithin(q, func(p *passage) bool { return slices.Contains(documents, p.seq) && !p.shownIn(v) })
	taken := map[int32]bool{}
	var groups [][]int32
	left := budget
	for _, h := range hits {
		if left < passageBytes/4 {
			break
		}
		group := slices.DeleteFunc(x.sentenceOf(h.id), func(id int32) bool { return taken[id] })
		tokens := x.tokensAdded(v, group, taken)
		if len(group) == 0 || tokens > left {
			continue
		}
		for _, id := range group {
			taken[id] = true
		}
		groups = append(groups, group)
		left -= tokens
	}
	for ; len(groups) > 0; groups = groups[:len(groups)-1] {
		if passages := x.placed(slices.Concat(groups...)); v.Count(window.Quote(passages)) <= budget {
			return passages
		}
	}
	return nil
}

// rankWithin returns the eligible passages that have a fair share of the best score, best first. Who said them does not
// count, and neither does whether they are questions.
func (x *Index) rankWithin(q query, eligible func(*passage) bool) (hits ranking) {
	own := x.ownScores(q)
	for id := range own {
		if own[id] < 0 || own[id] > 0 && !eligible(&x.passages[id]) {
			own[id] = 0
		}
	}
	neighbours := x.neighbourScores(own, documentDecay)
	least := minDocumentScore * slices.Max(own)
	for id := range own {
		if score := own[id] + neighbours[id]; score > least && eligible(&x.passages[id]) {
			hits = append(hits, hit{id: int32(id), score: score})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.id, b.id)) })
	return hits[:min(len(hits), maxDocumentHits)]
}

// sentenceOf returns a passage with those that share a sentence with it.
func (x *Index) sentenceOf(id int32) (group []int32) {
	runsOn := func(id int32) bool {
		if id < 0 || int(id)+1 == len(x.passages) || x.passages[id].seq != x.passages[id+1].seq {
			return false
		}
		text := x.passages[id].text()
		return !strings.HasSuffix(text, "\n") && !endsIn(text, sentenceMarks)
	}
	first, last := id, id
	for last-first+1 < maxSentence && runsOn(first-1) {
		first--
	}
	for last-first+1 < maxSentence && runsOn(last) {
		last++
	}
	for ; first <= last; first++ {
		group = append(group, first)
	}
	return group
}

// tokensAdded estimates what a run of passages adds to those that are taken.
func (x *Index) tokensAdded(v *window.View, group []int32, taken map[int32]bool) (tokens int) {
	for _, id := range group {
		text := x.passages[id].text()
		tokens += v.Count(chat.OneLine(text)) + strings.Count(strings.TrimSpace(text), "\n")
	}
	if len(group) > 0 && !taken[group[0]-1] && !taken[group[len(group)-1]+1] {
		tokens += window.QuotationFrame
	}
	return tokens
}

// placed returns passages of long texts in order, with their places. Adjacent ones of a section are merged.
func (x *Index) placed(ids []int32) (all []chat.Passage) {
	last := new(passage)
	for _, id := range slices.Sorted(slices.Values(ids)) {
		p := &x.passages[id]
		if last.seq != p.seq || last.end != p.start || p.startsSection() {
			place := &chat.Place{Span: chat.Span{Start: p.start}, Under: p.labels()}
			all = append(all, chat.Passage{Seq: p.seq, Speaker: p.message.Title(), Place: place})
		}
		merged := &all[len(all)-1]
		merged.Place.End = p.end
		merged.Text = strings.TrimSpace(merged.Place.In(p.message.Text))
		last = p
	}
	return all
}
