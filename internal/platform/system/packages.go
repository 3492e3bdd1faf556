// Package system tells what this machine has: its package manager, its memory and its GPUs.
package system

import (
	"os"
	"runtime"
	"strings"
)

// Packages names one thing as each package manager knows it. A name is empty where that manager has none.
type Packages struct {
	Apt, Dnf, Pacman, Zypper, Apk, Brew string
}

// Install returns the command that installs packages on this machine, or "" if none is known.
func Install(packages Packages) string {
	if runtime.GOOS == "darwin" {
		return command("brew install", packages.Brew)
	}
	release, _ := os.ReadFile("/etc/os-release") // without it, the system is unknown
	install := installOn(string(release), packages)
	if install == "" || os.Geteuid() == 0 {
		return install
	}
	return "sudo " + install
}

// installOn is Install for the Linux that an os-release file describes.
func installOn(release string, packages Packages) string {
	for _, family := range families(release) {
		switch family {
		case "debian", "ubuntu":
			return command("apt-get install", packages.Apt)
		case "fedora", "rhel":
			return command("dnf install", packages.Dnf)
		case "arch":
			return command("pacman -S", packages.Pacman)
		case "suse", "opensuse":
			return command("zypper install", packages.Zypper)
		case "alpine":
			return command("apk add", packages.Apk)
		}
	}
	return ""
}

// families returns a distribution's name, and the names of those that it derives from.
func families(release string) []string {
	var names []string
	for line := range strings.Lines(release) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if key == "ID" || key == "ID_LIKE" {
			names = append(names, strings.Fields(strings.Trim(value, `"'`))...)
		}
	}
	return names
}

func command(verb, name string) string {
	if name == "" {
		return ""
	}
	return verb + " " + name
}
