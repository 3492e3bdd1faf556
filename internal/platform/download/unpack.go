package download

import (
	"archive/tar"
	"archive/zip"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// maxUnpacked bounds what one archive may unpack to. CUDA's runtime, the largest that we fetch, takes about 1 GB.
const maxUnpacked = 8 << 30

// Unpack extracts a .zip, or else a gzipped tar archive, into the folder dir and nowhere else.
// The files are synced to disk before it returns.
func Unpack(archive, dir string) error {
	return wrapDiskFull(dir, unpack(archive, dir))
}

func unpack(archive, dir string) error {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	e := &extractor{root: root}
	if strings.HasSuffix(archive, ".zip") {
		return e.unzip(archive)
	}
	return e.untar(archive)
}

// extractor writes files under root, up to maxUnpacked bytes in all.
type extractor struct {
	root    *os.Root
	written int64
}

func (e *extractor) unzip(archive string) error {
	files, err := zip.OpenReader(archive)
	if err != nil {
		return err
	}
	defer func() { _ = files.Close() }()
	for _, file := range files.File {
		if !file.Mode().IsRegular() {
			continue
		}
		content, err := file.Open()
		if err != nil {
			return err
		}
		if err := errors.Join(e.write(file.Name, file.FileInfo(), content), content.Close()); err != nil {
			return err
		}
	}
	return nil
}

func (e *extractor) untar(archive string) error {
	file, err := os.Open(archive)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	unzipped, err := gzip.NewReader(file)
	if err != nil {
		return err
	}
	files := tar.NewReader(unzipped)
	for {
		header, err := files.Next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case header.Typeflag == tar.TypeSymlink:
			err = e.link(header.Name, header.Linkname)
		case header.Typeflag == tar.TypeReg:
			err = e.write(header.Name, header.FileInfo(), files)
		}
		if err != nil {
			return err
		}
	}
}

func (e *extractor) link(name, target string) error {
	if !filepath.IsLocal(path.Join(path.Dir(name), target)) || path.IsAbs(target) {
		return fmt.Errorf("the link %s escapes from the archive", name)
	}
	if err := e.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	return e.root.Symlink(target, name)
}

func (e *extractor) write(name string, info fs.FileInfo, content io.Reader) error {
	e.written += info.Size()
	if e.written > maxUnpacked || info.Size() < 0 {
		return fmt.Errorf("the archive unpacks to more than %d GB", maxUnpacked>>30)
	}
	if err := e.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	file, err := e.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, info.Mode().Perm()|0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Sync(), file.Close())
}
