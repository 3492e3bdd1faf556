//go:build unix

package process

import (
	"os"
	"syscall"
)

func kill(p *os.Process) {
	if p.Pid > 1 { // a released process has pid -1, and kill(1) would hit init
		_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // it fails only if the group is gone
	}
}
