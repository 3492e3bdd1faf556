package transfer

import (
	"fmt"
	"testing"
	"testing/fstest"

	"precis/internal/lab"
)

func TestAFolderOfTooManyFilesIsRefused(t *testing.T) {
	folder, empty := fstest.MapFS{}, &fstest.MapFile{}
	for i := range MaxMembers + 1 {
		folder[fmt.Sprint(i)] = empty
	}
	_, _, err := folderMembers(folder)
	lab.Fails(t, err, "a folder may hold 200,000 files")
}
