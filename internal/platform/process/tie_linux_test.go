package process

import "syscall"

// withoutDeathSignal makes Linux behave as the other systems do.
func withoutDeathSignal(attributes *syscall.SysProcAttr) *syscall.SysProcAttr {
	attributes.Pdeathsig = 0
	return attributes
}
