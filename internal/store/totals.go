package store

import (
	"context"
	"database/sql"
	"slices"

	"precis/internal/chat"
)

// saved is how some entries change the compactions and the tokens freed that lists show, which are the active branch's.
type saved struct {
	compactions, freed int
	anew               bool // these take the place of the stored figures
}

// savedIn returns the figures of a whole log.
func savedIn(log []chat.Entry) saved {
	savings := chat.SavingsOf(chat.Path(log, len(log)))
	return saved{savings.Compactions, max(savings.Tokens, 0), true}
}

// savedBy returns what entries do to a conversation's figures. It reads no more of the log than that takes: most often
// nothing, and all of it after an undo or on another branch.
func (s *Store) savedBy(ctx context.Context, id string, entries []chat.Entry) (saved, error) {
	stored := entries[0].Seq - 1
	after := stored
	for i := range entries {
		e := &entries[i]
		if !e.OnlyAdds() || e.Parent != e.Seq-1 {
			after = 0
		}
		for _, clip := range e.Clips { // it may take the place of an earlier one
			after = min(after, clip.Seq)
		}
	}
	var before []chat.Entry
	if after < stored {
		log, err := s.Log(ctx, id, after)
		if err != nil {
			return saved{}, err
		}
		before = log[:min(len(log), stored-after)] // if another server has appended, these entries will be refused
	}
	all := slices.Concat(before, entries)
	if chat.LastSeq(all) == len(all) {
		return savedIn(all), nil
	}
	was, is := chat.SavingsOf(before), chat.SavingsOf(all)
	return saved{compactions: is.Compactions - was.Compactions, freed: is.Tokens - was.Tokens}, nil
}

// recounted names the setting that says how far Recount has come: the id of a conversation, or allRecounted.
const (
	recounted    = "recounted"
	allRecounted = "all"
)

// Recount is a background migration of the figures in lists, which earlier releases counted in another way.
// The store can be used meanwhile. It goes on from where it was interrupted, and once done it does nothing.
func (s *Store) Recount(ctx context.Context) error {
	const batch = 200 // conversations
	last, err := s.Setting(ctx, recounted)
	for err == nil && last != allRecounted {
		var ids []string
		ids, err = query(ctx, s.reader, scanText,
			`SELECT id FROM conversations WHERE id > $1 AND `+whole+` ORDER BY id LIMIT $2`, last, batch)
		if err != nil {
			return err
		}
		for _, id := range ids {
			if err := s.recount(ctx, id); err != nil {
				return err
			}
			last = id
		}
		if len(ids) < batch {
			last = allRecounted
		}
		err = s.Set(ctx, recounted, last)
	}
	return err
}

// recount passes over a conversation that is damaged, which is reported when it is opened, or deleted by now.
func (s *Store) recount(ctx context.Context, id string) error {
	for {
		about, missing := s.Conversation(ctx, id)
		log, damage := s.Log(ctx, id, 0)
		if missing != nil || damage != nil {
			return ctx.Err()
		}
		truth := savedIn(log)
		if about.Compactions == truth.compactions && about.Freed == truth.freed {
			return nil
		}
		done := false
		err := s.writeBatch(ctx, func(ctx context.Context, tx *sql.Tx) (err error) {
			done, err = changes(ctx, tx, `UPDATE conversations SET compactions = $2, freed = $3 WHERE id = $1
				AND NOT EXISTS (SELECT 1 FROM entries WHERE conversation = $1 AND seq > $4)`,
				id, truth.compactions, truth.freed, len(log))
			return err
		})
		if done || err != nil {
			return err
		}
	}
}
