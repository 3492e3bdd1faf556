package chat_test

import (
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

func TestASummaryLosesOnlyTheSentencesThatRepeatARemovedQuotation(t *testing.T) {
	const leak, journal = "Her locker code is 4417. ", "\n#5 read_file notes.txt → ok"
	summary := "The user plans a trip. " + leak + "They chose the train."
	log := chat.Extend(nil,
		chat.Said(chat.Message{Role: chat.User, Text: "Plan a trip by train."}),
		chat.Entry{Kind: chat.KindRecall, Passages: []chat.Passage{
			{Text: "My locker code is 4417.", Source: &chat.Source{Conversation: "gone"}},
			{Text: "I like trains.", Source: &chat.Source{Conversation: "stays"}},
		}},
		chat.Entry{Kind: chat.KindCompaction, Compaction: &chat.Compaction{
			Summary: summary + journal, Journal: &chat.Journal{Start: len(summary)},
		}},
	)

	changed := chat.Unquote(log, func(p chat.Passage) bool { return p.Source.Conversation == "gone" })

	lab.Equal(t, "entries changed", len(changed), 2)
	lab.Equal(t, "the passage that stays", changed[0].Passages[0].Text, "I like trains.")
	lab.Equal(t, "removed", changed[0].Removed, 1)
	written, listed := changed[1].Compaction.Parts()
	lab.Equal(t, "the summary", written, "The user plans a trip. They chose the train.")
	lab.Equal(t, "the journal", listed, journal)
	lab.Contains(t, log[2].Compaction.Summary+log[1].Passages[0].Text, leak, "My locker") // readers keep the old log
}
