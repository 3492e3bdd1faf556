package install

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"precis/internal/platform/system"
)

// GPU is the compute backend of the engine. Its zero value is Auto.
type GPU string

// The values of GPU. All but Auto also name a kind of build.
const (
	Auto   GPU = ""
	CUDA   GPU = "CUDA"
	Vulkan GPU = "Vulkan"
	Metal  GPU = "Metal"
	CPU    GPU = "CPU"
)

// ParseGPU parses the value of --gpu.
func ParseGPU(input string) (GPU, error) {
	switch strings.ToLower(strings.TrimSpace(input)) {
	case "auto", "on", "true":
		return Auto, nil
	case "cuda":
		return CUDA, nil
	case "vulkan":
		return Vulkan, nil
	case "metal":
		return Metal, nil
	case "off", "cpu", "none", "false":
		return CPU, nil
	}
	return Auto, errors.New("use auto, cuda, vulkan, metal or off")
}

// Platform is an operating system and a processor, as Go names them.
type Platform struct{ OS, Arch string }

// buildKind is one of the builds that llama.cpp publishes for a platform.
type buildKind struct {
	Platform
	gpu  GPU
	cuda int // the major version, for CUDA
}

// String names the kind for the user, such as "CUDA 12".
func (k buildKind) String() string {
	if k.gpu == CUDA {
		return fmt.Sprint(k.gpu, " ", k.cuda)
	}
	return string(k.gpu)
}

// gpuKinds returns the builds with a GPU that are worth trying, the best first.
func gpuKinds(platform Platform, wanted GPU, has system.Graphics) []buildKind {
	all := []buildKind{
		{platform, Metal, 0},
		{platform, CUDA, newestCUDA},
		{platform, CUDA, oldestCUDA},
		{platform, Vulkan, 0},
	}
	return slices.DeleteFunc(all, func(k buildKind) bool {
		return !k.gpu.isWanted(wanted, has) || k.gpu == CUDA && !mayRun(has.NVIDIA, k)
	})
}

// isWanted reports whether the user has asked for the backend, or has left the choice open and seems to have it.
func (g GPU) isWanted(wanted GPU, has system.Graphics) bool {
	if wanted != Auto {
		return g == wanted
	}
	return map[GPU]bool{Metal: has.Metal, CUDA: len(has.NVIDIA.Cards) > 0, Vulkan: has.Vulkan}[g]
}

// folder returns the name under which the build is installed.
func (k buildKind) folder() string {
	switch {
	case k.gpu == CUDA:
		return fmt.Sprint("cuda-", k.cuda)
	case k.OS == "darwin":
		return "macos" // one build has both Metal and the CPU
	}
	return strings.ToLower(string(k.gpu))
}

// published reports whether llama.cpp makes such a build at all.
func (k buildKind) published() bool {
	if !slices.Contains([]string{"amd64", "arm64"}, k.Arch) {
		return false
	}
	if k.OS == "darwin" {
		return k.gpu == CPU || k.gpu == Metal
	}
	return k.gpu != Metal && slices.Contains([]string{"linux", "windows"}, k.OS)
}

// archiveName matches the name of the build's archive, such as llama-b12359-bin-ubuntu-cuda-12.8-x64.tar.gz.
// Its first group is the part after "-bin-", with which the name of CUDA's runtime ends too. For CUDA, a second is
// the toolkit's version.
func (k buildKind) archiveName() *regexp.Regexp {
	platform := map[string]string{"linux": "ubuntu", "darwin": "macos", "windows": "win"}[k.OS]
	processor := map[string]string{"amd64": "x64", "arm64": "arm64"}[k.Arch]
	backend := ""
	switch {
	case k.gpu == CUDA:
		backend = fmt.Sprintf(`-cuda-(%d\.\d+)`, k.cuda)
	case k.gpu == Vulkan:
		backend = "-vulkan"
	case k.OS == "windows":
		backend = "-cpu"
	}
	return regexp.MustCompile(`^llama-b\d+-bin-(` + platform + backend + "-" + processor + `\.(?:tar\.gz|zip))$`)
}
