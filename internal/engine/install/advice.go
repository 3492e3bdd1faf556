package install

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"

	"precis/internal/platform/download"
)

// withAdvice adds the user's next step to a download error. setting is the flag or variable that chooses the folder.
func withAdvice(err error, setting string) error {
	_, full := errors.AsType[*download.DiskFullError](err)
	_, unwritable := errors.AsType[*fs.PathError](err)
	switch {
	case full:
		return fmt.Errorf("%w. Free some space, or choose another folder with %s", err, setting)
	case unwritable:
		return fmt.Errorf("%w. Check that folder, or choose another with %s", err, setting)
	case errors.Is(err, download.ErrDigest):
		return fmt.Errorf("%w. Try again; if it repeats, a mirror or a proxy is changing the file", err)
	case download.Status(err) == http.StatusTooManyRequests, download.Status(err) >= http.StatusInternalServerError:
		return fmt.Errorf("%w. Try again in a few minutes", err)
	}
	return fmt.Errorf("%w. Check the network, HTTPS_PROXY if you need a proxy, and the address of any mirror; "+
		"the download will resume", err)
}
