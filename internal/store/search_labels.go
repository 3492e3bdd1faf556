package store

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"precis/internal/chat"
	"precis/internal/text/words"
)

// maxLabelBytes is more than the words of the longest title and tags.
const maxLabelBytes = 16 << 10

// relabel stores a conversation's label: the words by which it is found itself. A title that is only the start of the
// first message is left out, since that message is found.
func relabel(ctx context.Context, tx *sql.Tx, id string) error {
	text, err := first(ctx, tx, scanText,
		`SELECT CASE WHEN named THEN title ELSE '' END || tags FROM conversations WHERE id = $1 AND NOT temporary`, id)
	if err != nil {
		return err
	}
	label := wordSet{}.take(maxLabelBytes, words.Searched(text), words.Parts(text))
	if label != "" {
		label = " " + label + " "
	}
	_, err = tx.ExecContext(ctx, `UPDATE conversations SET label = $2 WHERE id = $1 AND label <> $2`, id, label)
	return err
}

// labelled returns, as hits, the conversations whose labels match, the most recently changed first.
func (s *Store) labelled(ctx context.Context, q searchQuery, limit int) ([]chat.Hit, error) {
	arguments := []any{limit}
	var clauses strings.Builder
	for i, word := range q.words {
		pattern := "% " + word + " %" // no word has a wildcard in it
		if q.lastIsPrefix && i == len(q.words)-1 {
			pattern = "% " + word + "%"
		}
		arguments = append(arguments, pattern)
		fmt.Fprintf(&clauses, ` AND label LIKE $%d`, len(arguments))
	}
	scan := func(rows *sql.Rows) (chat.Hit, error) {
		c, err := scanConversation(rows)
		return labelHit(c, q), err
	}
	return query(ctx, s.reader, scan, `SELECT `+conversationColumns+` FROM conversations
		WHERE label <> ''`+clauses.String()+` AND `+listed+` ORDER BY updated DESC, id LIMIT $1`, arguments...)
}

// labelHit shows the tags of c if one of them matches, and else its title.
func labelHit(c chat.Conversation, q searchQuery) chat.Hit {
	hit := chat.Hit{Conversation: c.ID, Title: c.Title, At: c.Updated, Speaker: "title", Text: c.Title}
	tags := strings.Join(c.Tags, ", ")
	if isMarked := len(words.Passage(tags, q.text)) > 1; isMarked {
		hit.Speaker = "tags"
		hit.Text = tags
	}
	return hit
}
