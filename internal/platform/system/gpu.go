package system

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Graphics lists the GPU backends that seem to be available. Only starting an engine proves that one works.
type Graphics struct {
	CUDA   int // the newest major version of CUDA that the driver and the cards can run; 0 for none
	Vulkan bool
	Metal  bool
}

// What each major version of CUDA asks for, by NVIDIA's release notes.
const (
	cuda12Driver     = 525
	cuda13Driver     = 580
	cuda13Capability = 7.5 // it dropped the cards before Turing
)

// driverTimeout bounds nvidia-smi, which hangs when the driver does.
const driverTimeout = 10 * time.Second

// gpuVendors are the PCI ids of AMD, Intel and NVIDIA. The displays of servers and virtual machines have others.
var gpuVendors = []string{"0x1002", "0x8086", "0x10de"}

// GPUs looks for this machine's GPUs.
func GPUs(ctx context.Context) Graphics {
	if runtime.GOOS == "darwin" {
		return Graphics{Metal: runtime.GOARCH == "arm64"} // llama.cpp's build for Intel Macs has no Metal
	}
	ctx, cancel := context.WithTimeout(ctx, driverTimeout)
	defer cancel()
	query := exec.CommandContext(ctx, "nvidia-smi", "--query-gpu=driver_version,compute_cap", "--format=csv,noheader")
	cards, _ := query.Output() // without the program or a driver, it lists none
	return Graphics{CUDA: cudaFor(string(cards)), Vulkan: hasVulkan()}
}

// cudaFor returns the newest CUDA that runs on all the cards that nvidia-smi lists, in lines such as "580.65.06, 8.9".
func cudaFor(cards string) int {
	var versions []int
	for line := range strings.Lines(cards) {
		driverVersion, computeCapability, _ := strings.Cut(line, ",")
		major, _, _ := strings.Cut(driverVersion, ".")
		driver, _ := strconv.Atoi(major) // an error message counts as no driver
		capability, _ := strconv.ParseFloat(strings.TrimSpace(computeCapability), 64)
		switch {
		case driver >= cuda13Driver && capability >= cuda13Capability:
			versions = append(versions, 13)
		case driver >= cuda12Driver:
			versions = append(versions, 12)
		}
	}
	if len(versions) == 0 {
		return 0
	}
	return slices.Min(versions)
}

func hasVulkan() bool {
	if runtime.GOOS == "windows" {
		_, err := os.Stat(filepath.Join(os.Getenv("SystemRoot"), "System32", "vulkan-1.dll")) // drivers install it
		return err == nil
	}
	return hasRenderNode("/sys/class/drm")
}

// hasRenderNode reports whether Linux lists, in the folder drm, a GPU that programs can compute on.
func hasRenderNode(drm string) bool {
	files, _ := filepath.Glob(filepath.Join(drm, "renderD*", "device", "vendor")) // the pattern is valid
	return slices.ContainsFunc(files, func(file string) bool {
		vendor, err := os.ReadFile(file)
		return err == nil && slices.Contains(gpuVendors, strings.TrimSpace(string(vendor)))
	})
}
