package store

import (
	"context"
	"database/sql"
	"slices"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// The limits of a query.
const (
	maxQuery  = 1024 // bytes
	minPrefix = 3    // bytes of a word that is searched as a prefix; fewer would match nearly everything
)

// leadingLabels is how many conversations that were found by title or tag come before the messages. The others come
// last, so that a much used tag does not push the messages off the page.
const leadingLabels = 10

// searchQuery is a parsed query.
type searchQuery struct {
	text         string
	words        []string // folded
	lastIsPrefix bool     // the last of them is searched as a prefix
	phrases      []string // in scripts without spaces; the index knows only their pairs of characters
	match        string   // the dialect's query for the words, or "" if no message has them
}

// Search returns the conversations whose title and tags hold every word of text, and the messages, notes, rules and
// system prompts that do, the latest first, whatever their case and accents. If none of those does, the last word is
// taken as a prefix. Nothing in text is syntax.
func (s *Store) Search(ctx context.Context, text string, offset, limit int) ([]chat.Hit, error) {
	if len(text) > maxQuery {
		return nil, chat.Errorf(chat.CodeTooLarge,
			"A search may have %s bytes, and this has %s. Search for a few words of it.",
			chat.Number(maxQuery), chat.Number(len(text)))
	}
	q := parseQuery(text)
	if len(q.words) == 0 {
		return nil, nil
	}
	if err := s.chooseMatch(ctx, &q); err != nil {
		return nil, err
	}
	page := &hitPage{skip: offset, size: limit}
	labelled, err := s.labelled(ctx, q, page.wanted())
	if err != nil {
		return nil, err
	}
	leading := min(len(labelled), leadingLabels)
	page.add(labelled[:leading]...)
	if err := s.addMessages(ctx, page, q); err != nil {
		return nil, err
	}
	page.add(labelled[leading:]...)
	return page.hits, nil
}

func parseQuery(text string) searchQuery {
	const pair = 2 // characters
	isIndexed := func(phrase string) bool { return utf8.RuneCountInString(phrase) <= pair }
	return searchQuery{
		text:    text,
		words:   words.Sought(text),
		phrases: slices.DeleteFunc(words.Phrases(text), isIndexed),
	}
}

// chooseMatch takes the query for whole words if that finds a message, and else the prefix query.
func (s *Store) chooseMatch(ctx context.Context, q *searchQuery) (err error) {
	q.match = s.dialect.matchAll(q.words)
	last := q.words[len(q.words)-1]
	isUnspaced := len(words.Phrases(last)) > 0 // and so it is found wherever a longer word has it
	if len(last) < minPrefix || isUnspaced {
		return nil
	}
	isThere := func(*sql.Rows) (bool, error) { return true, nil }
	found, err := first(ctx, s.reader, isThere, s.dialect.matchStatement(), q.match, 1)
	if err != nil || found {
		return err
	}
	q.lastIsPrefix = true
	q.match, err = s.dialect.matchPrefix(ctx, q.words)
	return err
}

// hitPage keeps one page of the hits that it is given.
type hitPage struct {
	skip int // how many more belong to earlier pages
	size int
	hits []chat.Hit
}

// wanted returns how many more hits it takes to fill the page.
func (p *hitPage) wanted() int { return p.skip + p.size - len(p.hits) }

func (p *hitPage) add(hits ...chat.Hit) {
	for _, hit := range hits {
		if p.skip > 0 {
			p.skip--
		} else if len(p.hits) < p.size {
			p.hits = append(p.hits, hit)
		}
	}
}
