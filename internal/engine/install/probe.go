package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/platform/process"
	"precis/internal/platform/system"
)

// probeTimeout is generous, since Metal compiles its kernels at the first start, and virus scanners read CUDA's.
const probeTimeout = 2 * time.Minute

// Server is a llama-server that has passed a probe.
type Server struct {
	Path    string
	Devices []Device // those that it is to use; none means the CPU
}

// Device is a GPU, as llama-server lists it.
type Device struct {
	Backend string // such as CUDA, Vulkan, Metal or ROCm
	Name    string
	Memory  system.Memory
}

// deviceDescription says where the server computes, such as "the GPU (NVIDIA GeForce RTX 4060, by CUDA)".
func (s Server) deviceDescription() string {
	if len(s.Devices) == 0 {
		return "the CPU"
	}
	var names []string
	for _, device := range s.Devices {
		names = append(names, device.Name)
	}
	return fmt.Sprintf("the GPU (%s, by %s)", strings.Join(names, " and "), s.Devices[0].Backend)
}

func (s Server) has(gpu GPU) bool {
	return slices.ContainsFunc(s.Devices, func(device Device) bool { return device.Backend == string(gpu) })
}

func (s Server) gpuMemory() (all system.Memory) {
	for _, device := range s.Devices {
		all.Total += device.Memory.Total
		all.Free += device.Memory.Free
	}
	return all
}

// probe runs a llama-server without a model, and returns it with the GPUs that it can use.
func probe(ctx context.Context, path string) (Server, error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	output, err := process.CombinedOutput(process.Command(ctx, path, "--list-devices"))
	if err != nil && strings.Contains(string(output), "invalid argument: --list-devices") {
		return Server{Path: path}, nil // it runs, and is older than that flag
	}
	if err != nil {
		return Server{}, diagnose(string(output), err)
	}
	return Server{Path: path, Devices: parseDevices(string(output))}, nil
}

// deviceLine is such as "  CUDA0: NVIDIA GeForce RTX 4060 (7807 MiB, 7400 MiB free)".
var deviceLine = regexp.MustCompile(`(?m)^\s+([A-Za-z]+)\d*: (.+) \((\d+) MiB, (\d+) MiB free\)`)

func parseDevices(output string) []Device {
	var devices []Device
	for _, line := range deviceLine.FindAllStringSubmatch(output, -1) {
		device := Device{Backend: line[1], Name: line[2], Memory: system.Memory{Total: mib(line[3]), Free: mib(line[4])}}
		if device.Backend == "MTL" {
			device.Backend = string(Metal)
		}
		if device.Memory.Total > 0 { // BLAS is listed too, and has no memory of its own
			devices = append(devices, device)
		}
	}
	return devices
}

func mib(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 32) // the pattern admits only digits, and too many give the largest number
	return n << 20
}

// dependencyError is a failure to start because the system lacks something. Reinstalling llama-server cannot fix it.
type dependencyError struct{ text string }

func (l *dependencyError) Error() string { return l.text }

var (
	missingLibrary = regexp.MustCompile(`error while loading shared libraries: ([^:\s]+)|Library not loaded: (\S+)`)
	oldLibrary     = regexp.MustCompile("version `((?:GLIBC|GLIBCXX|CXXABI)_[\\d.]+)' not found")
)

// dllNotFound is the exit status of a Windows program that lacks a library.
const dllNotFound = 0xC0000135

const manualInstall = "Install llama.cpp from your system's packages or build it, so that llama-server is on your PATH"

// diagnose says why a llama-server did not start, as a clause that follows its name.
func diagnose(output string, err error) error {
	if found := missingLibrary.FindStringSubmatch(output); found != nil {
		library := found[1] + found[2]
		return &dependencyError{fmt.Sprintf("needs the system's library %s. %s", library, howToInstall(library))}
	}
	if found := oldLibrary.FindStringSubmatch(output); found != nil {
		return &dependencyError{fmt.Sprintf("needs newer system libraries than are here (%s). %s", found[1], manualInstall)}
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && uint32(exit.ExitCode()) == dllNotFound {
		return &dependencyError{"needs Microsoft's Visual C++ runtime. " +
			"Install it with: winget install Microsoft.VCRedist.2015+.x64"}
	}
	if errors.Is(err, fs.ErrNotExist) { // the program is there, so what is missing is its loader
		return &dependencyError{"needs the GNU C library's loader, which this system lacks, as Alpine and NixOS do. " +
			manualInstall}
	}
	if errors.Is(err, fs.ErrPermission) {
		return &dependencyError{"may not be run from its folder. Choose another with --data"}
	}
	excerpt := chat.Line(chat.Tail(output, maxQuoted), maxQuoted)
	return fmt.Errorf("does not start (%s). %s", strings.TrimSuffix(err.Error()+": "+excerpt, ": "), manualInstall)
}

// maxQuoted is how many characters of another program's output a message holds.
const maxQuoted = 240

var (
	openSSL = system.Packages{Apt: "libssl3", Dnf: "openssl-libs", Pacman: "openssl", Zypper: "libopenssl3"}

	// libraries holds the packages of what llama.cpp's builds take from the system, by the start of a file's name.
	libraries = map[string]system.Packages{
		"libgomp":   {Apt: "libgomp1", Dnf: "libgomp", Pacman: "gcc-libs", Zypper: "libgomp1", Apk: "libgomp"},
		"libstdc++": {Apt: "libstdc++6", Dnf: "libstdc++", Pacman: "gcc-libs", Zypper: "libstdc++6", Apk: "libstdc++"},
		"libcurl":   {Apt: "libcurl4", Dnf: "libcurl", Pacman: "curl", Zypper: "libcurl4", Apk: "libcurl"},
		"libssl":    openSSL,
		"libcrypto": openSSL,
		"libvulkan": {
			Apt:    "libvulkan1 mesa-vulkan-drivers",
			Dnf:    "vulkan-loader mesa-vulkan-drivers",
			Pacman: "vulkan-icd-loader vulkan-driver",
			Zypper: "libvulkan1 libvulkan_radeon libvulkan_intel",
		},
	}
)

func howToInstall(library string) string {
	name, _, _ := strings.Cut(library, ".")
	if command := system.Install(libraries[name]); command != "" {
		return "Install it with: " + command
	}
	return "Install the package that holds it"
}
