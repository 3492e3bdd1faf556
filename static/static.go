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

//go:embed *.css *.js *.svg build
var files embed.FS

// version is a hash of all the files. It is part of their address, so a browser may keep them for good.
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

// Serve answers a request for /static/{version}/{name...}.
func Serve(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	zipped, err := gzipped(name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Type", mime.TypeByExtension(path.Ext(name)))
	if r.PathValue("version") == version() {
		Forever(w)
	}
	if content, err := files.ReadFile(name + ".br"); err == nil && accepts(r, "br") {
		send(w, "br", content)
		return
	}
	SendGzipped(w, r, zipped)
}

// Forever marks an answer whose address changes with its content.
func Forever(w http.ResponseWriter) {
	w.Header().Set("Cache-Control", "private, max-age=31536000, immutable")
}

// SendGzipped answers with compressed content, or unpacks it for a client that cannot.
func SendGzipped(w http.ResponseWriter, r *http.Request, zipped []byte) {
	if accepts(r, "gzip") {
		send(w, "gzip", zipped)
	} else if content, err := gzip.NewReader(bytes.NewReader(zipped)); err == nil {
		_, _ = io.Copy(w, content) // the client went away
	}
}

func send(w http.ResponseWriter, encoding string, content []byte) {
	w.Header().Set("Vary", "Accept-Encoding")
	w.Header().Set("Content-Encoding", encoding)
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_, _ = w.Write(content) // the client went away
}

func accepts(r *http.Request, encoding string) bool {
	return strings.Contains(r.Header.Get("Accept-Encoding"), encoding)
}

func gzipped(name string) ([]byte, error) {
	if zipped, err := files.ReadFile(name + ".gz"); err == nil {
		return zipped, nil
	}
	content, err := files.ReadFile(name)
	return Gzip(content), err
}

// Gzip compresses content.
func Gzip(content []byte) []byte {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	_, _ = zipper.Write(content) // a Buffer takes everything
	_ = zipper.Close()
	return out.Bytes()
}
