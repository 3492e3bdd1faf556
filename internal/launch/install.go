package launch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"precis/internal/chat"
	"precis/internal/process"
)

// Installer finds llama-server, or installs it.
type Installer struct {
	Dir      string // where it installs
	Releases string // the address that describes llama.cpp's release; empty means the official one
	Report   Reporter
}

// Server returns the path of llama-server: from PATH, else as installed before, else from conda-forge if a
// conda-style package manager is here, else from llama.cpp's own release.
func (in Installer) Server(ctx context.Context) (string, error) {
	if path, err := exec.LookPath("llama-server"); err == nil {
		return path, nil
	}
	if path := in.installed(); path != "" {
		return path, nil
	}
	var failures []string
	for _, install := range []func(context.Context) error{in.fromConda, in.fromRelease} {
		err := errors.Join(os.RemoveAll(in.Dir), install(ctx))
		if err == nil {
			err = os.WriteFile(in.marker(), nil, 0o600)
		}
		if path := in.installed(); err == nil && path != "" {
			return path, nil
		} else if err == nil {
			err = errors.New("what was installed holds no llama-server")
		}
		failures = append(failures, err.Error())
	}
	return "", fmt.Errorf("llama-server could not be installed: %s. Install llama.cpp so that llama-server is on your PATH, or point --engine at one that runs",
		strings.Join(failures, "; "))
}

// marker is the file that says that an installation ran to its end.
func (in Installer) marker() string { return filepath.Join(in.Dir, "installed") }

func (in Installer) installed() (path string) {
	if _, err := os.Stat(in.marker()); err != nil {
		return ""
	}
	_ = filepath.WalkDir(in.Dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.TrimSuffix(entry.Name(), ".exe") == "llama-server" {
			path = name
			return fs.SkipAll
		}
		return nil
	})
	return path
}

func (in Installer) fromConda(ctx context.Context) error {
	for _, manager := range []string{"micromamba", "mamba", "conda"} {
		if _, err := exec.LookPath(manager); err != nil {
			continue
		}
		in.Report.say("Installing llama-server with %s. This takes a minute, once.", manager)
		output, err := process.Command(ctx, manager, "create", "--yes", "--quiet", "--prefix", in.Dir,
			"--override-channels", "--channel", "conda-forge", "llama.cpp").CombinedOutput()
		if err != nil {
			return fmt.Errorf("%s failed (%s)", manager, chat.Line(chat.Tail(string(output), 300), 300))
		}
		return nil
	}
	return errors.New("there is no micromamba, mamba or conda")
}
