//go:build !linux

package process

import "syscall"

func withoutDeathSignal(attributes *syscall.SysProcAttr) *syscall.SysProcAttr { return attributes }
