package cli

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"

	"github.com/spf13/pflag"

	"precis/internal/store"
)

// dataOptions are the flags that locate the database.
type dataOptions struct{ dir, url string }

func addDataFlags(f *pflag.FlagSet) *dataOptions {
	o := new(dataOptions)
	f.StringVar(&o.dir, "data", dataDir(), "the folder `DIR` that holds the conversations")
	f.StringVar(&o.url, "database", "",
		"the `URL` of a PostgreSQL database that holds them instead, and that several servers may share")
	return o
}

func (o *dataOptions) open(ctx context.Context) (*store.Store, error) {
	if o.url != "" {
		return store.OpenPostgres(ctx, o.url)
	}
	return store.Open(ctx, o.dir)
}

// openExisting is open for a command that only reads. It fails on a mistyped folder, where open would create it.
func (o *dataOptions) openExisting(ctx context.Context) (*store.Store, error) {
	if _, err := os.Stat(filepath.Join(o.dir, store.File)); err != nil && o.url == "" {
		return nil, fmt.Errorf("%s holds no conversations; give the server's folder with --data", o.dir)
	}
	return o.open(ctx)
}

// dataDir returns the platform's usual place for a program's data.
func dataDir() string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		if dir, err := os.UserConfigDir(); err == nil {
			return filepath.Join(dir, "precis")
		}
	}
	if dir := os.Getenv("XDG_DATA_HOME"); dir != "" {
		return filepath.Join(dir, "precis")
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".local", "share", "precis")
	}
	return "precis-data"
}
