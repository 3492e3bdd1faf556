//go:build unix

package install_test

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/engine/install"
	"precis/internal/engine/startup"
	"precis/internal/lab"
	"precis/internal/platform/system"
)

// Shell scripts that stand in for builds of llama-server, as far as --list-devices goes.
const (
	withoutGPU = `echo "Available devices:"; echo "  (none)"`
	withVulkan = `echo "  Vulkan0: Radeon (8192 MiB, 8000 MiB free)"`
	withCUDA   = `test -f "${0%/*}/libcudart.so.12" && echo "  CUDA0: GeForce (8192 MiB, 8000 MiB free)"; exit 0`
	lacksOMP   = `echo "$0: error while loading shared libraries: libgomp.so.1: cannot open" >&2; exit 127`
)

// machine is a Linux machine without llama-server or conda, and the releases that it can reach.
type machine struct {
	*lab.Mirror
	*install.Installer
	t *testing.T
}

func newMachine(t *testing.T) machine {
	t.Setenv("PATH", t.TempDir())
	mirror := lab.NewMirror(t)
	mirror.Point("b20000")
	return machine{mirror, &install.Installer{
		Dir: t.TempDir(), Releases: mirror.Releases, Tracker: new(startup.Tracker),
		Platform: install.Platform{OS: "linux", Arch: "amd64"},
	}, t}
}

func program(script string) []byte { return []byte("#!/bin/sh\n" + script + "\n") }

// build publishes a llama-server, and returns its archive.
func (m machine) build(tag, platform, script string) (name string, archive []byte) {
	name = "llama-" + tag + "-bin-" + platform + ".tar.gz"
	archive = lab.Archive(m.t, name, map[string][]byte{
		"llama-" + tag + "/llama-server": program(script),
		"llama-" + tag + "/libllama.so":  []byte("-> libllama.so.0"),
	})
	m.Publish(tag, name, archive)
	return name, archive
}

// nvidia is a machine with one card, which Vulkan can use too.
func nvidia(driversCUDA, capability string) system.Graphics {
	cards := []system.Version{system.ParseVersion(capability)}
	return system.Graphics{NVIDIA: system.NVIDIA{CUDA: system.ParseVersion(driversCUDA), Cards: cards}, Vulkan: true}
}

func (m machine) cuda(tag, toolkit string) {
	m.build(tag, "ubuntu-cuda-"+toolkit+"-x64", withCUDA)
	name := "cudart-llama-" + tag + "-bin-ubuntu-cuda-" + toolkit + "-x64.tar.gz"
	m.Publish(tag, name, lab.Archive(m.t, name, map[string][]byte{"cudart/libcudart.so.12": []byte("x")}))
}

// chosen installs, and returns the program's path within the builds' folder.
func (m machine) chosen() string {
	m.t.Helper()
	server := lab.Must(m.Server(m.t.Context()))(m.t)
	return strings.TrimPrefix(server.Path, filepath.Join(m.Dir, "builds")+"/")
}

func (m machine) fails(parts ...string) {
	m.t.Helper()
	_, err := m.Server(m.t.Context())
	lab.Fails(m.t, err, parts...)
}

func (m machine) notes() string { return strings.Join(m.Tracker.State().Notes, "\n") }

func (m machine) refuse(path string, status int) {
	m.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		refused := strings.Contains(r.URL.Path, path)
		if refused {
			w.WriteHeader(status)
		}
		return refused
	})
}

func TestTheBuildThatTheLatestReleasePointsToIsInstalledOnce(t *testing.T) {
	m := newMachine(t)
	m.build("b20001", "ubuntu-x64", withoutGPU)
	m.build("b20000", "ubuntu-x64", withoutGPU)
	m.build("b20000", "ubuntu-vulkan-x64", withVulkan)
	lab.Equal(t, "program", m.chosen(), "cpu/llama-b20000/llama-server")
	asked := m.Requests()
	lab.Equal(t, "the second time", m.chosen(), "cpu/llama-b20000/llama-server")
	lab.Equal(t, "requests", m.Requests(), asked)
}

func TestAnEarlierBuildServesWhenAnArchiveIsMissing(t *testing.T) {
	m := newMachine(t)
	m.build("b20000", "macos-arm64", withoutGPU)
	listedOnly, _ := m.build("b19998", "ubuntu-x64", withoutGPU)
	m.refuse(listedOnly, http.StatusNotFound)
	m.build("b19995", "ubuntu-x64", withoutGPU)
	lab.Equal(t, "program", m.chosen(), "cpu/llama-b19995/llama-server")
}

