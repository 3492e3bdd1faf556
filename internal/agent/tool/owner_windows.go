package tool

import (
	"io/fs"
	"os"
)

// keepOwner does nothing on Windows, where a new file inherits its permissions from its folder.
func keepOwner(*os.File, fs.FileInfo) {}
