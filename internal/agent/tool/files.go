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
	"precis/internal/text/plain"
)

// maxLines bounds the names, matches or rows in one result.
const maxLines = 2000

func (w *Workspace) readFile(ctx context.Context, a struct {
	Path     string
	First    int `json:"first_line"`
	Last     int `json:"last_line"`
	Encoding string
}) (string, error) {
	file, err := w.read(ctx, a.Path, a.Encoding)
	note := encodingNote(file.ReadAs, a.Encoding, "read_file")
	wholeFile := a.First <= 1 && a.Last <= 0
	if err != nil || wholeFile {
		return note + file.Text, err
	}
	var out strings.Builder
	number := 0
	for line := range strings.Lines(file.Text) {
		number++
		pastLast := a.Last > 0 && number > a.Last
		if number >= a.First && !pastLast {
			out.WriteString(line)
		}
	}
	if out.Len() == 0 {
		return "", fmt.Errorf("%s has %s, none of them in that range", a.Path, chat.Plural(number, "line"))
	}
	return note + out.String(), nil
}

// encodingNote returns the line that starts a result if the text is not Unicode, and else "". It says how to try
// again with tool, unless that is "".
func encodingNote(readAs, named, tool string) string {
	note := "[Not UTF-8; read as " + readAs + "."
	switch {
	case readAs == "":
		return ""
	case tool == "":
		return note + "]\n"
	case named != "": // small models name one unasked
		return note + " If letters look wrong, call " + tool + " without encoding.]\n"
	}
	return note + " If letters look wrong, call " + tool + " with another encoding.]\n"
}

// lineBuffer builds a result of at most maxLines lines.
type lineBuffer struct {
	strings.Builder
	count int
}

// add appends a line, and reports whether there is room for more.
func (l *lineBuffer) add(line string) bool {
	l.count++
	if l.count > maxLines {
		line = fmt.Sprintf("[Stopped at %d lines. Ask for less.]", maxLines)
	}
	l.WriteString(line + "\n")
	return l.count <= maxLines && l.Len() <= MaxOutput
}

// visitor is given each entry of a walk, and whether a .gitignore names it. It reports whether the walk is to go on.
type visitor func(name string, entry fs.DirEntry, ignored bool) (more bool)

// walk visits each entry under start. It follows no symbolic link, and does not enter .git, node_modules or what a
// .gitignore names, unless it starts there.
func (w *Workspace) walk(ctx context.Context, start string, deep bool, visit visitor) error {
	top, err := w.local(start)
	if err != nil {
		return err
	}
	rules := w.rulesAbove(top)
	return fs.WalkDir(w.root.FS(), top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case name == top && err != nil:
			return explain(start, err)
		case err != nil:
			return nil
		case name == top && entry.IsDir():
			rules.enter(name)
			return nil
		}
		switch ignored := rules.matcher.MatchPath(name, entry.IsDir()); {
		case !visit(name, entry, ignored):
			return fs.SkipAll
		case entry.IsDir() && (ignored || !enters(entry, deep)):
			return fs.SkipDir
		case entry.IsDir():
			rules.enter(name)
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
	var out lineBuffer
	err := w.walk(ctx, a.Path, a.Recursive, func(name string, entry fs.DirEntry, _ bool) bool {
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

func (w *Workspace) grep(ctx context.Context, a struct{ Pattern, Path, Encoding string }) (string, error) {
	const longestList = 300 // characters of file names in a note
	if a.Pattern == "" {
		return "", missing("pattern")
	}
	pattern, err := regexp.Compile(a.Pattern)
	if err != nil {
		return "", err
	}
	var out lineBuffer
	var unsearched, readAs []string // a file without a match is named too, since a wrong encoding may hide one
	var badEncoding error
	noMatch := "No line matches."
	err = w.walk(ctx, a.Path, true, func(name string, entry fs.DirEntry, ignored bool) bool {
		if ignored {
			noMatch = "No line matches. What .gitignore names was left out; to search some of that, give it as path."
			return true
		}
		file, err := w.read(ctx, name, a.Encoding)
		switch {
		case errors.Is(err, plain.ErrUnknownEncoding):
			badEncoding = err
			return false
		case err != nil && entry.Type().IsRegular() && !errors.Is(err, document.ErrUnknown):
			unsearched = append(unsearched, name)
		case file.ReadAs != "":
			readAs = append(readAs, file.ReadAs+" ("+name+")")
		}
		return out.addMatches(name, file.Text, pattern)
	})
	if badEncoding != nil {
		return "", badEncoding
	}
	result := out.String()
	if err == nil && out.count == 0 {
		result = noMatch
	}
	if unsearched != nil {
		names := chat.Line(strings.Join(unsearched, ", "), longestList)
		result = strings.TrimSuffix(result, "\n") + "\n[Not searched, since read_file refuses them: " + names + "]"
	}
	return encodingNote(chat.Line(strings.Join(readAs, ", "), longestList), a.Encoding, "grep") + result, err
}

// addMatches adds the lines of a file that match, and reports whether there is room for more.
func (l *lineBuffer) addMatches(name, text string, pattern *regexp.Regexp) bool {
	number := 0
	for line := range strings.Lines(text) {
		line = strings.TrimSuffix(line, "\n")
		number++
		match := pattern.FindStringIndex(line)
		if match != nil && !l.add(fmt.Sprintf("%s:%d:%s", name, number, around(line, match[0]))) {
			return false
		}
	}
	return true
}

// around returns a line, or of a long one the part with the match that starts at an offset. An ellipsis marks each cut.
func around(line string, match int) string {
	const widest, lead = 400, 100 // bytes: of the part, and of that before a match which is far into the line
	start := ""
	if len(line) > widest && match > widest-lead {
		start = "…"
		line = chat.Closing(line[:match], lead) + line[match:]
	}
	if len(line) > widest {
		return start + chat.Opening(line, widest) + "…"
	}
	return start + line
}

func (w *Workspace) parseJSON(ctx context.Context, a struct{ Path, Query string }) (string, error) {
	file, err := w.read(ctx, a.Path, "")
	if err != nil {
		return "", err
	}
	note := encodingNote(file.ReadAs, "", "read_file")
	compact, err := compactJSON(file.Text)
	if err != nil {
		return "", fmt.Errorf("%s is not JSON: %w", a.Path, err)
	}
	query := strings.Trim(strings.NewReplacer("[", ".", "]", "").Replace(a.Query), "$. ")
	if query == "" {
		return note + compact, nil
	}
	if part := gjson.Get(compact, query); part.Exists() {
		return note + part.Raw, nil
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