func TestTheKnownGoodBuildServesWhenTheListIsRateLimited(t *testing.T) {
	for _, limited := range []string{"/latest", "/tags/"} {
		m := newMachine(t)
		name, archive := m.build("b100", "ubuntu-x64", withoutGPU)
		install.SetKnownGood(t, "b100", name, archive)
		m.refuse(limited, http.StatusForbidden)
		lab.Equal(t, "program", m.chosen(), "cpu/llama-b100/llama-server")
		lab.Equal(t, "requests that were refused", strings.Count(m.Requests(), limited), 1)
	}
}

func TestWindowsBuildsAreFlatZips(t *testing.T) {
	m := newMachine(t)
	m.Platform.OS = "windows"
	const name = "llama-b20000-bin-win-cpu-x64.zip"
	m.Publish("b20000", name, lab.Archive(t, name, map[string][]byte{"llama-server.exe": program(withoutGPU)}))
	lab.Equal(t, "program", m.chosen(), "cpu/llama-server.exe")
}

func TestTheGPUDecidesTheBuildUnlessAFlagDoes(t *testing.T) {
	both := nvidia("12.8", "8.9")
	for _, test := range []struct {
		has    system.Graphics
		wanted install.GPU
		want   string
	}{
		{both, install.Auto, "cuda-12/llama-b19999"},
		{system.Graphics{Vulkan: true}, install.Auto, "vulkan/llama-b20000"},
		{both, install.Vulkan, "vulkan/llama-b20000"},
		{both, install.CPU, "cpu/llama-b20000"},
		{system.Graphics{}, install.CUDA, "cuda-12/llama-b19999"},
	} {
		m := newMachine(t)
		m.Graphics = test.has
		m.GPU = test.wanted
		m.build("b20000", "ubuntu-x64", withoutGPU)
		m.build("b20000", "ubuntu-vulkan-x64", withVulkan)
		m.build("b20000", "ubuntu-cuda-12.8-x64", withCUDA) // of no use without its runtime
		m.cuda("b19999", "12.8")
		lab.Equal(t, "program", m.chosen(), test.want+"/llama-server")
		lab.Equal(t, "notes", m.notes(), "")
	}
}

func TestTheCPUStandsInForAGPUThatDoesNotWork(t *testing.T) {
	m := newMachine(t)
	m.Graphics = nvidia("12.8", "8.9")
	m.cuda("b20000", "12.8")
	m.build("b20000", "ubuntu-cuda-12.8-x64", "kill -SEGV $$")
	m.build("b20000", "ubuntu-vulkan-x64", withoutGPU)
	m.build("b20000", "ubuntu-x64", withoutGPU)
	lab.Equal(t, "program", m.chosen(), "cpu/llama-b20000/llama-server")
	lab.Contains(t, m.notes(),
		"CUDA 12 build of llama-server is not used, as it does not start (signal: segmentation fault",
		"Vulkan build of llama-server is not used, as it finds no GPU")
}

// newMachineWithAllBuilds has a card that both CUDA builds hold only PTX for.
func newMachineWithAllBuilds(t *testing.T, driversCUDA string) machine {
	m := newMachine(t)
	m.Graphics = nvidia(driversCUDA, "7.5")
	m.cuda("b20000", "13.5")
	m.cuda("b20000", "12.8")
	m.build("b20000", "ubuntu-vulkan-x64", withVulkan)
	m.build("b20000", "ubuntu-x64", withoutGPU)
	return m
}

// fallbacks lets each server stop for the same cause, and returns the builds in the order of their use.
func (m machine) fallbacks(cause string) string {
	var builds []string
	server := lab.Must(m.Server(m.t.Context()))(m.t)
	for {
		builds = append(builds, filepath.Base(filepath.Dir(filepath.Dir(server.Path))))
		if len(server.Devices) == 0 {
			return strings.Join(builds, " ")
		}
		server = lab.Must(m.Replace(m.t, server, cause))(m.t)
	}
}

func TestEveryGPUBuildIsTriedBeforeTheCPU(t *testing.T) {
	m := newMachineWithAllBuilds(t, "13.5")
	lab.Equal(t, "builds", m.fallbacks("CUDA error: unknown error"), "cuda-13 cuda-12 vulkan cpu")
	lab.Contains(t, m.notes(), "so the CUDA 12 build is tried", "so the Vulkan build is tried", "so the CPU is used")
	m.GPU = install.CUDA
	lab.Equal(t, "with --gpu cuda", m.fallbacks("CUDA error: unknown error"), "cuda-13 cuda-12 cpu")
}

func TestNoOtherGPUBuildIsFetchedForAFaultOfTheModel(t *testing.T) {
	for _, cause := range []string{
		"cudaMalloc failed: out of memory", "model is corrupted or incomplete", "unknown model architecture: 'x'",
	} {
		lab.Equal(t, cause, newMachineWithAllBuilds(t, "13.5").fallbacks(cause), "cuda-13 cpu")
	}
}

