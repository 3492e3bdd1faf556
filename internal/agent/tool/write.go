package tool

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"
	"time"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/files/document"
	"precis/internal/text/plain"
)

// snapshot is a file's state at one moment. It detects a change between planning a write and making it.
type snapshot struct {
	name     string // within the workspace
	exists   bool
	size     int
	content  []byte    // nil if it is larger than maxFile
	modified time.Time // set only if it is larger than maxFile
}

func (v *snapshot) equal(other *snapshot) bool {
	return v.exists == other.exists && v.size == other.size && v.modified.Equal(other.modified) &&
		bytes.Equal(v.content, other.content)
}

// snapshot returns the current state of the file at path, which need not exist.
func (w *Workspace) snapshot(path string) (*snapshot, error) {
	if path == "" {
		return nil, missing("path")
	}
	name, err := w.local(path)
	if err != nil {
		return nil, err
	}
	info, err := w.root.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return &snapshot{name: name}, nil
	case err != nil:
		return nil, explain(path, err)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s exists and is not a file", path)
	case info.Size() > maxFile:
		return &snapshot{name: name, exists: true, size: int(info.Size()), modified: info.ModTime()}, nil
	}
	content, err := w.root.ReadFile(name)
	if err != nil {
		return nil, explain(path, err)
	}
	return &snapshot{name: name, exists: true, size: len(content), content: content}, nil
}

func (w *Workspace) planWrite(a struct {
	Path     string
	Content  *string
	Encoding string
}) (Plan, error) {
	present, err := w.snapshot(a.Path)
	if err != nil {
		return Plan{}, err
	}
	if a.Content == nil {
		return Plan{}, missing("content")
	}
	if document.IsConverted(present.content) {
		return Plan{}, convertedError(a.Path)
	}
	file, err := decodeForWriting(present.content, a.Encoding, *a.Content)
	if errors.Is(err, plain.ErrBinary) {
		binary := plain.File{Text: string(present.content)} // it has no encoding or line ends to keep
		return w.planText(present, binary, a.Encoding, *a.Content)
	}
	if err != nil {
		return Plan{}, explain(a.Path, err)
	}
	return w.planText(present, file, a.Encoding, file.WithLineEnds(*a.Content))
}

// decodeForWriting decodes a file that is to get newText, and refuses if writing it could corrupt the file. That is so
// if the encoding does not fit the file's bytes, or if it is only a guess and newText is not ASCII, which alone has the
// same bytes in every encoding that can be guessed.
func decodeForWriting(content []byte, named, newText string) (plain.File, error) {
	file, err := plain.Decode(content, named)
	if err != nil {
		return file, err
	}
	if again, err := file.Encode(file.Text); err != nil || !bytes.Equal(again, content) {
		return file, fmt.Errorf("it has bytes that are not valid in %s; give its right encoding, or change it with bash",
			cmp.Or(file.ReadAs, "UTF-16"))
	}
	isGuess := file.ReadAs != "" && named == ""
	if isGuess && strings.ContainsFunc(newText, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return file, fmt.Errorf("it is not UTF-8, and %s is only a guess; "+
			"call again with the encoding in which it reads right", file.ReadAs)
	}
	return file, nil
}

func convertedError(path string) error {
	return fmt.Errorf("%s is a document or an archive, which text would ruin; write to another name", path)
}

// planText plans to give a file new text in its own encoding. The plan shows the diff, and fails if the file changes
// before it runs.
func (w *Workspace) planText(present *snapshot, file plain.File, named, text string) (Plan, error) {
	next, err := file.Encode(text)
	if err != nil {
		return Plan{}, explain(present.name, err)
	}
	rewrite := &chat.Rewrite{Path: present.name, Replaces: present.exists, Size: present.size}
	if present.exists {
		compare(rewrite, file, text)
	}
	result := fmt.Sprintf("Wrote %s to %s.", chat.Plural(len(next), "byte"), present.name)
	if file.ReadAs == "" && named != "" && !strings.HasPrefix(strings.ToLower(named), "utf") {
		result += " It is Unicode; encoding applies only to an existing file that is not."
	}
	run := func(context.Context) (string, error) {
		if err := w.replace(present, next); err != nil {
			return "", err
		}
		return result, nil
	}
	return Plan{Rewrite: rewrite, run: run}, nil
}

func (w *Workspace) replace(shown *snapshot, next []byte) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	name := shown.name
	now, err := w.snapshot(name)
	if err != nil {
		return err
	}
	if !now.equal(shown) {
		return fmt.Errorf("%s changed while this call waited for approval, so nothing was written; read it again", name)
	}
	if err := w.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return explain(name, err)
	}
	if err := w.writeAtomically(name, next); err != nil {
		return explain(name, err)
	}
	return nil
}
