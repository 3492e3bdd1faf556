package store

import (
	"context"
	"database/sql"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"precis/internal/chat"
)

const projectColumns = `projects.id, name, instructions, rules, hosted, coalesce(service, '')`

// scanProject also reads the columns that follow projectColumns.
func scanProject(rows *sql.Rows, more ...any) (p chat.Project, err error) {
	var rules string
	err = rows.Scan(append([]any{&p.ID, &p.Name, &p.Instructions, &rules, &p.AllowsHosted, &p.Service}, more...)...)
	p.Rules = strings.FieldsFunc(rules, func(r rune) bool { return r == '\n' })
	return p, err
}

func findProject(ctx context.Context, db querier, column, value string) (chat.Project, error) {
	scan := func(rows *sql.Rows) (chat.Project, error) { return scanProject(rows) }
	return first(ctx, db, scan, `SELECT `+projectColumns+` FROM projects WHERE `+column+` = $1`, storable(value))
}

// foldedName is the same for names that differ only in letter case, or in how their accents are encoded.
func foldedName(name string) string { return norm.NFC.String(cases.Fold().String(name)) }

var errNoProject = chat.Errorf(chat.CodeNotFound, "There is no such project. Pick one from the list, or create it.")

// Project returns the project with that id.
func (s *Store) Project(ctx context.Context, id string) (chat.Project, error) {
	p, err := findProject(ctx, s.reader, "id", id)
	if err == nil && p.ID == "" {
		return p, errNoProject
	}
	return p, err
}

// ProjectNamed returns the project of that name, whose letter case does not count.
func (s *Store) ProjectNamed(ctx context.Context, typed string) (chat.Project, error) {
	name, err := chat.ProjectName(typed)
	if err != nil {
		return chat.Project{}, err
	}
	p, err := findProject(ctx, s.reader, "folded", foldedName(name))
	if err == nil && p.ID == "" {
		return p, chat.Errorf(chat.CodeNotFound, "There is no project “%s”. Pick one from the list, or create it.", name)
	}
	return p, err
}

// MakeProject is ProjectNamed, but creates the project if there is none.
func (s *Store) MakeProject(ctx context.Context, typed string) (chat.Project, error) {
	p, err := s.ProjectNamed(ctx, typed)
	if err == nil || chat.Explain(err).Code != chat.CodeNotFound {
		return p, err
	}
	name, _ := chat.ProjectName(typed) // it has just been checked
	err = s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		count, err := first(ctx, tx, scanNumber, `SELECT count(*) FROM projects`)
		if err != nil {
			return err
		}
		if count >= chat.MaxProjects {
			return chat.Errorf(chat.CodeTooLarge,
				"There are %s projects, which is the limit. Delete one, or use one of them.", chat.Number(chat.MaxProjects))
		}
		_, err = tx.ExecContext(ctx, `INSERT INTO projects (id, name, folded) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`,
			newID(), name, foldedName(name))
		return err
	})
	if err != nil {
		return p, err
	}
	return s.ProjectNamed(ctx, name) // another request may have come first
}

// AdoptProject returns the id of the project that has the name of one from elsewhere. It takes over the instructions
// and the rules, unless it has its own, but never the leave to use a hosted service.
func (s *Store) AdoptProject(ctx context.Context, brought chat.Project) (id string, err error) {
	p, err := s.MakeProject(ctx, brought.Name)
	isBlank := func(p chat.Project) bool { return p.Instructions == "" && len(p.Rules) == 0 }
	if err != nil || !isBlank(p) || isBlank(brought) {
		return p.ID, err
	}
	change := chat.ProjectChange{Instructions: &brought.Instructions, Rules: &brought.Rules}
	return p.ID, s.ChangeProject(ctx, p.ID, change, "")
}

