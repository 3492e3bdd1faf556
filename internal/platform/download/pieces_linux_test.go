package download_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"precis/internal/lab"
	"precis/internal/platform/download"
)

// hole makes a file of zeros that takes no room.
func hole(t *testing.T, path string, size int64) string {
	lab.OK(t, os.WriteFile(path, nil, 0o600))
	lab.OK(t, os.Truncate(path, size))
	return path
}

func TestAHugeFileComesInBoundedPieces(t *testing.T) {
	const size = download.MaxWhole + 70_000_000
	source := lab.Must(os.Open(hole(t, filepath.Join(t.TempDir(), "source"), size)))(t)
	defer func() { _ = source.Close() }()
	mirror := lab.NewMirror(t)
	mirror.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if asked := r.Header.Get("Range"); asked == "" || strings.HasSuffix(asked, "-") {
			w.WriteHeader(http.StatusBadRequest)
		} else {
			http.ServeContent(w, r, "", time.Time{}, source)
		}
		return true
	})
	path := filepath.Join(t.TempDir(), "w")
	hole(t, path+".part", download.MaxWhole)
	lab.OK(t, save(t, download.File{URL: mirror.URL + "/w", Size: size}, path))
	lab.Equal(t, "size", lab.Must(os.Stat(path))(t).Size(), size)
	lab.Equal(t, "requests", mirror.Requests(), "/w bytes=50000000000-50067108863\n/w bytes=50067108864-50069999999")
}
