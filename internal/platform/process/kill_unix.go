//go:build unix

package process

import (
	"os"
	"syscall"
)

func kill(p *os.Process) {
	if p.Pid > 1 { // a released process has -1, which would name another
		_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // it fails only if the group is gone
	}
}
