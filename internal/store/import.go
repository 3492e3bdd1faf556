package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"precis/internal/chat"
)

// The size of one transaction of a long job. Other writers wait for it, so it is what SQLite stores and indexes in
// about ten milliseconds. An entry is never split, so a larger one has a transaction to itself.
const (
	batchBytes = 64 << 10
	rowBytes   = 256 // what a row costs, beside its text
)

// maxConflicts is how often an import may find its id, and then its origin, taken.
const maxConflicts = 2

// Import stores a whole conversation and returns its id, unless it is there already: one of that origin, or one of that
// id which starts with the same log. An empty id gets a new one, as does a copy that went on elsewhere. A temporary
// conversation is kept like any other.
//
// The conversation stays hidden until its last entry is stored. An import that was interrupted goes on from where it
// was when it is run again, and two of the same conversation at once store it once.
func (s *Store) Import(
	ctx context.Context, c chat.Conversation, origin string, log []chat.Entry,
) (id string, fresh bool, err error) {
	if len(log) == 0 {
		return "", false, errors.New("a conversation without entries cannot be imported")
	}
	if c.ID != "" && origin != "" { // without an origin, a copy would be stored anew each time
		if c.ID, err = s.idUnlessDiverged(ctx, c.ID, log); err != nil {
			return "", false, err
		}
	}
	job := &importJob{store: s, about: c, origin: origin, log: log}
	for !job.done {
		job.batch, err = nextBatch(log[job.stored:])
		if err != nil {
			return "", false, err
		}
		if err := s.writeBatch(ctx, job.step); err != nil {
			return "", false, err
		}
	}
	return job.about.ID, job.fresh, nil
}

// idUnlessDiverged returns id, or "" if the log that is stored under it has diverged from this one.
func (s *Store) idUnlessDiverged(ctx context.Context, id string, log []chat.Entry) (string, error) {
	stored, err := s.Log(ctx, id, 0)
	if err != nil {
		return "", err
	}
	shared := min(len(stored), len(log))
	if !slices.EqualFunc(stored[:shared], log[:shared], sameEntry) {
		return "", nil
	}
	return id, nil
}

// sameEntry compares entries without their raw JSON, which a file's layout changes.
func sameEntry(a, b chat.Entry) bool {
	if a.Kind != b.Kind || a.Parent != b.Parent || !a.At.Equal(b.At) {
		return false
	}
	if a.Message == nil || b.Message == nil {
		return a.Message == b.Message
	}
	return a.Message.Text == b.Message.Text && slices.Equal(a.Message.Calls, b.Message.Calls)
}

// Relate gives a conversation that was stored without a session the one that it has now been read with, and that tier,
// so that sub-agents are listed under their run.
func (s *Store) Relate(ctx context.Context, id string, tier chat.Tier, session string) error {
	if session == "" {
		return nil
	}
	return s.exec(ctx, `UPDATE conversations SET tier = $2, session = $3 WHERE id = $1 AND session = '' AND `+whole,
		id, string(tier), storable(session))
}

// nextBatch encodes the first few entries.
func nextBatch(entries []chat.Entry) ([]row, error) {
	var batch []row
	for size := 0; size < batchBytes && len(batch) < len(entries); {
		r, err := newRow(&entries[len(batch)])
		if err != nil {
			return nil, err
		}
		batch = append(batch, r)
		size += rowBytes + len(r.body)
	}
	return batch, nil
}

// importJob is the import of one conversation.
type importJob struct {
	store  *Store
	about  chat.Conversation // its ID becomes the one that it is stored under
	origin string
	log    []chat.Entry

	stored    int   // entries in the database, when last seen
	batch     []row // those that follow them
	conflicts int   // times that the conversation could not be made
	done      bool
	fresh     bool // it was this job that finished the conversation
}

