package doctor

import (
	"context"
	"os"
	"runtime"

	"precis/internal/store"
)

// Data checks the data folder, and the database if there is one.
func Data(ctx context.Context, dir string, open func(context.Context) (*store.Store, error)) Finding {
	const check = "data"
	database, err := open(ctx)
	if err != nil {
		return found(Fail, check, "%v", err)
	}
	defer func() { _ = database.Close() }() // nothing was written
	if err := database.Check(ctx); err != nil {
		return found(Fail, check, "%v", err)
	}
	if shared(dir) {
		return found(Warn, check, "other users can list %s; make it private with chmod 700", dir)
	}
	return found(OK, check, "the database is whole, in format %d", store.Version())
}

// shared reports whether anyone but its owner may use a folder.
func shared(dir string) bool {
	if runtime.GOOS == "windows" {
		return false // its permissions do not show in a file's mode
	}
	const groupAndOthers = 0o077
	info, err := os.Stat(dir)
	return err == nil && info.Mode().Perm()&groupAndOthers != 0
}
