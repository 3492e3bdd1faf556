package store

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// File is the name of the database in the data folder.
const File = "precis.db"

// Claim makes this process the one server on the folder dir until release is called, or the process ends.
// A server keeps logs in memory, so two would number their entries alike. Import, export and backup need no claim.
func Claim(dir string) (release func() error, err error) {
	if _, err := create(dir); err != nil {
		return nil, unusable(err)
	}
	lock := flock.New(filepath.Join(dir, "server.lock"))
	mine, err := lock.TryLock()
	if err != nil {
		return nil, unusable(err)
	}
	if !mine {
		return nil, fmt.Errorf("another Précis is serving %s; stop it, or choose another folder with --data", dir)
	}
	return lock.Close, nil
}

// create makes the folder and an empty file private to their owner. SQLite gives its other files the same mode.
func create(dir string) (string, error) {
	path, err := filepath.Abs(filepath.Join(dir, File))
	if err != nil {
		return "", err
	}
	if err := privateFolder(dir); err != nil {
		return "", err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return "", err
	}
	return path, file.Close()
}

// privateFolder makes dir, or adopts it if it is empty. One that holds other files is left as its owner has it.
func privateFolder(dir string) error {
	if files, err := os.ReadDir(dir); err == nil && len(files) == 0 {
		_ = os.Chmod(dir, 0o700) // a volume may not be ours to change, and the files in it are private anyway
	}
	return os.MkdirAll(dir, 0o700)
}

func unusable(err error) error {
	return fmt.Errorf("the data folder cannot be used: %w; choose another with --data", err)
}
