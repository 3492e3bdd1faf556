package install

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"precis/internal/engine/startup"
	"precis/internal/platform/system"
)

// Installer finds the best llama-server that runs here, and installs it if need be.
type Installer struct {
	Dir      string // the data folder
	Releases string // a mirror of llama.cpp's list of releases; empty means the official one
	GPU      GPU
	Platform Platform
	Graphics system.Graphics
	// CondaFirst prefers conda-forge's build for the CPU. It is the slower one, but needs no more than a package cache.
	CondaFirst bool
	Tracker    *startup.Tracker

	releases releases
	untried  []buildKind // the builds with a GPU that are left to try, the best first
}

// Server returns the llama-server on PATH, else a build for the GPU, else one for the CPU. It has passed a probe.
// Each candidate that was skipped becomes a note on the Tracker. If none runs, only the last error is returned.
func (in *Installer) Server(ctx context.Context) (Server, error) {
	in.releases = releases{mirror: strings.TrimRight(in.Releases, "/"), knownGood: knownGood}
	in.untried = gpuKinds(in.Platform, in.GPU, in.Graphics)
	var skipped []error
	if path, err := exec.LookPath("llama-server"); err == nil {
		server, err := in.fromPath(ctx, path)
		if err == nil {
			return server, nil
		}
		skipped = append(skipped, fmt.Errorf("%s is not used, as it %w", path, err))
	}
	if in.lacksCUDABuild() {
		skipped = append(skipped, fmt.Errorf("No CUDA build of llama-server runs on this GPU with a driver for CUDA %s. "+
			"A newer driver may help", in.Graphics.NVIDIA.CUDA))
	}
	return in.next(ctx, skipped...)
}

// lacksCUDABuild reports whether CUDA is wanted, and the cards or their driver rule out all its builds.
func (in *Installer) lacksCUDABuild() bool {
	isCUDA := func(k buildKind) bool { return k.gpu == CUDA }
	return CUDA.isWanted(in.GPU, in.Graphics) && !slices.ContainsFunc(in.untried, isCUDA)
}

// next returns the best build that has not been tried since Server was called. If it finds one, it notes why the
// others were skipped.
func (in *Installer) next(ctx context.Context, skipped ...error) (Server, error) {
	server, failures, err := in.firstThatRuns(ctx)
	if err != nil {
		return Server{}, err
	}
	for _, failure := range slices.Concat(skipped, failures) {
		in.Tracker.Note("%s", sentence(failure))
	}
	return server, nil
}

func (in *Installer) firstThatRuns(ctx context.Context) (server Server, skipped []error, err error) {
	for len(in.untried) > 0 {
		k := in.untried[0]
		in.untried = in.untried[1:]
		server, err := in.forGPU(ctx, k)
		if err == nil {
			return server, skipped, nil
		}
		skipped = append(skipped, fmt.Errorf("The %s build of llama-server is not used, as it %w", k, err))
	}
	server, err = in.forCPU(ctx)
	return server, skipped, err
}

// replace returns what to run in place of a server that has stopped on the GPU, and tells the user the cause.
func (in *Installer) replace(ctx context.Context, stopped Server, cause string) (Server, error) {
	if blamesModel(cause) {
		in.untried = nil // each is a large download, and would fail alike
	}
	instead := "the CPU is used"
	if len(in.untried) > 0 {
		instead = fmt.Sprintf("the %s build is tried", in.untried[0])
	}
	in.Tracker.Note("llama-server stopped on %s, so %s: %s", stopped.deviceDescription(), instead, cause)
	return in.next(ctx)
}

// fromPath probes the llama-server that the user installed, and rejects it if it lacks the GPU that --gpu names.
func (in *Installer) fromPath(ctx context.Context, path string) (Server, error) {
	server, err := probe(ctx, path)
	if err != nil || in.GPU == CPU {
		return Server{Path: server.Path}, err
	}
	if in.GPU != Auto && !server.has(in.GPU) {
		return Server{}, fmt.Errorf("finds no GPU by %s", in.GPU)
	}
	if kinds := gpuKinds(in.Platform, Auto, in.Graphics); len(server.Devices) == 0 && len(kinds) > 0 {
		in.Tracker.Note("%s does not use this machine's GPU. To install a build that does, start Précis with --gpu %s.",
			path, strings.ToLower(string(kinds[0].gpu)))
	}
	return server, nil
}

func (in *Installer) forGPU(ctx context.Context, k buildKind) (Server, error) {
	server, err := in.fromRelease(ctx, k)
	switch {
	case err != nil || server.has(k.gpu):
		return server, err
	case k.gpu == Vulkan && k.OS == "linux":
		// Such a build skips a backend whose library is missing, without a message.
		return Server{}, fmt.Errorf("finds no GPU, and may lack its Vulkan driver. %s", howToInstall("libvulkan"))
	}
	return Server{}, errors.New("finds no GPU. Check that the GPU's driver is up to date")
}

// forCPU returns a llama-server that is to use no GPU.
func (in *Installer) forCPU(ctx context.Context) (Server, error) {
	for _, path := range in.installedForCPU() {
		if _, err := probe(ctx, path); err == nil {
			return Server{Path: path}, nil
		}
	}
	sources := []func(context.Context) (Server, error){in.cpuRelease, in.fromConda}
	if in.CondaFirst {
		slices.Reverse(sources)
	}
	var first error
	for _, source := range sources {
		server, err := source(ctx)
		if err == nil || ctx.Err() != nil {
			return Server{Path: server.Path}, err
		}
		if first == nil && !errors.Is(err, errNoConda) {
			first = err
		}
	}
	return Server{}, fmt.Errorf("llama-server %w", first)
}

func (in *Installer) cpuRelease(ctx context.Context) (Server, error) {
	return in.fromRelease(ctx, buildKind{Platform: in.Platform, gpu: CPU})
}

// installedForCPU returns the installed programs that can run on the CPU, the best first.
func (in *Installer) installedForCPU() []string {
	onPath, _ := exec.LookPath("llama-server") // empty if there is none
	paths := []string{onPath, serverIn(in.buildDir(buildKind{Platform: in.Platform, gpu: CPU})), in.condaServer()}
	return slices.DeleteFunc(paths, func(path string) bool { return path == "" })
}

// installed reports whether Server would find something to run without a download.
func (in *Installer) installed() bool {
	isInstalled := func(k buildKind) bool { return serverIn(in.buildDir(k)) != "" }
	return len(in.installedForCPU()) > 0 || slices.ContainsFunc(gpuKinds(in.Platform, in.GPU, in.Graphics), isInstalled)
}

// sentence ends a message with a full stop, unless it ends in a command, which would be copied with it.
func sentence(err error) string {
	if strings.Contains(err.Error(), " with: ") {
		return err.Error()
	}
	return err.Error() + "."
}
