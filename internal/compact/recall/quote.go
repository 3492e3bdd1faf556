package recall

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// mostCorrected is how many of the first passages come with what may correct them. Further down, the room is better
// spent on other hits.
const mostCorrected = 2 * mostUnasked

// quotation is the passages that have been chosen so far.
type quotation struct {
	*Index
	view   *window.View
	holds  func(*passage) bool
	quoted string // what the view has word for word in other places, on one line
	chosen []int32
	texts  map[string]bool
	left   int // tokens
}

// holdsIn returns a test of whether a passage has not been taken back in v. A rule that has ended would be obeyed
// again if it were quoted just before a request.
func holdsIn(v *window.View) func(*passage) bool {
	ended := v.EndedRules()
	return func(p *passage) bool {
		return !v.IsUndone(p.seq) && !slices.ContainsFunc(ended, func(rule chat.Statement) bool {
			return rule.Seq == p.seq && (strings.Contains(p.text(), rule.Text) || strings.Contains(rule.Text, p.text()))
		})
	}
}

// quote returns the best hits that v does not show, as far as the budget goes, in the order in which they were said.
func (x *Index) quote(v *window.View, found top, most, budget int) []chat.Passage {
	q := quotation{Index: x, view: v, holds: holdsIn(v), quoted: chat.OneLine(v.Quotations()), texts: map[string]bool{}}
	q.left = budget - v.Count(window.Quote(nil))
	for _, h := range found {
		if most > 0 && q.take(h.id) {
			most--
		}
	}
	passages := q.passages()
	for len(passages) > 0 && v.Count(window.Quote(passages)) > budget { // the headings were not reckoned with
		q.chosen = q.chosen[:len(q.chosen)-1]
		passages = q.passages()
	}
	return passages
}

// take adds a passage with whatever may correct it, if they fit, and reports whether it did.
func (q *quotation) take(id int32) bool {
	p := &q.Index.passages[id]
	if !q.holds(p) || p.shownIn(q.view) || q.texts[q.line(id)] || strings.Contains(q.quoted, q.line(id)) {
		return false
	}
	wanted := []int32{id}
	later, corrected := q.correctionOf(id)
	// What corrects it comes even from the view, or the outdated words would be the last that the model reads.
	if corrected && !q.texts[q.line(later)] && q.line(later) != q.line(id) {
		wanted = []int32{later, id}
	}
	tokens := 0
	for _, id := range wanted {
		tokens += q.view.Count(q.line(id)) + window.QuotationFrame
	}
	if tokens > q.left {
		return false
	}
	q.left -= tokens
	for _, id := range wanted {
		q.chosen = append(q.chosen, id)
		q.texts[q.line(id)] = true
	}
	return true
}

func (q *quotation) correctionOf(id int32) (later int32, found bool) {
	if len(q.chosen) >= mostCorrected {
		return 0, false
	}
	later, found = q.correction(id)
	return later, found && q.holds(&q.Index.passages[later])
}

func (q *quotation) line(id int32) string {
	return chat.OneLine(q.Index.passages[id].text())
}

// passages returns what was chosen, in order. Passages that follow one another in a message become one.
func (q *quotation) passages() (all []chat.Passage) {
	var last *passage
	start := 0
	for _, id := range slices.Sorted(slices.Values(q.chosen)) {
		p := &q.Index.passages[id]
		if last == nil || last.seq != p.seq || last.end != p.start {
			all = append(all, q.datelineOf(p, last)...)
			m := p.message
			all = append(all, chat.Passage{Seq: p.seq, Speaker: m.Speaker(), Name: m.Name, Date: q.dateOf(id)})
			start = p.start
		}
		all[len(all)-1].Text = strings.TrimSpace(p.message.Text[start:p.end])
		last = p
	}
	return all
}

// datelineOf returns the date over a passage, unless that or the one before it, which may be nil, has given it.
func (q *quotation) datelineOf(p, before *passage) []chat.Passage {
	d := p.dateline
	if d == nil || q.view.IsUndone(d.seq) || d.seq != p.seq && !q.isTranscript() {
		return nil
	}
	if opensWithIt := d.seq == p.seq && d.from == p.start; opensWithIt || before != nil && before.dateline == d {
		return nil
	}
	speaker := chat.Find(q.view.Path, d.seq).Message.Speaker()
	return []chat.Passage{{Seq: d.seq, Speaker: speaker, Text: d.date, Dateline: true}}
}
