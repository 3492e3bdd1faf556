package tool

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do on Windows, where a new file takes its rights from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
