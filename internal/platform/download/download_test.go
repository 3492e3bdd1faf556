package download_test

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"precis/internal/lab"
	"precis/internal/platform/download"
)

var weights = []byte(strings.Repeat("weights ", 50000))

const half = 200000

// published returns a mirror with one file, and a path to save it to.
func published(t *testing.T) (*lab.Mirror, download.File, string) {
	mirror := lab.NewMirror(t)
	mirror.Upload("a/b", "w", weights)
	file := download.File{
		URL: mirror.URL + "/a/b/resolve/main/w", Size: int64(len(weights)), SHA256: fmt.Sprintf("%x", sha256.Sum256(weights)),
	}
	return mirror, file, filepath.Join(t.TempDir(), "w")
}

func save(t *testing.T, file download.File, path string) error {
	return file.Save(t.Context(), path, func(int64, int64) {})
}

func isWhole(t *testing.T, path string) {
	t.Helper()
	lab.True(t, bytes.Equal(lab.Must(os.ReadFile(path))(t), weights), "the file differs")
}

func isAbsent(t *testing.T, path string) {
	t.Helper()
	_, err := os.Stat(path)
	lab.Fails(t, err)
}

func TestADownloadThatBrokeOffGoesOnInALaterRun(t *testing.T) {
	mirror, file, path := published(t)
	mirror.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("Range") != "" {
			w.WriteHeader(http.StatusBadGateway)
			return true
		}
		w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
		_, _ = w.Write(weights[:half])
		return true
	})
	lab.Fails(t, save(t, file, path), "502")
	isAbsent(t, path)
	lab.Equal(t, "missing", file.Missing(path), int64(len(weights)-half))

	mirror.Intercept(nil)
	lab.OK(t, save(t, file, path))
	isWhole(t, path)
	lab.Equal(t, "requests that resumed", strings.Count(mirror.Requests(), "bytes=200000-"), 2)
}

func TestAServerThatDoesNotResumeOrSendsTooMuchStillServes(t *testing.T) {
	mirror, file, path := published(t)
	lab.OK(t, os.WriteFile(path+".part", weights[:half], 0o600))
	mirror.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		_, _ = w.Write(bytes.Repeat(weights, 2))
		return true
	})
	lab.OK(t, save(t, file, path))
	isWhole(t, path)
}

func TestASilentServerIsGivenUp(t *testing.T) {
	mirror, file, path := published(t)
	mirror.Intercept(func(_ http.ResponseWriter, r *http.Request) bool {
		<-r.Context().Done()
		return true
	})
	file.Stall = 50 * time.Millisecond
	lab.Fails(t, save(t, file, path), "cannot be reached", "went silent")
}

func TestAWrongDigestLeavesNothing(t *testing.T) {
	_, file, path := published(t)
	lab.OK(t, os.WriteFile(path+".part", []byte("another file's start"), 0o600))
	err := save(t, file, path)
	lab.True(t, errors.Is(err, download.ErrDigest), "got %v", err)
	isAbsent(t, path)
	lab.OK(t, save(t, file, path))
	isWhole(t, path)
}

func TestTwoProgramsFetchAFileOnce(t *testing.T) {
	mirror, file, path := published(t)
	failures := make([]error, 2)
	var both sync.WaitGroup
	for i := range failures {
		both.Go(func() { failures[i] = save(t, file, path) })
	}
	both.Wait()
	lab.OK(t, errors.Join(failures...))
	isWhole(t, path)
	lab.Equal(t, "requests", mirror.Requests(), "/a/b/resolve/main/w")
}

func TestAFileTooLargeForTheDiskIsNotBegun(t *testing.T) {
	mirror, file, path := published(t)
	file.Size = 1 << 60
	lab.Fails(t, save(t, file, path), "needs 1.2 EB more in "+filepath.Dir(path))
	lab.Equal(t, "requests", mirror.Requests(), "")
}

func TestNothingIsUnpackedOutsideItsFolder(t *testing.T) {
	for _, test := range []struct{ archive, name, content string }{
		{"a.tar.gz", "../outside", "x"},
		{"a.zip", "../outside", "x"},
		{"a.tar.gz", "b/link", "-> ../../outside"},
		{"a.tar.gz", "link", "-> /outside"},
	} {
		dir := t.TempDir()
		archive := filepath.Join(dir, test.archive)
		packed := lab.Archive(t, archive, map[string][]byte{test.name: []byte(test.content)})
		lab.OK(t, os.WriteFile(archive, packed, 0o600))
		lab.Fails(t, download.Unpack(archive, filepath.Join(dir, "inside")), "escapes")
		isAbsent(t, filepath.Join(dir, "outside"))
	}
}