// step stores the batch. It trusts nothing from earlier transactions, since another import may have run between.
func (j *importJob) step(ctx context.Context, tx *sql.Tx) error {
	id, err := j.findWhole(ctx, tx)
	if err != nil {
		return err
	}
	if id != "" {
		j.about.ID = id
		j.done = true
		return nil
	}
	held, err := j.hold(ctx, tx)
	if err != nil || !held {
		return err
	}
	var stored int
	const count = `SELECT coalesce(max(seq), 0) FROM entries WHERE conversation = $1`
	if err := tx.QueryRowContext(ctx, count, j.about.ID).Scan(&stored); err != nil {
		return err
	}
	if stored != j.stored {
		j.stored = min(stored, len(j.log)) // the next step has the right batch
		return nil
	}
	if err := j.store.insert(ctx, tx, j.about.ID, j.batch); err != nil {
		return err
	}
	j.stored += len(j.batch)
	if j.stored < len(j.log) {
		return nil
	}
	return j.finish(ctx, tx)
}

// findWhole returns the id under which the conversation is already stored in full, or "".
func (j *importJob) findWhole(ctx context.Context, tx *sql.Tx) (string, error) {
	return first(ctx, tx, scanText, `SELECT id FROM conversations WHERE `+whole+` AND (origin = $1
		OR id = $2 AND EXISTS (SELECT 1 FROM entries WHERE conversation = $2 AND seq = $3))`,
		j.origin, j.about.ID, len(j.log))
}

// hold locks the hidden conversation that takes the entries, and makes it if there is none.
// It reports false if the step must be tried again.
func (j *importJob) hold(ctx context.Context, tx *sql.Tx) (bool, error) {
	now := time.Now().UnixMilli() // which tells Sweep that the import is alive
	id, err := first(ctx, tx, scanText, `UPDATE conversations SET updated = $4
		WHERE (origin = $1 OR $1 = '' AND id = $2 AND origin IS NULL) AND messages = `+importing+`
		AND NOT EXISTS (SELECT 1 FROM entries WHERE conversation = conversations.id AND seq > $3)
		RETURNING id`, j.origin, j.about.ID, len(j.log), now)
	if err != nil {
		return false, err
	}
	if id != "" {
		j.about.ID = id
		return true, nil
	}
	return j.create(ctx, tx, now)
}

func (j *importJob) create(ctx context.Context, tx *sql.Tx, now int64) (bool, error) {
	c := &j.about
	c.ID = cmp.Or(c.ID, newID())
	tags := cleanTags(strings.Join(c.Tags, ","))
	tags = tags[:min(len(tags), maxTags)]
	created, err := changes(ctx, tx, `INSERT INTO conversations
		(messages, id, title, created, updated, archived, named, starred, tags, origin, tier, session,
		project, excluded, excluded_messages)
		VALUES (`+importing+`, $1, $2, $3, $4, $5, $6, $7, $8, NULLIF($9, ''), $10, $11, $12, $13, $14)
		ON CONFLICT DO NOTHING`,
		c.ID, storable(c.Title), c.Created.UnixMilli(), now, c.Archived, c.Named, c.Starred, joinTags(tags), j.origin,
		string(c.Tier), storable(c.Session), c.ProjectID, c.Excluded, joinNumbers(c.ExcludedMessages))
	if err != nil || created {
		return created, err
	}
	// Its id is taken, by a shorter version that it goes beside; or its origin, by an import that has just begun.
	c.ID = newID()
	j.conflicts++
	if j.conflicts > maxConflicts {
		return false, chat.Errorf(chat.CodeBusy, "Another import of this conversation is unfinished. Run that again.")
	}
	return false, nil
}

// finish makes the conversation visible.
func (j *importJob) finish(ctx context.Context, tx *sql.Tx) error {
	if _, err := tx.ExecContext(ctx, `UPDATE conversations SET messages = 0 WHERE id = $1`, j.about.ID); err != nil {
		return err
	}
	j.done = true
	j.fresh = true
	_, err := updateTotals(ctx, tx, j.about.ID, j.log, savedIn(j.log))
	return err
}
