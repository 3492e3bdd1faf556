package download_test

import (
	"os"
	"path/filepath"
	"testing"

	"precis/internal/lab"
)

func TestADiskThatFillsIsNamed(t *testing.T) {
	_, file, path := published(t)
	lab.OK(t, os.Symlink("/dev/full", path+".part"))
	lab.Fails(t, save(t, file, path), "the disk of "+filepath.Dir(path)+" is full")
	isAbsent(t, path)
}
