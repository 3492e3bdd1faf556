package store_test

import (
	"fmt"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

func TestEachSubAgentBelongsToTheRunsThatWereAtWork(t *testing.T) {
	for kind, newDatabase := range databases {
		t.Run(kind, func(t *testing.T) { related(t, newDatabase(t)(t)) })
	}
}

func related(t *testing.T, s *store.Store) {
	ctx := t.Context()
	add := func(id string, tier chat.Tier, from, to int64) {
		log := numbered(said(id))
		log[0].At = time.UnixMilli(to)
		about := chat.Conversation{ID: id, Tier: tier, Session: "s", Created: time.UnixMilli(from), Starred: id == "star"}
		_, _, err := s.Import(ctx, about, id, log)
		lab.OK(t, err)
	}
	add("first", "", 100, 300)
	add("second", "", 250, 500)
	add("title", chat.OneShot, 99, 101)
	add("early", chat.SubAgent, 150, 160)
	add("star", chat.SubAgent, 170, 180)
	add("both", chat.SubAgent, 260, 270)
	add("last", chat.SubAgent, 501, 900)
	family := func(ids ...string) string {
		return fmt.Sprintf("%+v", lab.Must(s.Family(ctx, lab.Must(s.Conversations(ctx, ids))(t)...))(t))
	}
	lab.Equal(t, "the first's", family("first"), "{Own:[early title] Shared:[both] Filed:[star]}")
	lab.Equal(t, "the second's", family("second"), "{Own:[last] Shared:[both] Filed:[]}")
	lab.Equal(t, "with some chosen",
		family("first", "second", "star", "last"), "{Own:[both early title] Shared:[] Filed:[]}")
	lab.Equal(t, "a sub-agent's", family("early"), "{Own:[] Shared:[] Filed:[]}")

	under := store.Filter{Under: "first"}
	lab.Equal(t, "listed under the first", lab.Must(s.Count(ctx, under))(t), 3)
	lab.Equal(t, "the second of them", lab.Must(s.List(ctx, under, 1, 1))(t)[0].ID, "early")
	lab.Equal(t, "past their end", len(lab.Must(s.List(ctx, under, 50, 50))(t)), 0)
	lab.Equal(t, "imports that expire", len(lab.Must(s.Expired(ctx, time.Now(), time.Now()))(t)), 0)

	remove(t, s, "first", "early", "title")
	lab.Equal(t, "once it is alone", family("second"), "{Own:[last both] Shared:[] Filed:[star]}")
}