func TestACUDABuildThatCannotRunIsNotDownloaded(t *testing.T) {
	m := newMachineWithAllBuilds(t, "13.0")
	lab.Equal(t, "program", m.chosen(), "cuda-12/llama-b20000/llama-server")
	asked := m.Requests()
	lab.Lacks(t, asked, "cuda-13")
	m.chosen()
	lab.Equal(t, "requests after a second start", m.Requests(), asked)
	lab.Equal(t, "notes", m.notes(), "")

	m = newMachineWithAllBuilds(t, "12.4")
	lab.Equal(t, "with an older driver", m.chosen(), "vulkan/llama-b20000/llama-server")
	lab.Lacks(t, m.Requests(), "cuda")
	lab.Contains(t, m.notes(), "with a driver for CUDA 12.4. A newer driver may help")
}

func TestAnEarlierBuildServesWhenTheLatestHasOutgrownTheDriver(t *testing.T) {
	m := newMachine(t)
	m.Graphics = nvidia("13.5", "7.5")
	m.cuda("b20000", "13.6")
	m.cuda("b19999", "13.5")
	lab.Equal(t, "program", m.chosen(), "cuda-13/llama-b19999/llama-server")
}

func TestTheUsersOwnServerComesFirst(t *testing.T) {
	m := newMachine(t)
	m.Graphics = system.Graphics{Vulkan: true}
	m.build("b20000", "ubuntu-vulkan-x64", withVulkan)
	own := filepath.Join(os.Getenv("PATH"), "llama-server")
	lab.OK(t, os.WriteFile(own, program(withoutGPU), 0o700))
	lab.Equal(t, "program", m.chosen(), own)
	lab.Contains(t, m.notes(), "start Précis with --gpu vulkan")
	m.GPU = install.Vulkan
	lab.Equal(t, "with that flag", m.chosen(), "vulkan/llama-b20000/llama-server")
}

func TestACondaPrefixIsUsedOnlyIfItWasFinished(t *testing.T) {
	m := newMachine(t)
	installed := filepath.Join(m.Dir, "engine", "bin", "llama-server")
	lab.OK(t, os.MkdirAll(filepath.Dir(installed), 0o755))
	lab.OK(t, os.WriteFile(installed, program(withoutGPU), 0o700))
	m.fails("no recent release of llama.cpp has that build")
	lab.OK(t, os.WriteFile(filepath.Join(m.Dir, "engine", "installed"), nil, 0o600))
	lab.Equal(t, "program", m.chosen(), installed)
}

func TestAMissingLibraryIsNamedAndNothingIsFetchedTwice(t *testing.T) {
	m := newMachine(t)
	name, _ := m.build("b20000", "ubuntu-x64", lacksOMP)
	command := system.Install(system.Packages{
		Apt: "libgomp1", Dnf: "libgomp", Pacman: "gcc-libs", Zypper: "libgomp1", Apk: "libgomp",
	})
	for range 2 {
		m.fails("llama-server needs the system's library libgomp.so.1. Install", command)
	}
	lab.Equal(t, "downloads", strings.Count(m.Requests(), name), 1)
}

func TestNothingHalfInstalledIsTakenForInstalled(t *testing.T) {
	m := newMachine(t)
	name, archive := m.build("b20000", "ubuntu-x64", withoutGPU)
	m.Publish("b20000", name, archive[:len(archive)-1100]) // it ends after the program, within the last blocks
	m.fails("unexpected EOF")
	m.Publish("b20000", name, archive)
	m.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		changed := strings.HasSuffix(r.URL.Path, name)
		if changed {
			_, _ = w.Write(make([]byte, len(archive)))
		}
		return changed
	})
	m.fails("does not match its published SHA-256")
	m.Intercept(nil)
	m.build("b20000", "ubuntu-x64", "exit 3")
	m.fails("llama-server does not start (exit status 3)")
	m.build("b20000", "ubuntu-x64", withoutGPU)
	lab.Equal(t, "program", m.chosen(), "cpu/llama-b20000/llama-server")
}

func TestWithoutANetworkThereIsOneMessage(t *testing.T) {
	m := newMachine(t)
	m.Graphics = nvidia("13.5", "8.9")
	m.Installer.Releases = "http://127.0.0.1:" + lab.Must(install.FreePort())(t)
	m.fails("llama-server could not be installed: 127.0.0.1:", "cannot be reached (connection refused). Check the network")
	lab.Equal(t, "notes", m.notes(), "")
}
