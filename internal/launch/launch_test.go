package launch_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"precis/internal/lab"
	"precis/internal/launch"
)

var weights = []byte(strings.Repeat("weights ", 50000))

// hub serves one repository, and breaks off the first download halfway.
func hub(t *testing.T, digest [32]byte) (ranges *[]string) {
	ranges = new([]string)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch path := r.URL.Path; {
		case r.Header.Get("Authorization") != "Bearer t0ken" || !strings.Contains(path, "maker/m-GGUF"):
			w.WriteHeader(http.StatusUnauthorized)
		case strings.HasSuffix(path, "m-GGUF"):
			_, _ = fmt.Fprint(w, `{"sha":"abc"}`)
		case strings.HasSuffix(path, "/tree/main"):
			var files []string
			for _, name := range []string{"mmproj-Q4_K_M.gguf", "m-Q4_K_M.gguf", "big/m-Q8_0-00001-of-00002.gguf", "big/m-Q8_0-00002-of-00002.gguf"} {
				files = append(files, fmt.Sprintf(`{"type":"file","path":%q,"size":%d,"lfs":{"oid":"%x"}}`, name, len(weights), digest))
			}
			_, _ = fmt.Fprintf(w, "[%s]", strings.Join(files, ","))
		default:
			if *ranges = append(*ranges, r.Header.Get("Range")); len(*ranges) == 1 {
				w.Header().Set("Content-Length", fmt.Sprint(len(weights)))
				_, _ = w.Write(weights[:200000])
				return
			}
			http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(weights))
		}
	}))
	t.Cleanup(server.Close)
	for name, value := range map[string]string{"HF_ENDPOINT": server.URL, "HF_HOME": t.TempDir(), "HF_TOKEN": "t0ken", "HF_HUB_CACHE": "", "HF_HUB_OFFLINE": ""} {
		t.Setenv(name, value)
	}
	return ranges
}

func TestAModelDownloadResumesAndIsCached(t *testing.T) {
	ranges := hub(t, sha256.Sum256(weights))
	var terminal bytes.Buffer
	status := ""
	path := lab.Must(launch.Model(t.Context(), "maker/m-GGUF", launch.Reporter{Terminal: &terminal, Status: func(text string) { status = text }}))(t)
	lab.Equal(t, "path", path, filepath.Join(os.Getenv("HF_HOME"), "hub/models--maker--m-GGUF/snapshots/abc/m-Q4_K_M.gguf"))
	lab.True(t, bytes.Equal(lab.Must(os.ReadFile(path))(t), weights), "the file differs")
	lab.Equal(t, "ranges", fmt.Sprint(*ranges), "[ bytes=200000-]")
	lab.Contains(t, terminal.String(), "100%")
	lab.Contains(t, status, "Downloading m-Q4_K_M.gguf")

	first := lab.Must(launch.Model(t.Context(), "maker/m-GGUF:q8_0", launch.Reporter{}))(t)
	lab.Must(os.Stat(strings.Replace(first, "00001", "00002", 1)))(t)
	t.Setenv("HF_HUB_OFFLINE", "1")
	lab.Equal(t, "offline", lab.Must(launch.Model(t.Context(), "https://huggingface.co/maker/m-GGUF/blob/main/m-Q4_K_M.gguf", launch.Reporter{}))(t), path)
}

func TestAFailedDownloadSaysWhatToDo(t *testing.T) {
	hub(t, [32]byte{})
	for name, want := range map[string]string{
		"maker/m-GGUF": "does not match its published SHA-256", "maker/gated": "set HF_TOKEN", "maker/m-GGUF:Q2": "it has m-Q4_K_M.gguf",
		"models/lost.gguf": "there is no file",
	} {
		_, err := launch.Model(t.Context(), name, launch.Reporter{})
		lab.Fails(t, err, want, "--model")
	}
}

func release(t *testing.T, name string, honest bool) launch.Installer {
	var archive bytes.Buffer
	zipper := gzip.NewWriter(&archive)
	files := tar.NewWriter(zipper)
	lab.OK(t, files.WriteHeader(&tar.Header{Name: name, Mode: 0o755, Size: 2}))
	lab.Must(files.Write([]byte("#!")))(t)
	lab.OK(t, files.WriteHeader(&tar.Header{Name: "llama-b1/libllama.so", Typeflag: tar.TypeSymlink, Linkname: "libllama.so.0"}))
	lab.OK(t, files.Close())
	lab.OK(t, zipper.Close())
	digest := sha256.Sum256(archive.Bytes())
	if !honest {
		digest[0]++
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			_, _ = w.Write(archive.Bytes())
			return
		}
		_, _ = fmt.Fprintf(w, `{"assets":[{"name":"llama-b1-bin-other.zip"},{"name":"llama-b1%s","digest":"sha256:%x","browser_download_url":"http://%s/a.tar.gz"}]}`,
			launch.Asset(), digest, r.Host)
	}))
	t.Cleanup(server.Close)
	t.Setenv("PATH", t.TempDir())
	return launch.Installer{Dir: filepath.Join(t.TempDir(), "engine"), Releases: server.URL}
}

func TestTheReleaseIsInstalledOnceAndChecked(t *testing.T) {
	installer := release(t, "llama-b1/llama-server", true)
	path := lab.Must(installer.Server(t.Context()))(t)
	lab.Equal(t, "mode", lab.Must(os.Stat(path))(t).Mode().Perm()&0o100, 0o100)
	installer.Releases = "unusable"
	lab.Equal(t, "the second time", lab.Must(installer.Server(t.Context()))(t), path)

	_, err := release(t, "llama-b1/llama-server", false).Server(t.Context())
	lab.Fails(t, err, "does not match its published SHA-256", "no micromamba", "on your PATH")
	_, err = release(t, "../llama-server", true).Server(t.Context())
	lab.Fails(t, err, "escapes")
}
