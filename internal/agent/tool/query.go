package tool

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"

	"modernc.org/sqlite"
	limits "modernc.org/sqlite/lib"
)

var (
	literalOrComment = regexp.MustCompile("(?s)'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^\\]]*\\]|--[^\n]*|/\\*.*?\\*/")
	singleSelect     = regexp.MustCompile(`(?i)^\s*(select|with|values)\b[^;]*[;\s]*$`)
)

// queryDB runs one SELECT. Other statements are refused, since ATTACH, VACUUM and PRAGMA can reach other files. The
// database is opened read-only, since a WITH can also start a write.
func (w *Workspace) queryDB(ctx context.Context, a struct{ Path, SQL string }) (string, error) {
	name, _, err := w.file(a.Path)
	if err != nil {
		return "", err
	}
	if !singleSelect.MatchString(literalOrComment.ReplaceAllString(a.SQL, " ")) {
		return "", errors.New("only one SELECT is allowed; for the schema, SELECT sql FROM sqlite_schema")
	}
	return queryRequest{File: filepath.Join(w.dir, name), SQL: a.SQL}.runApart(ctx)
}

func (q queryRequest) run(ctx context.Context) (string, error) {
	path := "/" + strings.TrimPrefix(filepath.ToSlash(q.File), "/")
	address := url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_pragma=query_only(on)&_pragma=temp_store(memory)"}
	db, err := sql.Open("sqlite", address.String())
	if err != nil {
		return "", err
	}
	defer func() { _ = db.Close() }()
	connection, err := db.Conn(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = connection.Close() }()
	if _, err := sqlite.Limit(connection, limits.SQLITE_LIMIT_LENGTH, maxFile); err != nil {
		return "", err
	}
	rows, err := connection.QueryContext(ctx, q.SQL)
	if err != nil {
		return "", err
	}
	defer func() { _ = rows.Close() }()
	return formatRows(rows)
}

// formatRows writes the names of the columns and then each row as a JSON array on a line.
func formatRows(rows *sql.Rows) (string, error) {
	columns, err := rows.Columns()
	if err != nil {
		return "", err
	}
	var out lineBuffer
	add := func(row any) bool {
		line, err := json.Marshal(row)
		if err != nil {
			return out.add(fmt.Sprint(row))
		}
		return out.add(string(line))
	}
	values := make([]any, len(columns))
	targets := make([]any, len(columns))
	for i := range values {
		targets[i] = &values[i]
	}
	for more := add(columns); more && rows.Next(); more = add(values) {
		if err := rows.Scan(targets...); err != nil {
			return "", err
		}
	}
	return out.String(), rows.Err()
}
