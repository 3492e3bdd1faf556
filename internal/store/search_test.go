package store_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

func called(name, arguments string) chat.Message {
	return chat.Message{Role: chat.Assistant, Calls: []chat.Call{{Name: name, Arguments: arguments}}}
}

// keep stores a conversation until the test ends, since other tests search the same database.
func keep(t *testing.T, s *store.Store, about chat.Conversation, messages ...chat.Message) string {
	id, _, err := s.Import(t.Context(), about, "", numbered(messages...))
	lab.OK(t, err)
	t.Cleanup(func() { remove(t, s, id) })
	return id
}

func checkFound(t *testing.T, s *store.Store, wanted map[string]string) {
	t.Helper()
	for query, want := range wanted {
		lab.Equal(t, query, found(t, s, query), want)
	}
}

func foundInside(t *testing.T, open opener) {
	s := open(t)
	filePart := json.RawMessage(`{"type":"file","file":{"filename":"moorings.pdf","file_data":"AAAA"}}`)
	keep(t, s, chat.Conversation{},
		said("See src/tide_gauge.py."),
		said("It calls readTideGauge2 on the HTTPBuoy."),
		called("write_file", `{"path": "ebb/sluice.go", "lines": ["one\nweir", "\u6f6e\u6c50"], "mode": 4711}`),
		called("bash", `{"command": "echo\tlock`),
		called("bash", `dredge --deep`),
		chat.Attached("Quayside plan.odt", "Nothing more."),
		chat.Message{Role: chat.User, Text: chat.MediaMark, Media: []json.RawMessage{filePart}},
	)
	checkFound(t, s, map[string]string{
		"gauge":          "[2 1]",
		"tide_gauge.py":  "[1]",
		"TideGauge":      "[2]",
		"readtidegauge2": "[2]",
		"http buoy":      "[2]",
		"gaug":           "[2 1]",
		"auge":           "[]",
		"sluice":         "[3]",
		"write_file ebb": "[3]",
		"weir":           "[3]",
		"nweir":          "[]",
		"潮汐":             "[3]",
		"4711":           "[3]",
		"bash echo":      "[4]",
		"dredge":         "[5]",
		"quayside":       "[6]",
		"moorings.pdf":   "[7]",
	})
	hit := lab.Must(s.Search(t.Context(), "sluice", 0, 1))(t)[0]
	lab.Equal(t, "the hit's text", hit.Text, "write_file path: ebb/sluice.go lines: one\nweir 潮汐 mode: 4711")
}

func foundAsPhrase(t *testing.T, open opener) {
	s := open(t)
	keep(t, s, chat.Conversation{},
		said("我住在东京都的港区。"),
		said("从东京到京都，再到都会。"),
		said("サーバーAPIの設定を変えた。"),
		said("ユーザーはビールを飲んだ。"),
		said("ｻｰﾊﾞｰが落ちた。"),
	)
	checkFound(t, s, map[string]string{
		"东京":    "[2 1]",
		"港":     "[1]",
		"东京都":   "[1]",
		"京都会":   "[2]", // no message has it in one piece
		"东京 港区": "[1]",
		"サーバー":  "[5 3]",
		"ビール":   "[4]",
		"ボール":   "[]",
		"api":   "[3]",
		"設定を変え": "[3]",
	})
}

func foundExactly(t *testing.T, open opener) {
	s := open(t)
	keep(t, s, chat.Conversation{Title: "F# 집", Named: true},
		said("찬 물을 마셨다."), said("Written in C."), said("Ported to C++17."), said("Then C#, and g++."), said("ねこ"))
	checkFound(t, s, map[string]string{
		"물": "[1]", "찬": "[1]", "불": "[]", "こ": "[5]", "집": "[0]",
		"c++": "[3]", "Ｃ＋＋": "[3]", "C#": "[4]", "g++": "[4]", "f#": "[0]", "c": "[4 3 2]", "d++": "[]",
	})
}

func foundBesideMessages(t *testing.T, open opener) {
	s := open(t)
	prompt := chat.Entry{Kind: chat.KindSetup, Setup: &chat.Setup{System: "You are a lighthouse keeper."}}
	log := chat.Extend(nil, slices.Concat(
		[]chat.Entry{
			chat.Said(said("Where is the lighthouse?")),
			{Kind: chat.KindPin, Note: "The lighthouse is red."},
			{Kind: chat.KindRule, Note: "Never leave the lighthouse."},
		},
		slices.Repeat([]chat.Entry{prompt}, 20), // as when the model is changed again and again
	)...)
	id, _ := mustImport(t, s, "", "", log)
	var hits []string
	for offset := range 5 {
		for _, hit := range lab.Must(s.Search(t.Context(), "lighthouse", offset, 1))(t) {
			hits = append(hits, fmt.Sprint(hit.Seq, " ", hit.Speaker, ": ", hit.Text))
		}
	}
	lab.Equal(t, "hits", strings.Join(hits, "|"), fmt.Sprint(len(log), " system prompt: You are a lighthouse keeper.|")+
		"3 rule: Never leave the lighthouse.|2 pinned note: The lighthouse is red.|1 user: Where is the lighthouse?")
	remove(t, s, id)
	lab.Equal(t, "after a delete", found(t, s, "lighthouse"), "[]")
}

