package window

import "precis/internal/chat"

// The words that code puts in a view. They are English whatever the conversation's language.
const (
	summaryOpening = "[Machine-written summary of the earlier conversation]\n"
	summaryClosing = "\n[End of summary]"
	requestClosing = "\n[End of summary. The request above it is the user's, word for word: " +
		"it is the live one until a later message replaces it.]"
	journalOpening = "[Journal of the earlier steps, listed by code. The user's words in it are exact.]\n"
	// It ends in a word, whose token is the same whatever follows, and is long enough for an engine to shift.
	journalClosing = "[End of journal] The user's last request holds until a later one replaces it"
	laterRequest   = "[The user's latest request, word for word]\n"
	ledgerOpening  = "\n[Exact facts from it, listed by code]\n"

	maskLedgerOpening = "[Exact facts from the masked messages, listed by code]\n"
	maskedMedia       = "[PICTURE MASKED]"
)

// LedgerFrame is about how many tokens the heading of a ledger takes.
const LedgerFrame = 14

// SummaryText returns what stands in the view for the messages before the cut.
func (v *View) SummaryText() string {
	if v.Compaction == nil {
		return ""
	}
	return join(join(SummaryTexts(v.Compaction.Compaction)), v.listed())
}

// LedgerSize estimates the ledger of the compaction in force, with its heading.
func (v *View) LedgerSize() Estimate { return v.Estimate(ledgerText(v.Compaction.Compaction)) }

// SummaryTexts returns what a compaction puts ahead of the tail, and what it puts behind.
func SummaryTexts(c *chat.Compaction) (ahead, behind string) {
	switch {
	case !c.Trailing:
		return summaryAndJournal(c) + ledgerText(c) + closing(c), ""
	case c.Journal == nil:
		return "", summaryAndJournal(c) + ledgerText(c) + closing(c)
	}
	settled := *c
	settled.Summary = chat.Head(c.Summary, c.Journal.Settled)
	newLines := c.Summary[len(settled.Summary):]
	return summaryAndJournal(&settled) + closing(c), journalText(newLines) + ledgerText(c) + closing(c)
}

// summaryAndJournal returns the summary and the journal under their headings.
func summaryAndJournal(c *chat.Compaction) string {
	summary, journal := c.Parts()
	switch {
	case c.Journal == nil:
		return summaryOpening + escapeMarkers(summary)
	case summary == "":
		return journalText(journal)
	}
	return summaryOpening + escapeMarkers(summary) + "\n" + journalText(journal)
}

func journalText(lines string) string { return journalOpening + escapeMarkers(lines) }

func ledgerText(c *chat.Compaction) (text string) {
	if c.Ledger != "" {
		text += ledgerOpening + escapeMarkers(c.Ledger)
	}
	if c.Journal != nil && text != "" {
		return text[len("\n"):] + "\n" // a journal's own lines end in a line break
	}
	return text
}

func closing(c *chat.Compaction) string {
	switch {
	case c.Journal != nil:
		return journalClosing
	case c.Request != 0 && !c.Trailing:
		return requestClosing
	}
	return summaryClosing
}

// Summary returns the summary in force with its journal, or "".
func (v *View) Summary() string {
	if v.Compaction == nil {
		return ""
	}
	return v.Compaction.Compaction.Summary
}

// Journal returns the one in force, or nil.
func (v *View) Journal() *chat.Journal {
	if v.Compaction == nil {
		return nil
	}
	return v.Compaction.Compaction.Journal
}
