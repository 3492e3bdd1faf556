//go:build unix

package process

import (
	"os"
	"os/exec"
	"sync"
	"syscall"
)

// pipe holds both its ends, since the garbage collector closes a file that nothing refers to.
type pipe struct{ read, write *os.File }

// lifeline is a pipe that is never written to. Only this process has its writing end, so its readers see it end
// exactly when this process does.
var lifeline = sync.OnceValues(func() (pipe, error) {
	read, write, err := os.Pipe()
	return pipe{read, write}, err
})

// watcherScript waits for its input to end, and then kills its own group. It sits out the signals that a script may
// send to that group.
const watcherScript = `trap '' HUP INT QUIT TERM; read -r line; kill -s KILL 0`

// tie adds a shell to p's group, which watches the lifeline. Linux's death signal is not enough even there, as it
// spares the child's own children.
func tie(p *os.Process) {
	line, err := lifeline()
	if err != nil {
		return
	}
	watcher := exec.Command("/bin/sh", "-c", watcherScript)
	watcher.Stdin = line.read
	watcher.Env = []string{} // it needs none of our keys
	watcher.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: p.Pid}
	if watcher.Start() == nil {
		go func() { _ = watcher.Wait() }() // it is killed with the group
	}
}

func kill(p *os.Process) {
	if p.Pid > 1 { // a released process has pid -1, and kill(1) would hit init
		_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // it fails only if the group is gone
	}
}

// QuoteForBatchFile does nothing on this system, which hands a program its arguments one by one.
func QuoteForBatchFile(*exec.Cmd) {}
