//go:build unix

package lab

import "syscall"

// Freeze stops the engine where it is, with its connections open, until thaw is called.
func (e *Engine) Freeze() (thaw func()) {
	OK(e.t, e.command.Process.Signal(syscall.SIGSTOP))
	return func() { OK(e.t, e.command.Process.Signal(syscall.SIGCONT)) }
}
