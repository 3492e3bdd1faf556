package system

import (
	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/shirou/gopsutil/v4/mem"
)

// Memory is an amount of RAM, in bytes. Its zero value means that the amount is unknown.
type Memory struct {
	Total int64
	Free  int64 // what a program can take without making others swap
}

// RAM returns the memory that this process and its children may use, within a container's limit if there is one.
func RAM() Memory {
	machine, err := mem.VirtualMemory()
	if err != nil {
		return Memory{}
	}
	total := machine.Total
	if limit, err := memlimit.FromCgroup(); err == nil {
		total = min(total, limit)
	}
	return Memory{Total: int64(total), Free: int64(min(machine.Available, total))}
}
