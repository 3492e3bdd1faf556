package store_test

import (
	"encoding/json"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

const (
	cited  = "\ue200cite\ue202turn0search1\ue201"
	marked = "To \ue200entity\ue202[\"city\",\"Skarn\"]\ue201." + cited + " The ferry leaves at 9.【3†source】"
	clean  = "To Skarn. The ferry leaves at 9."
)

// markedLog is a chat that an early release imported from ChatGPT, and that went on here.
func markedLog() []chat.Entry {
	ferry := chat.Span{Start: strings.Index(marked, "The ferry"), End: len(marked)}
	withinMark := strings.Index(marked, "turn0")
	return chat.Extend(nil,
		chat.Said(said("What is "+cited+"?")),
		chat.Said(chat.Message{Role: chat.Tool, Tool: "web", CallID: "web", Text: cited}),
		chat.Said(chat.Message{Role: chat.Assistant, Text: marked}),
		chat.Entry{Kind: chat.KindClip, Clips: []chat.Clip{{Seq: 3, Selection: &chat.Selection{Kept: []chat.Span{ferry}}}}},
		chat.Entry{Kind: chat.KindClip, Clips: []chat.Clip{{Seq: 3, Head: withinMark, Tail: ferry.Len()}}},
		chat.Entry{Kind: chat.KindRecall, Passages: []chat.Passage{
			{Seq: 3, Text: ferry.In(marked), Place: &chat.Place{Span: ferry}},
		}},
		chat.Said(chat.Message{Role: chat.Assistant, Text: "It is " + cited, Generated: true}),
	)
}

func checkUnmarked(t *testing.T, s *store.Store, id string) {
	const ferry = "The ferry leaves at 9."
	log := lab.Must(s.Log(t.Context(), id, 0))(t)
	lab.Equal(t, "the user's words", log[0].Message.Text, "What is "+cited+"?")
	lab.Contains(t, log[1].Message.Text, "that the export does not hold")
	lab.Equal(t, "the reply", log[2].Message.Text, clean)
	lab.Equal(t, "the selection", log[3].Clips[0].Selection.Kept[0].In(clean), ferry)
	ends := log[4].Clips[0]
	lab.Equal(t, "the clip", clean[:ends.Head]+"…"+clean[len(clean)-ends.Tail:], "To Skarn.…"+ferry)
	quoted := log[5].Passages[0]
	lab.Equal(t, "the quotation, and its place", quoted.Text+quoted.Place.In(clean), ferry+ferry)
	lab.Equal(t, "a reply that was written here", log[6].Message.Text, "It is "+cited)
	lab.OK(t, s.Reindex(t.Context()))
	checkFound(t, s, map[string]string{"skarn ferry": "[3]", "skarn city": "[]", "turn0search1": "[7 1]"})
}

func (o oldDatabase) writeMarked() {
	const lastMarkedFormat = 6
	o.create(lastMarkedFormat)
	lab.Must(o.db.Exec(`INSERT INTO conversations (id, origin, created, updated, messages, project, sketched)
		VALUES ('old', 'ChatGPT', 1, 1, 4, 'general', 1)`))(o.t)
	for _, e := range markedLog() {
		body := string(lab.Must(json.Marshal(e))(o.t))
		lab.Must(o.db.Exec(`INSERT INTO entries (conversation, seq, body) VALUES ('old', $1, $2)`, e.Seq, body))(o.t)
	}
	lab.OK(o.t, o.db.Close())
}

func TestAnUpgradeTakesChatGPTsMarksOutInSQLite(t *testing.T) {
	dir := t.TempDir()
	oldSQLite(t, dir).writeMarked()
	s := open(t, dir)
	checkUnmarked(t, s, "old")
	lab.Equal(t, "to be sketched again", len(lab.Must(s.Unsketched(t.Context()))(t)), 1)
}

func TestAnUpgradeTakesChatGPTsMarksOutInPostgreSQL(t *testing.T) {
	url := lab.StartPostgres(t).URL
	oldPostgres(t, url).writeMarked()
	s := lab.Must(store.OpenPostgres(t.Context(), url))(t)
	checkUnmarked(t, s, "old")
	lab.OK(t, s.Close())
}
