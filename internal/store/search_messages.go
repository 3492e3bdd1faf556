package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// The index has only the character pairs of a phrase, so each match is checked against its text. After so many
// false positives a search stops checking, and so stays quick and loses no hit.
const (
	maxSkipped      = 100 // messages
	maxSkippedBytes = 512 << 10
)

// addMessages gives page the entries that match. If none has the phrases whole, it takes the index's matches.
func (s *Store) addMessages(ctx context.Context, page *hitPage, q searchQuery) error {
	if q.match == "" {
		return nil
	}
	filter := &hitFilter{page: page, phrases: q.phrases, prompted: map[string]bool{}}
	wanted := page.wanted()
	err := s.readMatches(ctx, filter, q.match)
	if err != nil || page.wanted() < wanted || filter.skipped == 0 {
		return err
	}
	filter.phrases = nil
	return s.readMatches(ctx, filter, q.match)
}

// readMatches asks for as many matches as it expects to need, and for twice as many while the filter leaves too few.
func (s *Store) readMatches(ctx context.Context, filter *hitFilter, match string) error {
	limit := filter.page.wanted()
	if len(filter.phrases) > 0 {
		limit += maxSkipped
	}
	for done := 0; filter.page.wanted() > 0; done, limit = limit, 2*limit {
		read, err := s.readBetween(ctx, filter, match, done, limit)
		if err != nil || read < limit {
			return err
		}
	}
	return nil
}

// readBetween gives filter the matches after the first few, up to a limit. It returns how many there were in all.
func (s *Store) readBetween(ctx context.Context, filter *hitFilter, match string, done, limit int) (int, error) {
	rows, err := s.reader.QueryContext(ctx, s.dialect.matchStatement(), match, limit)
	if err != nil {
		return 0, fmt.Errorf("search the database: %w", err)
	}
	defer func() { _ = rows.Close() }()
	read := 0
	for ; filter.page.wanted() > 0 && rows.Next(); read++ {
		if read < done {
			continue
		}
		if err := filter.take(rows); err != nil {
			return read, err
		}
	}
	return read, rows.Err()
}

// hitFilter adds to a page the matches that really contain the phrases. Of a conversation's system prompts it takes
// only the latest, since each change of the model or the tools stores the prompt again.
type hitFilter struct {
	page         *hitPage
	phrases      []string
	prompted     map[string]bool // the conversations of which a system prompt is taken
	skipped      int             // for lack of a phrase
	skippedBytes int
}

func (f *hitFilter) take(rows *sql.Rows) error {
	var hit chat.Hit
	var body sql.RawBytes
	if err := rows.Scan(&hit.Conversation, &hit.Title, &body); err != nil {
		return err
	}
	isPrompt := gjson.GetBytes(body, "kind").Str == string(chat.KindSetup)
	if isPrompt && f.prompted[hit.Conversation] {
		return nil
	}
	checks := len(f.phrases) > 0 && f.skipped < maxSkipped && f.skippedBytes < maxSkippedBytes
	if isShown := f.page.skip == 0; checks || isShown {
		if err := readHit(&hit, body); err != nil {
			return err
		}
	}
	if checks && !words.Holds(hit.Text, f.phrases) {
		f.skipped++
		f.skippedBytes += len(hit.Text)
		return nil
	}
	if isPrompt {
		f.prompted[hit.Conversation] = true
	}
	f.page.add(hit)
	return nil
}

// readHit fills in what a hit has from its entry.
func readHit(hit *chat.Hit, body []byte) error {
	e, err := decodeEntry(body)
	found := searchableOf(&e)
	if err != nil || found.speaker == "" {
		return errors.New("conversation " + hit.Conversation + " is damaged; delete it, or restore a backup")
	}
	hit.Seq, hit.At, hit.Speaker, hit.Text = found.seq, e.At, found.speaker, found.text
	if found.beside != "" {
		hit.Text = strings.TrimSpace(hit.Text + "\n" + found.beside)
	}
	return nil
}
