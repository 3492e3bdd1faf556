package tool

import (
	"errors"
	"fmt"
	"strings"

	"precis/internal/files/document"
	"precis/internal/text/plain"
)

func (w *Workspace) planEdit(a struct {
	Path     string
	Old      string  `json:"old_text"`
	New      *string `json:"new_text"`
	Encoding string
}) (Plan, error) {
	present, err := w.snapshot(a.Path)
	switch {
	case err != nil:
		return Plan{}, err
	case !present.exists:
		return Plan{}, fmt.Errorf("there is no %s; to create it use write_file", a.Path)
	case a.Old == "":
		return Plan{}, missing("old_text")
	case a.New == nil:
		return Plan{}, missing("new_text")
	case present.size > maxFile:
		return Plan{}, fmt.Errorf("%s is larger than the limit of %d MB; change it with bash", a.Path, maxFile>>20)
	case document.IsConverted(present.content):
		return Plan{}, convertedError(a.Path)
	}
	file, err := decodeForWriting(present.content, a.Encoding, *a.New)
	if err != nil {
		return Plan{}, explain(a.Path, err)
	}
	text, err := edited(file, a.Old, *a.New)
	if err != nil {
		return Plan{}, explain(a.Path, err)
	}
	return w.planText(present, file, a.Encoding, text)
}

// edited returns the file's text with one passage replaced, and every other character as it was.
func edited(file plain.File, old, replacement string) (string, error) {
	old = plain.UnixLines(old)
	start, err := findUnique(plain.UnixLines(file.Text), old) // the text as read_file shows it
	if err != nil {
		return "", err
	}
	start, old, replacement = changedLines(start, old, plain.UnixLines(replacement))
	before := file.Text[:file.Offset(start)]
	after := file.Text[file.Offset(start+len(old)):]
	return before + file.WithLineEnds(replacement) + after, nil
}

// changedLines narrows an edit to the lines that differ, so that the others keep their own line ends.
func changedLines(start int, old, replacement string) (int, string, string) {
	from, to := strings.SplitAfter(old, "\n"), strings.SplitAfter(replacement, "\n")
	for len(from) > 0 && len(to) > 0 && from[0] == to[0] {
		start += len(from[0])
		from, to = from[1:], to[1:]
	}
	for len(from) > 0 && len(to) > 0 && from[len(from)-1] == to[len(to)-1] {
		from, to = from[:len(from)-1], to[:len(to)-1]
	}
	return start, strings.Join(from, ""), strings.Join(to, "")
}

// findUnique returns the offset of a passage that occurs exactly once. Its errors tell the model how to try again.
func findUnique(text, passage string) (int, error) {
	lineOf := func(at int) int { return strings.Count(text[:at], "\n") + 1 }
	first := strings.Index(text, passage)
	if first < 0 {
		opening, _, _ := strings.Cut(strings.TrimSpace(passage), "\n")
		if at := strings.Index(text, opening); at >= 0 && opening != "" {
			return 0, fmt.Errorf("old_text is not in it, though its start is on line %d; "+
				"read from there, and copy the text exactly, with its spaces", lineOf(at))
		}
		return 0, errors.New("old_text is not in it; read the file, and copy the text exactly")
	}
	if last := strings.LastIndex(text, passage); last != first {
		return 0, fmt.Errorf("old_text is in it more than once, first on line %d and last on line %d; "+
			"add some of the text around it", lineOf(first), lineOf(last))
	}
	return first, nil
}
