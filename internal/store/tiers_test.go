package store_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/store"
)

func TestOneShotsAndSubAgentsAreListedApart(t *testing.T) {
	for kind, newDatabase := range databases {
		t.Run(kind, func(t *testing.T) { tiered(t, newDatabase(t)) })
	}
}

func tiered(t *testing.T, open opener) {
	s, ctx := open(t), t.Context()
	ids := map[string]string{}
	introduce := func(title string, tier chat.Tier, session string) {
		ids[title] = create(t, s)
		lab.OK(t, s.SetListing(ctx, chat.Conversation{ID: ids[title], Title: title, Tier: tier, Session: session}))
		lab.OK(t, appendText(t, s, ids[title], 1, "Hello."))
	}
	titles := func(filter store.Filter) string {
		var all []string
		for _, c := range lab.Must(s.List(ctx, filter, 0, 10))(t) {
			all = append(all, c.Title)
		}
		lab.Equal(t, "the count", lab.Must(s.Count(ctx, filter))(t), len(all))
		slices.Sort(all)
		return strings.Join(all, " ")
	}
	introduce("chat", "", "")
	introduce("lone", chat.OneShot, "")
	introduce("starred", chat.OneShot, "")
	introduce("run", chat.OneShot, "s")
	introduce("side", chat.OneShot, "s")
	introduce("helper", chat.SubAgent, "s")
	lab.OK(t, s.Star(ctx, ids["starred"], true))
	lab.OK(t, appendText(t, s, ids["run"], 2, "Go on."))

	lab.Equal(t, "the main list", titles(store.Filter{Shelf: store.Main}), "chat run starred")
	lab.Equal(t, "the one-shots", titles(store.Filter{Shelf: store.OneShots}), "lone")
	lab.Equal(t, "under the run", titles(store.Filter{Under: ids["run"]}), "helper side")
	lab.Equal(t, "their count", lab.Must(s.Conversation(ctx, ids["run"]))(t).Under, 2)

	later := time.Now().Add(time.Hour)
	expired := slices.Sorted(slices.Values(lab.Must(s.Expired(ctx, later, later))(t)))
	lab.Equal(t, "expired", strings.Join(expired, " "), min(ids["lone"], ids["side"])+" "+max(ids["lone"], ids["side"]))
}
