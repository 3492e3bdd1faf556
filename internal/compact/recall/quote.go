package recall

import (
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// validIn returns a test of whether a passage may still be quoted in v: it was not undone, and is no rule that has
// ended. Quoted just before a request, such a rule would be obeyed again.
func validIn(v *window.View) func(*passage) bool {
	ended := v.EndedRules()
	return func(p *passage) bool {
		return !v.IsUndone(p.seq) && !slices.ContainsFunc(ended, func(rule chat.Statement) bool {
			return rule.Seq == p.seq && (strings.Contains(p.text(), rule.Text) || strings.Contains(rule.Text, p.text()))
		})
	}
}

// quote returns up to limit of the valid hits that v does not show, with their corrections, in the order in which they
// were said.
func (x *Index) quote(v *window.View, valid func(*passage) bool, hits ranking, limit, budget int) []chat.Passage {
	isTranscript := x.isTranscript()
	render := func(chosen []int32) []chat.Passage { return x.render(v, chosen, isTranscript) }
	return within(v, x.choose(v, valid, hits, limit, budget), budget, render)
}

// choose returns the passages for quote. It takes the hits in order, and skips one that does not fit what is left of
// the budget.
func (x *Index) choose(v *window.View, valid func(*passage) bool, hits ranking, limit, budget int) (chosen []int32) {
	line := func(id int32) string { return chat.OneLine(x.passages[id].text()) }
	quotedInView := chat.OneLine(v.Quotations())
	left := budget - v.Count(window.Quote(nil))
	taken := map[string]bool{} // the lines of chosen
	for _, h := range hits {
		if limit == 0 {
			break
		}
		p, text := &x.passages[h.id], line(h.id)
		if !valid(p) || p.shownIn(v) || taken[text] || strings.Contains(quotedInView, text) {
			continue
		}
		group := []int32{h.id}
		if len(chosen) < maxCorrected {
			// A correction is quoted even if it is in view, or the outdated words would be the last that the model reads.
			later, found := x.correction(h.id)
			if found && valid(&x.passages[later]) && !taken[line(later)] && line(later) != text {
				group = []int32{later, h.id}
			}
		}
		tokens := 0
		for _, id := range group {
			tokens += v.Count(line(id)) + window.QuotationFrame
		}
		if tokens > left {
			continue
		}
		for _, id := range group {
			taken[line(id)] = true
		}
		chosen = append(chosen, group...)
		left -= tokens
		limit--
	}
	return chosen
}

// within renders the chosen passages, without the last of them if the headings take them over the budget.
func within(v *window.View, chosen []int32, budget int, render func([]int32) []chat.Passage) []chat.Passage {
	for ; len(chosen) > 0; chosen = chosen[:len(chosen)-1] {
		if passages := render(chosen); v.Count(window.Quote(passages)) <= budget {
			return passages
		}
	}
	return nil
}

// render returns the chosen passages in order, each group under its dateline. Adjacent ones of a message are merged.
func (x *Index) render(v *window.View, chosen []int32, isTranscript bool) (all []chat.Passage) {
	last := new(passage)
	start := 0
	lastWasDated := false
	for _, id := range slices.Sorted(slices.Values(chosen)) {
		p := &x.passages[id]
		d := p.trustedDateline(isTranscript)
		if d != nil && v.IsUndone(d.seq) {
			d = nil
		}
		opensWithIt := d != nil && d.seq == p.seq && d.from == p.start
		if d != nil && d != last.dateline && !opensWithIt {
			speaker := chat.Find(v.Path, d.seq).Message.Speaker()
			all = append(all, chat.Passage{Seq: d.seq, Speaker: speaker, Text: d.date, Dateline: true})
		}
		if last.seq != p.seq || last.end != p.start {
			next := chat.Passage{Seq: p.seq, Speaker: p.message.Speaker(), Name: p.message.Name}
			if d == nil {
				next.Date = x.dateOf(id)
			}
			isDated := d != nil || next.Date != ""
			next.Undated = lastWasDated && !isDated
			lastWasDated = isDated
			all = append(all, next)
			start = p.start
		}
		all[len(all)-1].Text = strings.TrimSpace(p.message.Text[start:p.end])
		last = p
	}
	return all
}
