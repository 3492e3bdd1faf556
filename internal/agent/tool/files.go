package tool

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/files/document"
)

// maxLines bounds the names, matches or rows in one result.
const maxLines = 2000

func (w *Workspace) readFile(ctx context.Context, a struct {
	Path  string
	First int `json:"first_line"`
	Last  int `json:"last_line"`
}) (string, error) {
	text, err := w.text(ctx, a.Path)
	wholeFile := a.First <= 1 && a.Last <= 0
	if err != nil || wholeFile {
		return text, err
	}
	var out strings.Builder
	number := 0
	for line := range strings.Lines(text) {
		number++
		pastLast := a.Last > 0 && number > a.Last
		if number >= a.First && !pastLast {
			out.WriteString(line)
		}
	}
	if out.Len() == 0 {
		return "", fmt.Errorf("%s has %s, none of them in that range", a.Path, chat.Plural(number, "line"))
	}
	return out.String(), nil
}

// lines gathers a result of at most maxLines lines.
type lines struct {
	strings.Builder
	count int
}

// add reports whether there is room for more.
func (l *lines) add(line string) bool {
	l.count++
	if l.count > maxLines {
		line = fmt.Sprintf("[Stopped at %d lines. Ask for less.]", maxLines)
	}
	l.WriteString(line + "\n")
	return l.count <= maxLines && l.Len() <= MaxOutput
}

// walk calls visit for what lies under start until it returns false. It follows no link, and enters no folder of
// version control or packages unless it starts there.
func (w *Workspace) walk(ctx context.Context, start string, deep bool, visit func(string, fs.DirEntry) bool) error {
	top, err := w.local(start)
	if err != nil {
		return err
	}
	return fs.WalkDir(w.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		isTopFolder := name == top && err == nil && entry.IsDir()
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case name == top && err != nil:
			return explain(start, err)
		case err != nil || isTopFolder:
			return nil
		case !visit(name, entry):
			return fs.SkipAll
		case entry.IsDir() && !enters(entry, deep):
			return fs.SkipDir
		}
		return nil
	})
}

func enters(folder fs.DirEntry, deep bool) bool {
	return deep && folder.Name() != ".git" && folder.Name() != "node_modules"
}

func (w *Workspace) listFiles(ctx context.Context, a struct {
	Path      string
	Recursive bool
}) (string, error) {
	var out lines
	err := w.walk(ctx, a.Path, a.Recursive, func(name string, entry fs.DirEntry) bool {
		if entry.IsDir() {
			name += "/"
		}
		return out.add(name)
	})
	if err == nil && out.count == 0 {
		return "The folder is empty.", nil
	}
	return out.String(), err
}

func (w *Workspace) grep(ctx context.Context, a struct{ Pattern, Path string }) (string, error) {
	const widest = 400
	if a.Pattern == "" {
		return "", missing("pattern")
	}
	pattern, err := regexp.Compile(a.Pattern)
	if err != nil {
		return "", err
	}
	var out lines
	var unsearched []string
	err = w.walk(ctx, a.Path, true, func(name string, entry fs.DirEntry) bool {
		text, err := w.text(ctx, name)
		if err != nil && entry.Type().IsRegular() && !errors.Is(err, document.ErrUnknown) {
			unsearched = append(unsearched, name)
		}
		number := 0
		for line := range strings.Lines(text) {
			line = strings.TrimSuffix(line, "\n")
			number++
			if !pattern.MatchString(line) {
				continue
			}
			more := out.add(fmt.Sprintf("%s:%d:%s", name, number, chat.Opening(line, widest)))
			if !more {
				return false
			}
		}
		return true
	})
	if err == nil && out.count == 0 {
		return "No line matches." + unsearchedNote("\n", unsearched), nil
	}
	return out.String() + unsearchedNote("", unsearched), err
}

// unsearchedNote names the files that may hold a match but could not be read.
func unsearchedNote(before string, names []string) string {
	const longest = 300 // characters
	if names == nil {
		return ""
	}
	return before + "[Not searched, since read_file refuses them: " + chat.Line(strings.Join(names, ", "), longest) + "]"
}

func (w *Workspace) parseJSON(ctx context.Context, a struct{ Path, Query string }) (string, error) {
	text, err := w.text(ctx, a.Path)
	if err != nil {
		return "", err
	}
	compact, err := compactJSON(text)
	if err != nil {
		return "", fmt.Errorf("%s is not JSON: %w", a.Path, err)
	}
	query := strings.Trim(strings.NewReplacer("[", ".", "]", "").Replace(a.Query), "$. ")
	if query == "" {
		return compact, nil
	}
	if part := gjson.Get(compact, query); part.Exists() {
		return part.Raw, nil
	}
	return "", errors.New("nothing is at " + a.Query + "; the query @keys lists the top level")
}

func compactJSON(text string) (string, error) {
	var out bytes.Buffer
	err := json.Unmarshal([]byte(text), new(json.RawMessage))
	if syntax := new(json.SyntaxError); errors.As(err, &syntax) {
		return "", fmt.Errorf("line %d: %w", strings.Count(text[:syntax.Offset], "\n")+1, err)
	}
	err = json.Compact(&out, []byte(text))
	return out.String(), err
}
