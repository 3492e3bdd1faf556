package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// What one search may read only to find that a phrase is not in one piece there. After that it trusts the index, so
// that it stays quick and loses nothing.
const (
	maxPassedOver  = 100 // messages
	maxPassedBytes = 512 << 10
)

// addMessages gives page the messages that match. If none has the phrases in one piece, their pairs will do.
func (s *Store) addMessages(ctx context.Context, page *hitPage, q sought) error {
	if q.match == "" {
		return nil
	}
	sifter := &sifter{page: page, phrases: q.phrases}
	wanted := page.wanted()
	err := s.sift(ctx, sifter, q.match)
	if err != nil || page.wanted() < wanted || sifter.passedOver == 0 {
		return err
	}
	sifter.phrases = nil
	return s.sift(ctx, sifter, q.match)
}

func (s *Store) sift(ctx context.Context, sifter *sifter, match string) error {
	limit := sifter.page.wanted()
	if len(sifter.phrases) > 0 {
		limit += maxPassedOver
	}
	rows, err := s.reader.QueryContext(ctx, s.dialect.matchStatement(), match, limit)
	if err != nil {
		return fmt.Errorf("search the database: %w", err)
	}
	defer func() { _ = rows.Close() }()
	for sifter.page.wanted() > 0 && rows.Next() {
		if err := sifter.take(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// sifter gives a page those of the messages from the index that hold some phrases.
type sifter struct {
	page        *hitPage
	phrases     []string
	passedOver  int
	passedBytes int
}

func (s *sifter) take(rows *sql.Rows) error {
	checks := len(s.phrases) > 0 && s.passedOver < maxPassedOver && s.passedBytes < maxPassedBytes
	if !checks && s.page.skip > 0 {
		s.page.skip-- // it need not be read
		return nil
	}
	hit, err := scanHit(rows)
	switch {
	case err != nil:
		return err
	case checks && !words.Holds(hit.Text, s.phrases):
		s.passedOver++
		s.passedBytes += len(hit.Text)
	default:
		s.page.add(hit)
	}
	return nil
}

func scanHit(rows *sql.Rows) (hit chat.Hit, err error) {
	var body sql.RawBytes
	if err := rows.Scan(&hit.Conversation, &hit.Title, &body); err != nil {
		return hit, err
	}
	e, err := decodeEntry(body)
	if err != nil || e.Message == nil {
		return hit, errors.New("conversation " + hit.Conversation + " is damaged; delete it, or restore a backup")
	}
	hit.Seq = e.Seq
	if e.Kind == chat.KindRevision {
		hit.Seq = e.Target // where the page shows it
	}
	hit.At = e.At
	hit.Speaker = e.Message.Speaker()
	hit.Text = e.Message.Text
	if beside := besideText(e.Message); beside != "" {
		hit.Text = strings.TrimSpace(hit.Text + "\n" + beside)
	}
	return hit, nil
}
