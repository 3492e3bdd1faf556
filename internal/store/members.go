package store

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"precis/internal/chat"
)

// Conditions on a row of conversations.
const (
	isFile = `tier = '` + string(chat.ProjectFile) + `'`
	// gives is true of those that the others of their project may quote.
	gives = `messages > 0 AND NOT excluded`
)

// Membership is the project from which a conversation gets memory.
type Membership struct {
	chat.Project
	HasOthers bool // there is something to remember
}

// MembershipOf returns the zero value for a conversation that gets no memory.
func (s *Store) MembershipOf(ctx context.Context, id string) (Membership, error) {
	scan := func(rows *sql.Rows) (m Membership, err error) {
		m.Project, err = scanProject(rows, &m.HasOthers)
		return m, err
	}
	return first(ctx, s.reader, scan, `SELECT `+projectColumns+`,
		EXISTS (SELECT 1 FROM conversations WHERE project = projects.id AND id <> $1 AND `+gives+`)
		FROM projects WHERE id = (SELECT project FROM conversations WHERE id = $1 AND remembers)`, id)
}

// Move puts conversations in the project with that id, or in none if it is empty. Unquote must follow.
func (s *Store) Move(ctx context.Context, ids []string, project string) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		return refile(ctx, tx, ids, `UPDATE conversations SET project = $2, remembers = TRUE
			WHERE id = $1 AND NOT temporary AND NOT `+isFile+` AND `+whole, project)
	})
}

// maxExcluded is the most messages of one conversation that can be excluded one by one.
const maxExcluded = 1000

// Exclude sets whether the other conversations of its project get nothing of a conversation's message numbered seq, or
// with 0, of all of it. Unquote must follow.
func (s *Store) Exclude(ctx context.Context, id string, seq int, excluded bool) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		if seq == 0 {
			return refile(ctx, tx, []string{id}, `UPDATE conversations SET excluded = $2 WHERE id = $1`, excluded)
		}
		// The update locks the row, so that no other server changes the list meanwhile.
		list, err := first(ctx, tx, scanText, `UPDATE conversations SET excluded = excluded WHERE id = $1
			RETURNING excluded_messages`, id)
		if err != nil {
			return err
		}
		seqs := slices.DeleteFunc(splitNumbers(list), func(other int) bool { return other == seq })
		if excluded {
			seqs = append(seqs, seq)
		}
		if len(seqs) > maxExcluded {
			return chat.Errorf(chat.CodeTooLarge,
				"%s messages of that chat are excluded, which is the limit. Exclude all of it.", chat.Number(maxExcluded))
		}
		return refile(ctx, tx, []string{id}, `UPDATE conversations SET excluded_messages = $2 WHERE id = $1`,
			joinNumbers(seqs))
	})
}

// Exclusions returns the conversations of a project that are excluded, or have messages that are.
func (s *Store) Exclusions(ctx context.Context, project string) ([]chat.Conversation, error) {
	return s.inProject(ctx, project, `(excluded OR excluded_messages <> '')`)
}

// Files returns the conversations that hold a project's files.
func (s *Store) Files(ctx context.Context, project string) ([]chat.Conversation, error) {
	return s.inProject(ctx, project, isFile)
}

// AllOf returns the chats, runs and files of a project.
func (s *Store) AllOf(ctx context.Context, project string) ([]chat.Conversation, error) {
	return s.inProject(ctx, project, `NOT `+underRun)
}

func (s *Store) inProject(ctx context.Context, project, condition string) ([]chat.Conversation, error) {
	return query(ctx, s.reader, scanConversation, `SELECT `+conversationColumns+` FROM conversations
		WHERE project = $1 AND messages > 0 AND `+condition+` ORDER BY created, id`, project)
}

// AddFile gives a project an attachment as a file, while a hosted service is in use, or else "".
func (s *Store) AddFile(ctx context.Context, project, name string, file chat.Message, service string) error {
	err := s.write(ctx, func(ctx context.Context, tx *sql.Tx) error { return noteService(ctx, tx, project, service) })
	if err != nil {
		return err
	}
	now := time.Now().UTC().Truncate(time.Millisecond)
	log := chat.Extend(nil, chat.Said(file))
	log[0].At = now
	about := chat.Conversation{Title: name, Named: true, Created: now, Tier: chat.ProjectFile, ProjectID: project}
	_, _, err = s.Import(ctx, about, "", log)
	return err
}

// Entries returns those of some entries of a conversation that are there and can be read.
func (s *Store) Entries(ctx context.Context, id string, seqs []int) ([]chat.Entry, error) {
	scan := func(rows *sql.Rows) (chat.Entry, error) {
		var body sql.RawBytes
		if err := rows.Scan(&body); err != nil {
			return chat.Entry{}, err
		}
		e, damage := decodeEntry(body)
		if damage != nil {
			return chat.Entry{}, nil
		}
		return e, nil
	}
	list := strings.ReplaceAll(joinNumbers(seqs), " ", ", ")
	found, err := query(ctx, s.reader, scan,
		`SELECT body FROM entries WHERE conversation = $1 AND seq IN (`+list+`) ORDER BY seq`, id)
	return slices.DeleteFunc(found, func(e chat.Entry) bool { return e.Seq == 0 }), err
}

func joinNumbers(numbers []int) string { return strings.Trim(fmt.Sprint(numbers), "[]") }

func splitNumbers(text string) (numbers []int) {
	for field := range strings.FieldsSeq(text) {
		number, _ := strconv.Atoi(field) // joinNumbers wrote it
		numbers = append(numbers, number)
	}
	return numbers
}
