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

// writeAtomically writes a temporary file and renames it over the old one, so a crash or a full disk leaves the old
// content. It keeps the file's mode and owner, and follows a symbolic link instead of replacing it.
func (w *Workspace) writeAtomically(name string, content []byte) error {
	name, err := w.resolveLinks(name)
	if err != nil {
		return err
	}
	present, _ := w.root.Stat(name) // nil for a new file
	mode := fs.FileMode(newFileMode)
	if present != nil {
		mode = present.Mode().Perm()
		if err := w.checkWritable(name, mode); err != nil {
			return err
		}
	}
	temporary := path.Join(path.Dir(name), ".precis-"+rand.Text())
	file, err := w.root.OpenFile(temporary, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	err = errors.Join(writeAndSync(file, content, present), file.Close())
	if err == nil {
		err = w.root.Rename(temporary, name)
	}
	if err != nil {
		_ = w.root.Remove(temporary) // the first error is the one to report
	}
	return err
}

func writeAndSync(file *os.File, content []byte, like fs.FileInfo) error {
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

// checkWritable refuses a read-only file, which a rename would otherwise replace.
func (w *Workspace) checkWritable(name string, mode fs.FileMode) error {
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

// resolveLinks returns the name of the file that symbolic links lead to from name, or name if it does not exist yet.
func (w *Workspace) resolveLinks(name string) (string, error) {
	target, err := filepath.EvalSymlinks(filepath.Join(w.dir, name))
	if err == nil {
		return w.local(target)
	}
	if _, err := w.root.Readlink(name); err == nil {
		return "", errors.New("it is a link to a file that does not exist; write to that file")
	}
	return name, nil
}
