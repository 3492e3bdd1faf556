package system

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// Graphics lists the GPU backends that seem to be available. Only starting an engine proves that one works.
type Graphics struct {
	NVIDIA NVIDIA
	Vulkan bool
	Metal  bool
}

// gpuVendors are the PCI ids of AMD, Intel and NVIDIA. The displays of servers and virtual machines have others.
var gpuVendors = []string{"0x1002", "0x8086", "0x10de"}

// GPUs looks for this machine's GPUs.
func GPUs(ctx context.Context) Graphics {
	if runtime.GOOS == "darwin" {
		return Graphics{Metal: runtime.GOARCH == "arm64"} // llama.cpp's build for Intel Macs has no Metal
	}
	return Graphics{NVIDIA: askNVIDIA(ctx), Vulkan: hasVulkan()}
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