// ChangeProject changes a project while a hosted service is in use, or else "".
func (s *Store) ChangeProject(ctx context.Context, id string, change chat.ProjectChange, service string) error {
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		before, err := findProject(ctx, tx, "id", id)
		if err != nil {
			return err
		}
		p, err := before.With(change)
		if err != nil {
			return err
		}
		if err := checkRenaming(ctx, tx, before, p.Name); err != nil {
			return err
		}
		rules := strings.Join(p.Rules, "\n")
		_, err = tx.ExecContext(ctx, `UPDATE projects SET name = $2, folded = $3, instructions = $4, rules = $5, hosted = $6
			WHERE id = $1`, id, p.Name, foldedName(p.Name), storable(p.Instructions), storable(rules), p.AllowsHosted)
		if err == nil && (p.Instructions != before.Instructions || rules != strings.Join(before.Rules, "\n")) {
			err = noteService(ctx, tx, id, service)
		}
		return err
	})
}

func checkRenaming(ctx context.Context, tx *sql.Tx, p chat.Project, name string) error {
	if p.ID == "" {
		return errNoProject
	}
	if p.ID == chat.GeneralID && name != p.Name {
		return chat.Errorf(chat.CodeBadRequest, "“%s” keeps its name. Create another project, and move chats there.", p.Name)
	}
	other, err := findProject(ctx, tx, "folded", foldedName(name))
	if other.ID != "" && other.ID != p.ID {
		return chat.Errorf(chat.CodeBadRequest, "There is a project “%s” already. Choose another name.", other.Name)
	}
	return err
}

// noteService keeps chat.Project's Service true after something has been written for a project.
func noteService(ctx context.Context, tx *sql.Tx, id, service string) error {
	_, err := tx.ExecContext(ctx,
		`UPDATE projects SET service = CASE WHEN coalesce(service, $2) = $2 THEN $2 ELSE '' END WHERE id = $1`, id, service)
	return err
}

// ListedProject is a project with the number of its conversations.
type ListedProject struct {
	chat.Project
	Conversations int `json:"conversations"`
}

// Projects returns them all: the general one, and then the others by name.
func (s *Store) Projects(ctx context.Context) ([]ListedProject, error) {
	scan := func(rows *sql.Rows) (p ListedProject, err error) {
		p.Project, err = scanProject(rows, &p.Conversations)
		return p, err
	}
	return query(ctx, s.reader, scan, `SELECT `+projectColumns+`,
		(SELECT count(*) FROM conversations WHERE project = projects.id AND `+listed+`)
		FROM projects ORDER BY id <> $1, folded`, chat.GeneralID)
}

// ProjectNames is Projects with only the id and the name of each, which is quick however many conversations there are.
func (s *Store) ProjectNames(ctx context.Context) ([]chat.Project, error) {
	scan := func(rows *sql.Rows) (p chat.Project, err error) {
		err = rows.Scan(&p.ID, &p.Name)
		return p, err
	}
	return query(ctx, s.reader, scan, `SELECT id, name FROM projects ORDER BY id <> $1, folded`, chat.GeneralID)
}

// DeleteProject deletes a project, and leaves its conversations in none. It hides its files, for Purge.
func (s *Store) DeleteProject(ctx context.Context, id string) error {
	if id == chat.GeneralID {
		return chat.Errorf(chat.CodeBadRequest,
			"“%s” cannot be deleted, since new chats go there. Delete its chats, or turn memory off.", chat.GeneralName)
	}
	return s.write(ctx, func(ctx context.Context, tx *sql.Tx) error {
		ids, err := query(ctx, tx, scanText, `SELECT id FROM conversations WHERE project = $1`, id)
		if err != nil {
			return err
		}
		if _, err := tx.ExecContext(ctx, markDeleting+` WHERE project = $1 AND `+isFile, id); err != nil {
			return err
		}
		if err := refile(ctx, tx, ids, `UPDATE conversations SET project = '' WHERE id = $1`); err != nil {
			return err
		}
		_, err = tx.ExecContext(ctx, `DELETE FROM projects WHERE id = $1`, id)
		return err
	})
}
