package store_test

import (
	"strings"
	"testing"

	"precis/internal/lab"
	"precis/internal/store"
)

func keepsArriving(t *testing.T, open opener) {
	s := open(t)
	ctx := t.Context()
	id := create(t, s)
	longer := store.Arriving{After: 3, Continues: 2, Text: "Half \x00 and more", Reasoning: "Hm."}
	lab.OK(t, s.SaveArriving(ctx, id, store.Arriving{After: 3, Text: "Half"}))
	lab.OK(t, s.SaveArriving(ctx, id, longer))
	lab.Equal(t, "the reply", *lab.Must(s.Arriving(ctx, id))(t), longer)
	lab.Equal(t, "those that have one", strings.Join(lab.Must(s.WithArriving(ctx))(t), " "), id)
	lab.OK(t, s.DropArriving(ctx, id))
	lab.Equal(t, "after it is dropped", lab.Must(s.Arriving(ctx, id))(t), nil)

	lab.OK(t, s.Hide(ctx, id))
	lab.OK(t, s.SaveArriving(ctx, id, longer))
	lab.Equal(t, "during a delete", lab.Must(s.Arriving(ctx, id))(t), nil)
}
