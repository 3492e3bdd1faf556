package tool

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"

	"precis/internal/chat"
	"precis/internal/files/document"
	"precis/internal/text/plain"
)

// version is a file as it was at one moment.
type version struct {
	name     string // within the workspace
	exists   bool
	size     int
	content  []byte    // unless it is over maxFile
	modified time.Time // only if it is
}

func (v *version) equal(other *version) bool {
	return v.exists == other.exists && v.size == other.size && v.modified.Equal(other.modified) &&
		bytes.Equal(v.content, other.content)
}

// version returns the file at path as it is now. It need not exist.
func (w *Workspace) version(path string) (*version, error) {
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
		return &version{name: name}, nil
	case err != nil:
		return nil, explain(path, err)
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s exists and is not a file", path)
	case info.Size() > maxFile:
		return &version{name: name, exists: true, size: int(info.Size()), modified: info.ModTime()}, nil
	}
	content, err := w.root.ReadFile(name)
	if err != nil {
		return nil, explain(path, err)
	}
	return &version{name: name, exists: true, size: len(content), content: content}, nil
}

func (w *Workspace) planWrite(a struct {
	Path    string
	Content *string
}) (Plan, error) {
	present, err := w.version(a.Path)
	if err != nil {
		return Plan{}, err
	}
	if a.Content == nil {
		return Plan{}, missing("content")
	}
	if document.IsConverted(present.content) {
		return Plan{}, convertedError(a.Path)
	}
	file, err := plain.Decode(present.content, "")
	if err != nil {
		return w.planRewrite(present, []byte(*a.Content)), nil // it has no form to keep, and the user is told so
	}
	next, err := file.Encode(file.WithLineEnds(*a.Content))
	if err != nil {
		return Plan{}, explain(a.Path, err)
	}
	return w.planRewrite(present, next), nil
}

func convertedError(path string) error {
	return fmt.Errorf("%s is a document or an archive, which text would ruin; write to another name", path)
}

// planRewrite is how every tool changes a file: the plan shows the difference, and holds only while the file is still
// the one that was compared.
func (w *Workspace) planRewrite(present *version, next []byte) Plan {
	rewrite := &chat.Rewrite{Path: present.name, Replaces: present.exists, Size: present.size}
	if present.exists {
		compare(rewrite, present.content, next)
	}
	return Plan{Rewrite: rewrite, run: func(context.Context) (string, error) { return w.replace(present, next) }}
}

func (w *Workspace) replace(shown *version, next []byte) (string, error) {
	w.writing.Lock()
	defer w.writing.Unlock()
	name := shown.name
	now, err := w.version(name)
	if err != nil {
		return "", err
	}
	if !now.equal(shown) {
		return "", fmt.Errorf("%s changed while this call waited for approval, so nothing was written; read it again", name)
	}
	if err := w.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return "", explain(name, err)
	}
	if err := w.writeWhole(name, next); err != nil {
		return "", explain(name, err)
	}
	return fmt.Sprintf("Wrote %s to %s.", chat.Plural(len(next), "byte"), name), nil
}
