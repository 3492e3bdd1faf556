//go:build unix

package tool

import (
	"io/fs"
	"os"
	"syscall"
)

// keepOwner gives file the group and the owner of another, as far as this user may.
func keepOwner(file *os.File, like fs.FileInfo) {
	const unchanged = -1
	if stat, ok := like.Sys().(*syscall.Stat_t); ok {
		_ = file.Chown(unchanged, int(stat.Gid))
		_ = file.Chown(int(stat.Uid), unchanged)
	}
}
