package install

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"

	"precis/internal/engine/startup"
	"precis/internal/platform/download"
)

// dataFolderSetting is the flag that chooses where builds are installed.
const dataFolderSetting = "--data"

// buildDir returns where a kind of build is installed. The folder is created atomically, by a rename.
func (in *Installer) buildDir(k buildKind) string { return filepath.Join(in.Dir, "builds", k.folder()) }

// fromRelease returns one of llama.cpp's official builds, and installs it if it is missing.
func (in *Installer) fromRelease(ctx context.Context, k buildKind) (Server, error) {
	dir := in.buildDir(k)
	if err := in.ensure(ctx, k); err != nil {
		return Server{}, fmt.Errorf("could not be installed: %w", err)
	}
	server, err := probe(ctx, serverIn(dir))
	_, lacksDependency := errors.AsType[*dependencyError](err)
	if err != nil && !lacksDependency && k.gpu == CPU && ctx.Err() == nil {
		// It may be corrupt, so a retry downloads it again. A GPU build is too large for that; the next build is tried.
		_ = os.RemoveAll(dir)
	}
	return server, err
}

func (in *Installer) ensure(ctx context.Context, k buildKind) error {
	dir := in.buildDir(k)
	if serverIn(dir) != "" {
		return nil
	}
	if !k.published() {
		return fmt.Errorf("llama.cpp publishes no such build for %s on %s. %s", k.OS, k.Arch, manualInstall)
	}
	unlock, err := download.Lock(ctx, dir)
	if err != nil {
		return withAdvice(err, dataFolderSetting)
	}
	defer unlock()
	if serverIn(dir) != "" {
		return nil // a replica has installed it meanwhile
	}
	in.Tracker.Begin(startup.Engine, "Looking for llama.cpp's latest %s build.", k)
	return in.installBest(ctx, k)
}

// installBest installs the newest build whose archives can be downloaded.
func (in *Installer) installBest(ctx context.Context, k buildKind) error {
	for build := range in.releases.all(ctx) {
		archives := build.archives(k, in.Graphics.NVIDIA)
		if archives == nil {
			continue
		}
		err := in.install(ctx, k, build.Tag, archives)
		if download.Status(err) == http.StatusNotFound {
			continue // it is listed, but its upload failed
		}
		return err
	}
	if in.releases.failure != nil {
		return withAdvice(in.releases.failure, dataFolderSetting)
	}
	return fmt.Errorf("no recent release of llama.cpp has that build for %s on %s, with a SHA-256 digest to check it "+
		"by. %s", k.OS, k.Arch, manualInstall)
}

func (in *Installer) install(ctx context.Context, k buildKind, tag string, archives []asset) error {
	dir := in.buildDir(k)
	downloads := dir + ".downloads" // kept until all is done, so that a download can resume
	var saved []string
	for _, archive := range archives {
		path := filepath.Join(downloads, tag, archive.Name)
		in.Tracker.Begin(startup.Engine, "Downloading %s.", archive.Name)
		if err := archive.file().Save(ctx, path, in.Tracker.Advance); err != nil {
			return withAdvice(err, dataFolderSetting)
		}
		saved = append(saved, path)
	}
	in.Tracker.Update(startup.Engine, "Unpacking build %s.", tag)
	if err := assemble(saved, dir); err != nil {
		if _, full := errors.AsType[*download.DiskFullError](err); full {
			return withAdvice(err, dataFolderSetting)
		}
		_ = os.RemoveAll(downloads) // they would fail again
		return fmt.Errorf("%w. %s", err, manualInstall)
	}
	return os.RemoveAll(downloads)
}

// assemble unpacks the archives beside dir, and renames the result to it. The first holds llama-server. The others
// hold libraries, which go into the program's own folder, where it looks for them.
func assemble(archives []string, dir string) error {
	work := dir + ".part"
	if err := errors.Join(os.RemoveAll(work), os.RemoveAll(dir)); err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }() // a retry removes it too
	if err := download.Unpack(archives[0], filepath.Join(work, "program")); err != nil {
		return err
	}
	server := serverIn(work)
	if server == "" {
		return fmt.Errorf("%s holds no llama-server", filepath.Base(archives[0]))
	}
	extra := filepath.Join(work, "libraries")
	for _, archive := range archives[1:] {
		if err := download.Unpack(archive, extra); err != nil {
			return err
		}
	}
	if err := moveFiles(extra, filepath.Dir(server)); err != nil {
		return err
	}
	return os.Rename(filepath.Join(work, "program"), dir)
}

// moveFiles moves every file under the folder from, if there is one, straight into the folder to.
func moveFiles(from, to string) error {
	return filepath.WalkDir(from, func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		if err != nil || entry.IsDir() {
			return err
		}
		return os.Rename(path, filepath.Join(to, entry.Name()))
	})
}

// serverIn returns the path of the llama-server under dir, or "".
func serverIn(dir string) (path string) {
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.TrimSuffix(entry.Name(), ".exe") == "llama-server" {
			path = name
			return fs.SkipAll
		}
		return nil
	})
	return path
}
