package lab

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Mirror serves releases as GitHub does, and models as Hugging Face does. It is safe for concurrent use.
type Mirror struct {
	URL      string // for HF_ENDPOINT
	Releases string // for --releases

	mu        sync.Mutex
	latest    string
	files     map[string]published // by the path from which each is downloaded
	requests  []string
	intercept func(http.ResponseWriter, *http.Request) bool
}

type published struct {
	content []byte
	digest  [sha256.Size]byte
}

// NewMirror starts an empty mirror.
func NewMirror(t testing.TB) *Mirror {
	m := &Mirror{files: map[string]published{}}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /releases/latest", m.serveRelease)
	routes.HandleFunc("GET /releases/tags/{tag}", m.serveRelease)
	routes.HandleFunc("GET /api/models/{owner}/{name}", m.serveRepository)
	routes.HandleFunc("GET /api/models/{owner}/{name}/tree/main", m.serveRepository)
	routes.HandleFunc("GET /", m.serveFile)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		m.requests = append(m.requests, strings.TrimSpace(r.URL.Path+" "+r.Header.Get("Range")))
		intercept := m.intercept
		m.mu.Unlock()
		if intercept == nil || !intercept(w, r) {
			routes.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	m.URL = server.URL
	m.Releases = server.URL + "/releases"
	return m
}

// Intercept has handle see each request first. It reports whether it has answered.
func (m *Mirror) Intercept(handle func(http.ResponseWriter, *http.Request) bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.intercept = handle
}

// Requests returns the paths that were asked for so far, each on a line, with its range if it had one.
func (m *Mirror) Requests() string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return strings.Join(m.requests, "\n")
}

// Point makes the latest release a version whose only file names a build, as llama.cpp's workflow does.
func (m *Mirror) Point(build string) {
	const version = "v1.2.3"
	m.Publish(version, "nightly-tag.txt", []byte(build+"\n"))
	m.mu.Lock()
	defer m.mu.Unlock()
	m.latest = version
}

// Publish adds a file to a release.
func (m *Mirror) Publish(tag, name string, content []byte) { m.add(releaseFolder(tag)+name, content) }

// Upload adds a file to a model's repository.
func (m *Mirror) Upload(repo, name string, content []byte) { m.add(modelFolder(repo)+name, content) }

func releaseFolder(tag string) string { return "/releases/download/" + tag + "/" }
func modelFolder(repo string) string  { return "/" + repo + "/resolve/main/" }

func (m *Mirror) add(path string, content []byte) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.files[path] = published{content, sha256.Sum256(content)}
}

// under returns the files in a folder, by their names within it.
func (m *Mirror) under(folder string) map[string]published {
	m.mu.Lock()
	defer m.mu.Unlock()
	found := map[string]published{}
	for path, file := range m.files {
		if name, ok := strings.CutPrefix(path, folder); ok {
			found[name] = file
		}
	}
	return found
}

func (m *Mirror) serveRelease(w http.ResponseWriter, r *http.Request) {
	tag := r.PathValue("tag")
	if tag == "" {
		m.mu.Lock()
		tag = m.latest
		m.mu.Unlock()
	}
	var assets []map[string]any
	for name, file := range m.under(releaseFolder(tag)) {
		assets = append(assets, map[string]any{
			"name": name, "size": len(file.content), "digest": fmt.Sprintf("sha256:%x", file.digest),
			"browser_download_url": m.URL + releaseFolder(tag) + name,
		})
	}
	if assets == nil {
		http.NotFound(w, r)
		return
	}
	_ = json.NewEncoder(w).Encode(map[string]any{"tag_name": tag, "assets": assets})
}

func (m *Mirror) serveRepository(w http.ResponseWriter, r *http.Request) {
	var tree []map[string]any
	files := m.under(modelFolder(r.PathValue("owner") + "/" + r.PathValue("name")))
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file := files[name]
		lfs := map[string]string{"oid": fmt.Sprintf("%x", file.digest)}
		tree = append(tree, map[string]any{"type": "file", "path": name, "size": len(file.content), "lfs": lfs})
	}
	switch {
	case tree == nil:
		w.WriteHeader(http.StatusUnauthorized)
	case strings.HasSuffix(r.URL.Path, "/tree/main"):
		servePage(w, r, tree)
	default:
		_, _ = fmt.Fprint(w, `{"sha":"`+MirroredCommit+`"}`)
	}
}

// MirroredCommit is the one that every model's repository is at.
const MirroredCommit = "0123456789abcdef0123456789abcdef01234567"

// servePage answers with the page of a list that a request's cursor names. The pages are far shorter than the hub's,
// so that most repositories have several, and only the query of the link is of use, as with a mirror that
// passes on the hub's own links.
func servePage(w http.ResponseWriter, r *http.Request, list []map[string]any) {
	const pageSize = 1
	from, _ := strconv.Atoi(r.FormValue("cursor")) // the first page has none
	to := min(from+pageSize, len(list))
	if to < len(list) {
		w.Header().Set("Link", fmt.Sprintf(`<http://%s/elsewhere?recursive=true&cursor=%d>; rel="next"`, r.Host, to))
	}
	_ = json.NewEncoder(w).Encode(list[from:to])
}

func (m *Mirror) serveFile(w http.ResponseWriter, r *http.Request) {
	file, ok := m.under(r.URL.Path)[""]
	if !ok {
		http.NotFound(w, r)
		return
	}
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(file.content))
}

// Archive returns programs packed as the archive's name says. A content that starts with "-> " is a link's target.
func Archive(t testing.TB, name string, files map[string][]byte) []byte {
	var archive bytes.Buffer
	if path.Ext(name) == ".zip" {
		zipper := zip.NewWriter(&archive)
		for name, content := range files {
			header := &zip.FileHeader{Name: name}
			header.SetMode(0o755)
			Must(Must(zipper.CreateHeader(header))(t).Write(content))(t)
		}
		OK(t, zipper.Close())
		return archive.Bytes()
	}
	zipper := Must(gzip.NewWriterLevel(&archive, gzip.NoCompression))(t)
	packer := tar.NewWriter(zipper)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if target, ok := bytes.CutPrefix(files[name], []byte("-> ")); ok {
			OK(t, packer.WriteHeader(&tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: string(target)}))
			continue
		}
		OK(t, packer.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: int64(len(files[name]))}))
		Must(packer.Write(files[name]))(t)
	}
	OK(t, packer.Close())
	OK(t, zipper.Close())
	return archive.Bytes()
}
