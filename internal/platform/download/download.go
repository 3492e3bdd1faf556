// Package download fetches files. A download resumes after an interruption, is checked against its digest, and
// appears at its path atomically.
package download

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

// maxRead bounds an answer that is read into memory, such as a list of files.
const maxRead = 32 << 20

// A file of over MaxWhole bytes is fetched in pieces, as Hugging Face's servers may refuse to send it in one answer.
// See huggingface/xet-core issue 238.
const (
	MaxWhole  = 50_000_000_000
	pieceSize = 64 << 20
)

// lockRetryDelay is how often Lock retries while another process holds the lock.
const lockRetryDelay = 200 * time.Millisecond

var errStalled = errors.New("it went silent")

// File is something to fetch.
type File struct {
	URL    string
	Token  string        // a bearer token, which is not passed on to other hosts
	SHA256 string        // empty if none is published
	Size   int64         // 0 if not known
	Stall  time.Duration // the idle timeout; zero means a minute
}

// Progress is called with the number of bytes downloaded so far. The total is 0 if it is not known.
type Progress func(done, total int64)

func (f File) stall() time.Duration { return cmp.Or(f.Stall, time.Minute) }

// Read returns a small file's content.
func (f File) Read(ctx context.Context) ([]byte, error) {
	content, _, err := f.read(ctx)
	return content, err
}

func (f File) read(ctx context.Context) ([]byte, http.Header, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, f.stall(), errStalled)
	defer cancel()
	response, err := f.get(ctx, "")
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = response.Body.Close() }()
	content, err := io.ReadAll(io.LimitReader(response.Body, maxRead))
	return content, response.Header, err
}

// rangeFrom returns the Range header that asks for what follows an offset, or "" to ask for the whole file.
func (f File) rangeFrom(offset int64) string {
	switch {
	case f.Size > MaxWhole:
		return fmt.Sprintf("bytes=%d-%d", offset, min(offset+pieceSize, f.Size)-1)
	case offset > 0:
		return fmt.Sprintf("bytes=%d-", offset)
	}
	return ""
}

func (f File) get(ctx context.Context, byteRange string) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.URL, nil)
	if err != nil {
		return nil, err
	}
	if f.Token != "" {
		request.Header.Set("Authorization", "Bearer "+f.Token)
	}
	if byteRange != "" {
		request.Header.Set("Range", byteRange)
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return nil, unreachable(request.URL, err)
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		_ = response.Body.Close()
		return nil, &StatusError{Host: response.Request.URL.Host, Status: response.StatusCode, Header: response.Header}
	}
	return response, nil
}

// Missing returns how many bytes a Save to path has still to fetch, as far as that is known.
func (f File) Missing(path string) int64 {
	if exists(path) {
		return 0
	}
	if part, err := os.Stat(partialPath(path)); err == nil {
		return max(f.Size-part.Size(), 0)
	}
	return f.Size
}

func partialPath(path string) string { return path + ".part" }

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Save fetches the file to path, which appears only once it is whole and matches its digest.
// It resumes a partial download, also one left by an earlier run.
func (f File) Save(ctx context.Context, path string, progress Progress) error {
	if exists(path) {
		return nil
	}
	unlock, err := Lock(ctx, path)
	if err != nil {
		return err
	}
	defer unlock()
	if exists(path) {
		return nil // another program has fetched it meanwhile
	}
	if err := CheckSpace(filepath.Dir(path), f.Missing(path)); err != nil {
		return err
	}
	part := partialPath(path)
	if err := f.fetchAll(ctx, part, progress); err != nil {
		return err
	}
	if err := f.verify(part); err != nil {
		return err
	}
	return os.Rename(part, path)
}

// Lock takes an inter-process lock on the file or folder at path, and creates path's parent folder.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return nil, wrapDiskFull(path, err)
	}
	lock := flock.New(filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".lock"))
	if _, err := lock.TryLockContext(ctx, lockRetryDelay); err != nil {
		return nil, wrapDiskFull(path, err)
	}
	return func() { _ = lock.Unlock() }, nil // it is released on exit in any case
}

// fetchAll downloads the rest of the file part. It asks again for as long as each answer brings more of it.
func (f File) fetchAll(ctx context.Context, part string, progress Progress) error {
	file, err := os.OpenFile(part, os.O_WRONLY|os.O_CREATE, 0o644)
	if err != nil {
		return wrapDiskFull(part, err)
	}
	defer func() { _ = file.Close() }() // Sync reports write errors
	have, err := file.Seek(0, io.SeekEnd)
	for err == nil && (f.Size == 0 || have < f.Size) {
		reached, failure := f.fetchFrom(ctx, file, have, progress)
		if failure == nil {
			break
		}
		if reached <= have || ctx.Err() != nil {
			err = failure
		}
		have = reached
	}
	if err == nil {
		err = file.Sync()
	}
	return wrapDiskFull(part, err)
}

// fetchFrom makes one range request from the offset have, and returns the offset that it reached.
func (f File) fetchFrom(ctx context.Context, file *os.File, have int64, progress Progress) (int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	watchdog := time.AfterFunc(f.stall(), func() { cancel(errStalled) })
	defer watchdog.Stop()
	response, err := f.get(ctx, f.rangeFrom(have))
	if Status(err) == http.StatusRequestedRangeNotSatisfiable {
		return have, nil // the file seems complete, which verify will check
	}
	if err != nil {
		return have, err
	}
	defer func() { _ = response.Body.Close() }()

	done := have
	if response.StatusCode == http.StatusOK {
		done = 0 // the server ignored the range
	}
	total := f.Size
	if total == 0 && response.ContentLength > 0 {
		total = done + response.ContentLength
	}
	out := io.NewOffsetWriter(file, done)
	counted := counter(func(n int) {
		watchdog.Reset(f.stall())
		done += int64(n)
		progress(done, total)
	})
	_, err = io.Copy(io.MultiWriter(out, counted), io.LimitReader(response.Body, cmp.Or(total, math.MaxInt64)-done))
	if err == nil && done < total {
		err = io.ErrUnexpectedEOF
	}
	if err != nil {
		return done, fmt.Errorf("the download from %s broke off (%w)", response.Request.URL.Host, err)
	}
	return done, nil
}

// counter is a writer that only reports the size of each write.
type counter func(n int)

func (c counter) Write(chunk []byte) (int, error) {
	c(len(chunk))
	return len(chunk), nil
}

// verify removes the file at path if it is not the published one.
func (f File) verify(path string) error {
	if f.SHA256 == "" {
		return nil
	}
	digest, err := digestOf(path)
	if err != nil || strings.EqualFold(digest, f.SHA256) {
		return err
	}
	return errors.Join(ErrDigest, os.Remove(path))
}

func digestOf(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }() // it was only read
	sum := sha256.New()
	_, err = io.Copy(sum, file)
	return hex.EncodeToString(sum.Sum(nil)), err
}
