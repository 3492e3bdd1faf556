//go:build unix

package startup

import (
	"os/signal"
	"syscall"
)

// keepRunningInBackground makes a read of the terminal fail in a background job, where it would stop the server.
func keepRunningInBackground() { signal.Ignore(syscall.SIGTTIN) }
