package window

// A long task in a small window leaves room for a journal of a few lines. A summary of those would be nearly as long
// as they are, and the model would be asked for one every few steps. So there the oldest lines give way instead.

import (
	"precis/internal/chat"
	"precis/internal/compact/journal"
)

// leastToSummarise returns the tokens of the shortest journal that a summary would halve.
func (r *Rules) leastToSummarise() int { return 2 * r.Policy.SummaryChars / charsPerToken }

// thin takes the oldest lines out of the journal of a fold at index, until it is within its budget and leaves half of
// the spare room to the ledger and the next step. Findings, a person's words and unmaskable results stay.
func (p *planner) thin(cut *Cut, kept lead, index, budget int) {
	summary := cut.Text[:cut.Journal.Start]
	spare := p.space() - p.counted(kept.size()+p.estimate(summary)+sum(p.Items[index:]))
	fits := func(text string) bool { return p.counted(p.estimate(text)) <= min(budget, spare/2) }
	lines := journal.Journal{Text: cut.Text[len(summary):], Task: p.Task()}
	cut.Journal.Steps -= lines.Thin(fits, p.exactSince(cut.Journal.Since))
	cut.Text = summary + lines.Text
}

// exactSince returns the texts from the message numbered seq on that a journal holds word for word.
func (v *View) exactSince(seq int) (texts []string) {
	for e := range chat.NewestMessages(v.Path) {
		if e.Seq < seq {
			break
		}
		m := e.Message
		isShortened := m.Role == chat.Assistant || m.IsResult() && v.Policy.Masks(m.Tool)
		if !isShortened {
			texts = append(texts, m.Text)
		}
	}
	return texts
}
