package download_test

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"precis/internal/lab"
	"precis/internal/platform/download"
)

func TestAnArchivePastItsUnpackedSizeIsRefused(t *testing.T) {
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	lab.Must(archive.CreateRaw(&zip.FileHeader{Name: "a", UncompressedSize64: 8<<30 + 1}))(t)
	lab.OK(t, archive.Close())
	path := filepath.Join(t.TempDir(), "build.zip")
	lab.OK(t, os.WriteFile(path, content.Bytes(), 0o600))
	lab.Fails(t, download.Unpack(path, t.TempDir()), "more than 8 GB")
}
