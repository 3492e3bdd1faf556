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

// The index has only the character pairs of a phrase, so each match is checked against its text. After so many
// false positives a search stops checking, and so stays quick and loses no hit.
const (
	maxSkipped      = 100 // messages
	maxSkippedBytes = 512 << 10
)

// addMessages gives page the messages that match. If none has the phrases whole, it takes the index's matches.
func (s *Store) addMessages(ctx context.Context, page *hitPage, q searchQuery) error {
	if q.match == "" {
		return nil
	}
	filter := &phraseFilter{page: page, phrases: q.phrases}
	wanted := page.wanted()
	err := s.readMatches(ctx, filter, q.match)
	if err != nil || page.wanted() < wanted || filter.skipped == 0 {
		return err
	}
	filter.phrases = nil
	return s.readMatches(ctx, filter, q.match)
}

func (s *Store) readMatches(ctx context.Context, filter *phraseFilter, match string) error {
	limit := filter.page.wanted()
	if len(filter.phrases) > 0 {
		limit += maxSkipped
	}
	rows, err := s.reader.QueryContext(ctx, s.dialect.matchStatement(), match, limit)
	if err != nil {
		return fmt.Errorf("search the database: %w", err)
	}
	defer func() { _ = rows.Close() }()
	for filter.page.wanted() > 0 && rows.Next() {
		if err := filter.take(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// phraseFilter adds to a page the matches that really contain the phrases.
type phraseFilter struct {
	page         *hitPage
	phrases      []string
	skipped      int
	skippedBytes int
}

func (s *phraseFilter) take(rows *sql.Rows) error {
	checks := len(s.phrases) > 0 && s.skipped < maxSkipped && s.skippedBytes < maxSkippedBytes
	if !checks && s.page.skip > 0 {
		s.page.skip-- // it need not be read
		return nil
	}
	hit, err := scanHit(rows)
	switch {
	case err != nil:
		return err
	case checks && !words.Holds(hit.Text, s.phrases):
		s.skipped++
		s.skippedBytes += len(hit.Text)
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
