package process

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

func attributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

// jobs holds the windows.Handle of each tied *os.Process's job object. Closing it kills all in the job, and Windows
// closes it when this process ends.
var jobs sync.Map

// tie puts p in a job of its own, which its later children inherit. One job for this whole process would also kill
// what is meant to stay, such as a browser that a launched agent has opened.
func tie(p *os.Process) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return
	}
	if killOnClose(job) != nil || assign(job, p) != nil {
		_ = windows.CloseHandle(job)
		return
	}
	jobs.Store(p, job)
}

func killOnClose(job windows.Handle) error {
	limits := new(windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION)
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	var pinner runtime.Pinner // the call takes the address as a number, so the value must stay where it is
	pinner.Pin(limits)
	defer pinner.Unpin()
	_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(limits)), uint32(unsafe.Sizeof(*limits)))
	return err
}

func assign(job windows.Handle, p *os.Process) (err error) {
	gone := p.WithHandle(func(handle uintptr) { err = windows.AssignProcessToJobObject(job, windows.Handle(handle)) })
	return cmp.Or(gone, err)
}

func kill(p *os.Process) {
	if job, tied := jobs.LoadAndDelete(p); tied {
		_ = windows.TerminateJobObject(job.(windows.Handle), 1) // closing alone would have them exit with success
		_ = windows.CloseHandle(job.(windows.Handle))
		return
	}
	if !errors.Is(p.Signal(syscall.Signal(0)), syscall.EINVAL) { // once it is waited for, the id may be reused
		_ = exec.Command("taskkill", "/T", "/F", "/PID", strconv.Itoa(p.Pid)).Run()
	}
}
