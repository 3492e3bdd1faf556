package download

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/dustin/go-humanize"
	"github.com/shirou/gopsutil/v4/disk"
)

// ErrDigest says that a file is not the one that was published.
var ErrDigest = errors.New("what arrived does not match its published SHA-256 digest, and was removed")

// StatusError is an HTTP answer other than success.
type StatusError struct {
	Host   string
	Status int
	Header http.Header
}

func (r *StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", r.Host, r.Status, http.StatusText(r.Status))
}

// Status returns the status of the Refusal in err, or 0.
func Status(err error) int {
	if failure, ok := errors.AsType[*StatusError](err); ok {
		return failure.Status
	}
	return 0
}

// DiskFullError says that there is no room for a file.
type DiskFullError struct {
	Dir          string
	Needed, Free int64 // both 0 if it was a write that failed
}

func (d *DiskFullError) Error() string {
	if d.Needed == 0 {
		return fmt.Sprintf("the disk of %s is full", d.Dir)
	}
	return fmt.Sprintf("it needs %s more in %s, and that disk has %s free",
		humanize.Bytes(uint64(d.Needed)), d.Dir, humanize.Bytes(uint64(d.Free)))
}

// CheckSpace fails with DiskFullError unless the disk of the folder dir has needed bytes free.
func CheckSpace(dir string, needed int64) error {
	usage, err := disk.Usage(dir)
	if err != nil || usage.Total == 0 {
		return nil // some network disks report no size; a write will fail instead
	}
	if free := int64(usage.Free); free < needed {
		return &DiskFullError{Dir: dir, Needed: needed, Free: free}
	}
	return nil
}

// Windows's error codes for a full disk.
const (
	windowsHandleDiskFull = syscall.Errno(39)
	windowsDiskFull       = syscall.Errno(112)
)

// wrapDiskFull returns err, or DiskFullError if that is why path could not be written.
func wrapDiskFull(path string, err error) error {
	number, _ := errors.AsType[syscall.Errno](err)
	full := number == syscall.ENOSPC || number == syscall.EDQUOT
	if runtime.GOOS == "windows" {
		full = number == windowsDiskFull || number == windowsHandleDiskFull
	}
	if full {
		return &DiskFullError{Dir: filepath.Dir(path)}
	}
	return err
}

// unreachable names the host that failed, which after a redirect is not the one that was asked, and the root cause.
// It leaves out the URL, which may hold a signature.
func unreachable(asked *url.URL, err error) error {
	host := asked.Host
	if failure, ok := errors.AsType[*url.Error](err); ok {
		if address, err := url.Parse(failure.URL); err == nil {
			host = address.Host
		}
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return fmt.Errorf("%s cannot be reached (%w)", host, err)
}
