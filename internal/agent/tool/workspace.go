package tool

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"precis/internal/files/document"
)

// maxFile is the size in bytes of the largest file that a tool reads.
const maxFile = 32 << 20

// Workspace is the one folder that tools may touch. No path leads out of it, whether by ".." or by a symbolic link.
type Workspace struct {
	dir  string // absolute, with links resolved
	root *os.Root

	readings *readings
	writing  sync.Mutex // held from checking a file's snapshot to writing it
}

// OpenWorkspace opens the folder dir. The caller must Close it.
func OpenWorkspace(dir string) (*Workspace, error) {
	resolved, err := filepath.Abs(dir)
	if err == nil {
		resolved, err = filepath.EvalSymlinks(resolved)
	}
	w := &Workspace{dir: resolved, readings: newReadings()}
	if err == nil {
		w.root, err = os.OpenRoot(resolved)
	}
	if err != nil {
		return nil, fmt.Errorf("the workspace cannot be opened: %w; give an existing folder with --workspace", err)
	}
	return w, nil
}

// Close releases the folder.
func (w *Workspace) Close() error { return w.root.Close() }

// Tools returns the tools that work in w.
func (w *Workspace) Tools() Set {
	const path = `"path":{"type":"string"}`
	const encoding = `,"encoding":{"type":"string"}` // it needs no description: a result says when to give it
	object := func(required, properties string) string {
		if required != "" {
			required = `,"required":[` + required + `]`
		}
		return `{"type":"object","properties":{` + properties + `}` + required + `}`
	}
	return Set{
		{Name: "read_file", Description: "Read a file or document.", Run: Typed(w.readFile),
			Parameters: object(`"path"`, path+`,"first_line":{"type":"integer"},"last_line":{"type":"integer"}`+encoding)},
		{Name: "list_files", Description: "List a folder.", Run: Typed(w.listFiles),
			Parameters: object(``, path+`,"recursive":{"type":"boolean"}`)},
		{Name: "grep", Description: "Search files for a regular expression.", Run: Typed(w.grep),
			Parameters: object(`"pattern"`, `"pattern":{"type":"string"},`+path+encoding)},
		{Name: "parse_json", Description: "Read part of a JSON file, such as items.0.name.",
			Run:        Typed(w.parseJSON),
			Parameters: object(`"path"`, path+`,"query":{"type":"string"}`)},
		{Name: "query_db", Description: "Run a SELECT on a SQLite file.", Run: Typed(w.queryDB),
			Parameters: object(`"path","sql"`, path+`,"sql":{"type":"string"}`)},
		{Name: "write_file", Description: "Create or replace a file.", Plan: typedPlan(w.planWrite), Approval: true,
			Parameters: object(`"path","content"`, path+`,"content":{"type":"string"}`+encoding)},
		{Name: "edit_file", Description: "Replace a passage of a file.",
			Plan: typedPlan(w.planEdit), Approval: true,
			Parameters: object(`"path","old_text","new_text"`,
				path+`,"old_text":{"type":"string"},"new_text":{"type":"string"}`+encoding)},
		{Name: "bash", Description: "Run a shell command.", Run: Typed(w.bash), Approval: true,
			Parameters: object(`"command"`, `"command":{"type":"string"}`)},
	}
}

// local returns path relative to the workspace, with slashes. Symbolic links are checked later, by os.Root.
func (w *Workspace) local(path string) (string, error) {
	relative := filepath.Clean(path)
	if filepath.IsAbs(path) {
		relative, _ = filepath.Rel(w.dir, path) // "" if there is no such path, which is not local
	}
	if !filepath.IsLocal(relative) {
		return "", outside(path)
	}
	return filepath.ToSlash(relative), nil
}

func outside(path string) error {
	return fmt.Errorf("%s is outside the workspace; use a path inside it", path)
}

// explain rewords a file error for the model, without the workspace's absolute path.
func explain(path string, err error) error {
	if cause := new(fs.PathError); errors.As(err, &cause) {
		err = cause.Err
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return fmt.Errorf("there is no %s; list the folder first", path)
	case strings.Contains(err.Error(), "escapes from parent"):
		return outside(path)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// file returns the local path and size of a regular file. Opening anything else, such as a FIFO, could block forever.
func (w *Workspace) file(path string) (string, int64, error) {
	if path == "" {
		return "", 0, missing("path")
	}
	name, err := w.local(path)
	if err != nil {
		return "", 0, err
	}
	info, err := w.root.Stat(name)
	if err != nil {
		return "", 0, explain(path, err)
	}
	if !info.Mode().IsRegular() {
		return "", 0, fmt.Errorf("%s is not a file; for a folder use list_files", path)
	}
	return name, info.Size(), nil
}

// read returns a file's text. HTML stays source, so that the model can edit it. The encoding may be "".
func (w *Workspace) read(ctx context.Context, path, encoding string) (document.Reading, error) {
	name, size, err := w.file(path)
	if err != nil {
		return document.Reading{}, err
	}
	if size > maxFile {
		return document.Reading{},
			fmt.Errorf("%s is larger than the limit of %d MB; take a part of it with bash", path, maxFile>>20)
	}
	content, err := w.root.ReadFile(name)
	if err != nil {
		return document.Reading{}, explain(path, err)
	}
	reading, err := w.readings.read(ctx, content, encoding)
	if err != nil {
		return document.Reading{}, explain(path, err)
	}
	return reading, nil
}
