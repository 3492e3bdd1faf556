package tool

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
)

const (
	newFileMode = 0o644
	keptMode    = fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky
)

// writeWhole gives a file new content all at once, so that a crash or a full disk leaves the old one. It keeps the
// file's mode and owner, and a link to the file stays a link.
func (w *Workspace) writeWhole(name string, content []byte) error {
	name, err := w.linkedFile(name)
	if err != nil {
		return err
	}
	present, _ := w.root.Stat(name) // nil for a new file
	mode := fs.FileMode(newFileMode)
	if present != nil {
		mode = present.Mode().Perm()
		if err := w.mayWrite(name, mode); err != nil {
			return err
		}
	}
	draft := path.Join(path.Dir(name), ".precis-"+rand.Text())
	file, err := w.root.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = errors.Join(fill(file, content, present), file.Close())
	if err == nil {
		err = w.root.Rename(draft, name)
	}
	if err != nil {
		_ = w.root.Remove(draft) // the first error is the one to tell
	}
	return err
}

func fill(file *os.File, content []byte, like fs.FileInfo) error {
	if _, err := file.Write(content); err != nil {
		return err
	}
	if like != nil {
		keepOwner(file, like)
		if err := file.Chmod(like.Mode() & keptMode); err != nil {
			return err
		}
	}
	return file.Sync()
}

// mayWrite refuses a read-only file, which a rename would replace all the same.
func (w *Workspace) mayWrite(name string, mode fs.FileMode) error {
	const anyWriter = 0o222
	if mode&anyWriter == 0 {
		return errors.New("it is read-only; ask the user whether it should change")
	}
	file, err := w.root.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	return file.Close()
}

// linkedFile returns the name that symbolic links lead to from name. That file need not exist.
func (w *Workspace) linkedFile(name string) (string, error) {
	target, err := filepath.EvalSymlinks(filepath.Join(w.dir, name))
	if err == nil {
		return w.local(target)
	}
	if _, err := w.root.Readlink(name); err == nil {
		return "", errors.New("it is a link to a file that does not exist; write to that file")
	}
	return name, nil
}
