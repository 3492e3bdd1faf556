package launch

import (
	"archive/tar"
	"archive/zip"
	"cmp"
	"compress/gzip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"
)

const officialRelease = "https://api.github.com/repos/ggml-org/llama.cpp/releases/latest"

// assets names the end of llama.cpp's archive for each platform.
var assets = map[string]string{
	"linux/amd64": "-bin-ubuntu-x64.tar.gz", "linux/arm64": "-bin-ubuntu-arm64.tar.gz",
	"darwin/amd64": "-bin-macos-x64.tar.gz", "darwin/arm64": "-bin-macos-arm64.tar.gz",
	"windows/amd64": "-bin-win-cpu-x64.zip", "windows/arm64": "-bin-win-cpu-arm64.zip",
}

// Asset returns how the name of llama.cpp's archive for this platform ends, or "" if there is none.
func Asset() string { return assets[runtime.GOOS+"/"+runtime.GOARCH] }

func (in Installer) fromRelease(ctx context.Context) error {
	archive, err := in.findAsset(ctx)
	if err == nil {
		in.Report.say("Installing llama-server from llama.cpp's release.")
		saved := filepath.Join(filepath.Dir(in.Dir), path.Base(archive.url)) // beside the folder, so that it can resume
		if err = archive.save(ctx, saved, in.Report); err == nil {
			err = errors.Join(unpack(saved, in.Dir), os.Remove(saved))
		}
	}
	if err != nil {
		return fmt.Errorf("llama.cpp's release failed (%w)", err)
	}
	return nil
}

func (in Installer) findAsset(ctx context.Context) (download, error) {
	var release struct {
		Assets []struct {
			Name, Digest string
			Size         int64
			URL          string `json:"browser_download_url"`
		}
	}
	if err := (download{url: cmp.Or(in.Releases, officialRelease)}).decode(ctx, &release); err != nil {
		return download{}, err
	}
	for _, asset := range release.Assets {
		if Asset() == "" || !strings.HasPrefix(asset.Name, "llama-") || !strings.HasSuffix(asset.Name, Asset()) {
			continue
		}
		digest, ok := strings.CutPrefix(asset.Digest, "sha256:")
		if !ok || digest == "" {
			return download{}, fmt.Errorf("it publishes no digest for %s", asset.Name)
		}
		return download{url: asset.URL, sha256: digest, size: asset.Size}, nil
	}
	return download{}, fmt.Errorf("it has no build for %s on %s", runtime.GOOS, runtime.GOARCH)
}

// unpack extracts a .zip or .tar.gz archive into dir, and nowhere else.
func unpack(archive, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if !strings.HasSuffix(archive, ".zip") {
		return Untar(archive, dir)
	}
	files, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	return errors.Join(os.CopyFS(dir, files), files.Close())
}

// Untar extracts a gzipped tar archive into the folder dir, and nowhere else.
func Untar(archive, dir string) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	for files := tar.NewReader(unzipped); ; {
		header, err := files.Next()
		if err == nil {
			err = extract(root, header, files)
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

func extract(root *os.Root, header *tar.Header, content io.Reader) error {
	name := path.Clean(header.Name)
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	switch header.Typeflag {
	case tar.TypeSymlink:
		return root.Symlink(header.Linkname, name)
	case tar.TypeReg:
		file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, header.FileInfo().Mode().Perm()|0o600)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	}
	return nil
}
