package store_test

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/lab"
	"precis/internal/store"
)

func TestTagsAreAddedToAllOrToNone(t *testing.T) {
	for name, database := range databases {
		t.Run(name, func(t *testing.T) {
			ctx, s := t.Context(), database(t)(t)
			ids := []string{create(t, s), create(t, s)}
			for _, id := range ids {
				lab.OK(t, s.Append(ctx, id, numbered(said("Hello."))))
			}
			lab.OK(t, s.AddTags(ctx, ids, "Sea, work"))
			lab.OK(t, s.RemoveTags(ctx, ids[:1], "WORK, other"))
			thirtyOne := strings.Join(strings.Split("abcdefghijklmnopqrstuvwxyz01234", ""), ",")
			lab.Fails(t, s.AddTags(ctx, ids, thirtyOne), "would have 33 tags")

			for tag, want := range map[string]int{"": 2, "sea": 2, "work": 1, "a": 0} {
				lab.Equal(t, fmt.Sprintf("with %q", tag), lab.Must(s.Count(ctx, store.Filter{Tag: tag}))(t), want)
			}
		})
	}
}