func foundByDate(t *testing.T, open opener) {
	s := open(t)
	for _, dates := range [][]string{
		{"2024-03-01T10:00:01Z", "2025-01-01T00:00:00Z"},
		{"2024-03-01T10:00:02Z", "2024-03-01T10:00:00Z"},
		{"1950-01-01T00:00:00Z", "9000-01-01T00:00:00Z"},
	} {
		log := numbered(said("Neap tide."), said("Neap again."))
		for i, date := range dates {
			log[i].At = lab.Must(time.Parse(time.RFC3339, date))(t)
		}
		id, _ := mustImport(t, s, "", "", log)
		t.Cleanup(func() { remove(t, s, id) })
	}
	hits := lab.Must(s.Search(t.Context(), "neap", 0, 10))(t)
	lab.Equal(t, "hits", len(hits), 6)
	lab.True(t, slices.IsSortedFunc(hits, func(a, b chat.Hit) int { return b.At.Compare(a.At) }), "hits: %v", hits)
}

func foundByEveryWord(t *testing.T, open opener) {
	const limit = 1024 // bytes
	s := open(t)
	var longest strings.Builder
	for i := range limit / 3 {
		longest.WriteString(string([]rune{'a' + rune(i/26), 'a' + rune(i%26), ' '}))
	}
	keep(t, s, chat.Conversation{}, said(longest.String()), said(longest.String()+"7"))
	lab.Equal(t, "hits", found(t, s, longest.String()+"7"), "[2]")
	_, err := s.Search(t.Context(), longest.String()+"77", 0, 1)
	lab.Fails(t, err, "1,024 bytes", "Search for a few words")
}

func foundByLabel(t *testing.T, open opener) {
	s, ctx := open(t), t.Context()
	about := chat.Conversation{Title: "Läuterbottich mashTun 麦汁过滤", Named: true, Tags: []string{"home brew"}}
	id := keep(t, s, about, said("Sparge slowly."), said("Then brew."))
	keep(t, s, chat.Conversation{}, said("Wort is sweet."))
	checkFound(t, s, map[string]string{
		"lauterbottich": "[0]", "lauterb": "[0]", "tun": "[0]", "麦汁过滤": "[0]", "mash home": "[0]",
		"brew": "[0 2]", "bottich": "[]", "wort": "[1]", "%": "[]", "t_n": "[]",
	})
	hit := lab.Must(s.Search(ctx, "home", 0, 1))(t)[0]
	lab.Equal(t, "the hit", fmt.Sprint(hit.Conversation, hit.Speaker, hit.Text), id+"tagshome brew")

	lab.OK(t, s.Rename(ctx, id, "Kettle", true))
	lab.OK(t, s.AddTags(ctx, []string{id}, "hops"))
	checkFound(t, s, map[string]string{"lauterbottich": "[]", "kettle hops home": "[0]"})
	lab.OK(t, s.Tag(ctx, id, ""))
	checkFound(t, s, map[string]string{"hops": "[]", "kettle": "[0]"})

	temporary := create(t, s)
	lab.OK(t, s.MakeTemporary(ctx, temporary))
	lab.OK(t, s.Rename(ctx, temporary, "Moonshine", true))
	lab.OK(t, appendText(t, s, temporary, 1, "Hush."))
	lab.Equal(t, "a temporary chat", found(t, s, "moonshine"), "[]")
	remove(t, s, temporary)
}

func foundInPages(t *testing.T, open opener) {
	s := open(t)
	keep(t, s, chat.Conversation{}, slices.Repeat([]chat.Message{said("潮汐站"), said("潮汐，汐站")}, 4)...)
	for range 12 {
		keep(t, s, chat.Conversation{Tags: []string{"潮汐站"}}, said("Hello."))
	}
	const size = 3
	var seqs []string
	for offset := 0; offset < 7*size; offset += size {
		for _, hit := range lab.Must(s.Search(t.Context(), "潮汐站", offset, size))(t) {
			seqs = append(seqs, fmt.Sprint(hit.Seq))
		}
	}
	lab.Equal(t, "hits", strings.Join(seqs, " "), "0 0 0 0 0 0 0 0 0 0 7 5 3 1 0 0")
}

// PostgreSQL finds its newest rows in one way, and older ones in another.
func TestHitsComeOnceAndInOrderFromALongHistory(t *testing.T) {
	const newest = 10_000
	url := lab.StartPostgres(t).URL
	s := lab.Must(store.OpenPostgres(t.Context(), url))(t)
	db := lab.Must(sql.Open("pgx", url))(t)
	t.Cleanup(func() { _ = errors.Join(s.Close(), db.Close()) })
	id, _ := mustImport(t, s, "", "", numbered(slices.Repeat([]chat.Message{said("Ebb.")}, 4)...))
	lab.Must(db.Exec(`WITH later AS (INSERT INTO entries (conversation, seq, body)
		SELECT $1, 4 + n, '' FROM generate_series(1, $2::int) AS n RETURNING id)
		INSERT INTO words SELECT id, 'flood', 9e12 FROM later`, id, newest-2))(t)
	lab.Equal(t, "hits", found(t, s, "ebb"), "[4 3 2 1]")
	lab.Equal(t, "the third", lab.Must(s.Search(t.Context(), "ebb", 2, 1))(t)[0].Seq, 2)
}
