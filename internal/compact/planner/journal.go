package planner

import (
	"precis/internal/chat"
	"precis/internal/compact/journal"
	"precis/internal/compact/toolcall"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

// writeJournal gives cut the summary and the journal in force, and a line more for each step before index.
func (p *Planner) writeJournal(cut *Cut, index int) {
	v := p.view
	cut.Journal = &chat.Journal{Since: v.Items[0].Seq}
	if inForce := v.Journal(); inForce != nil {
		*cut.Journal = *inForce
	}
	var summary string
	lines := journal.Journal{Task: v.Task()}
	if v.Compaction != nil {
		summary, lines.Text = v.Compaction.Compaction.Parts()
	}
	if summary != "" {
		summary += "\n"
	}
	for i := 0; i < index; i++ {
		item := &v.Items[i]
		switch {
		case item.Original.Role == chat.Note, cut.Keeps(item.Seq):
		case item.Original.Role == chat.Assistant && toolcall.Calls(item.Original) != nil:
			var results []journal.Said
			for ; i+1 < index && !v.StartsStep(i+1); i++ {
				if next := &v.Items[i+1]; next.Original.IsResult() {
					results = append(results, p.forJournal(next))
				}
			}
			lines.Step(p.forJournal(item), results)
			cut.Journal.Steps++
		default:
			lines.Words(p.forJournal(item))
			if i == v.LatestRequest {
				cut.Journal.Request = item.Seq
			}
		}
	}
	cut.Journal.Start = len(summary)
	cut.Text = summary + lines.Text
}

// forJournal returns item's message. One that the journal holds word for word keeps its clip.
func (p *Planner) forJournal(item *window.Item) journal.Said {
	said := journal.Said{Seq: item.Seq, Message: item.Original}
	said.Whole = said.IsResult() && item.Masked == nil && !p.policy.Masks(said.Tool)
	if item.Clip != nil && (said.Whole || said.IsRequest()) {
		shown := *item.Original
		shown.Text = item.Text()
		said.Message = &shown
	}
	return said
}

// shortestWorthSummarising returns the tokens of the shortest journal that a summary would halve.
func (p *Planner) shortestWorthSummarising() int { return 2 * p.policy.SummaryChars / charsPerToken }

// thinJournal drops the oldest lines from the journal of a fold at index until it is within budget. A long task in a
// small window leaves room for only a few lines; a summary of those would be nearly as long, and be needed every few
// steps. Findings, a person's words and unmaskable results stay.
func (p *Planner) thinJournal(cut *Cut, preamble window.Preamble, index, budget int) {
	v := p.view
	summary := cut.Text[:cut.Journal.Start]
	spare := p.space() - p.counted(preamble.Size()+v.Estimate(summary)+window.Sum(v.Items[index:]))
	budget = min(budget, window.Share(spare, tuning.ThinJournalShare))
	fits := func(text string) bool { return p.counted(v.Estimate(text)) <= budget }

	var exact []string
	for e := range chat.NewestMessages(v.Path) {
		if e.Seq < cut.Journal.Since {
			break
		}
		m := e.Message
		isShortened := m.Role == chat.Assistant || m.IsResult() && p.policy.Masks(m.Tool)
		if !isShortened {
			exact = append(exact, m.Text)
		}
	}
	lines := journal.Journal{Text: cut.Text[len(summary):], Task: v.Task()}
	cut.Journal.Steps -= lines.Thin(fits, exact)
	cut.Text = summary + lines.Text
}
