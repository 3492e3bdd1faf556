// Package static holds the browser's files, embedded in the program.
package static

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"io"
	"io/fs"
	"mime"
	"net/http"
	"path"
	"strconv"
	"strings"
	"sync"
)

//go:embed *.css *.js *.svg build katex
var files embed.FS

// version is a hash of all the files. It is part of their URL, so a browser may cache them forever.
var version = sync.OnceValue(func() string {
	sum := sha256.New()
	_ = fs.WalkDir(files, ".", func(name string, _ fs.DirEntry, _ error) error {
		content, _ := files.ReadFile(name) // a folder has none
		_, err := sum.Write(content)
		return err
	})
	return hex.EncodeToString(sum.Sum(nil)[:6])
})

// URL returns the address of a file.
func URL(name string) string { return "/static/" + version() + "/" + name }

// Serve answers a request for /static/{version}/{name...}. A file that the build has precompressed is sent as it is;
// the caller's middleware compresses the others.
func Serve(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, encoding, err := read(name, r.Header.Get("Accept-Encoding"))
	if err != nil {
		http.NotFound(w, r)
		return
	}
	header := w.Header()
	header.Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	header.Set("Content-Length", strconv.Itoa(len(content)))
	header.Set("Vary", "Accept-Encoding")
	if encoding != "" {
		header.Set("Content-Encoding", encoding)
	}
	if r.PathValue("version") == version() {
		Forever(w)
	}
	_, _ = w.Write(content) // the client went away
}

// Forever makes a response cacheable as immutable. Its URL must change with its content.
func Forever(w http.ResponseWriter) {
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
}

// read returns a file in the best Content-Encoding that the client accepts and the build has made, or "" for none.
func read(name, accepted string) (content []byte, encoding string, err error) {
	if strings.Contains(accepted, "br") {
		if packed, err := files.ReadFile(name + ".br"); err == nil {
			return packed, "br", nil
		}
	}
	zipped, err := files.ReadFile(name + ".gz")
	switch {
	case err != nil:
		content, err = files.ReadFile(name)
	case strings.Contains(accepted, "gzip"):
		return zipped, "gzip", nil
	default:
		content, err = unzip(zipped) // the program holds no plain copy of a packed file
	}
	return content, "", err
}

func unzip(zipped []byte) ([]byte, error) {
	content, err := gzip.NewReader(bytes.NewReader(zipped))
	if err != nil {
		return nil, err
	}
	return io.ReadAll(content)
}

// Gzip precompresses a file for Serve.
func Gzip(content []byte) []byte {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	_, _ = zipper.Write(content) // a Buffer takes everything
	_ = zipper.Close()
	return out.Bytes()
}
