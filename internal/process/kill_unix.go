//go:build unix

package process

import (
	"os"
	"syscall"
)

func kill(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) } // it fails only if the group is gone
