package install

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"precis/internal/chat"
	"precis/internal/engine/startup"
	"precis/internal/platform/process"
)

var errNoConda = errors.New("could not be installed: there is no micromamba, mamba or conda")

// A conda prefix cannot be renamed into place, so a marker file records that its installation completed.
func (in *Installer) condaPrefix() string { return filepath.Join(in.Dir, "engine") }
func (in *Installer) condaMarker() string { return filepath.Join(in.condaPrefix(), "installed") }

// condaServer returns the path of the llama-server in a complete conda prefix, or "".
func (in *Installer) condaServer() string {
	if !isFile(in.condaMarker()) {
		return ""
	}
	return serverIn(in.condaPrefix())
}

// fromConda installs conda-forge's llama-server, which includes all its shared libraries.
func (in *Installer) fromConda(ctx context.Context) (Server, error) {
	manager := condaManager()
	if manager == "" {
		return Server{}, errNoConda
	}
	in.Tracker.Begin(startup.Engine, "Installing llama-server with %s. This takes a minute, once.", manager)
	if err := os.RemoveAll(in.condaPrefix()); err != nil {
		return Server{}, fmt.Errorf("could not be installed: %w", err)
	}
	create := process.Command(ctx, manager, "create", "--yes", "--quiet", "--prefix", in.condaPrefix(),
		"--override-channels", "--channel", "conda-forge", "llama.cpp")
	output, err := process.CombinedOutput(create)
	path := serverIn(in.condaPrefix())
	if err != nil || path == "" {
		excerpt := chat.Line(chat.Tail(string(output), maxQuoted), maxQuoted)
		return Server{}, fmt.Errorf("could not be installed: %s failed (%s). %s", manager, excerpt, manualInstall)
	}
	server, err := probe(ctx, path)
	if err != nil {
		return Server{}, err
	}
	return server, os.WriteFile(in.condaMarker(), nil, 0o600)
}

func condaManager() string {
	for _, manager := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(manager); err == nil {
			return manager
		}
	}
	return ""
}

// isFromConda reports whether a program lies in a conda prefix: in its bin, or on Windows in its Library/bin.
func isFromConda(program string) bool {
	above := filepath.Dir(filepath.Dir(program))
	for _, prefix := range []string{above, filepath.Dir(above)} {
		if _, err := os.Stat(filepath.Join(prefix, "conda-meta")); err == nil {
			return true
		}
	}
	return false
}
