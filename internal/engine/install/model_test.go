package install_test

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/engine/install"
	"precis/internal/lab"
)

// hub returns a mirror with one model that sees pictures, and makes it the hub.
func hub(t *testing.T) *lab.Mirror {
	mirror := lab.NewMirror(t)
	for _, name := range []string{"m-Q4_K_M.gguf", "mmproj-F16.gguf"} {
		mirror.Upload("maker/m-GGUF", name, []byte(name))
	}
	t.Setenv("HF_ENDPOINT", mirror.URL)
	t.Setenv("HF_HOME", t.TempDir())
	for _, name := range []string{"HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_CACHE", "HF_HUB_OFFLINE"} {
		t.Setenv(name, "")
	}
	return mirror
}

func TestAModelComesWithItsProjectorAndIsCached(t *testing.T) {
	hub(t)
	snapshot := filepath.Join(os.Getenv("HF_HOME"), "hub", "models--maker--m-GGUF", "snapshots", lab.MirroredCommit)
	for _, offline := range []string{"", "1"} {
		t.Setenv("HF_HUB_OFFLINE", offline)
		weights := lab.Must(install.FetchModel(t, "maker/m-GGUF"))(t)
		lab.Equal(t, "model", weights.Shards[0], filepath.Join(snapshot, "m-Q4_K_M.gguf"))
		lab.Equal(t, "projector", string(lab.Must(os.ReadFile(weights.Projector))(t)), "mmproj-F16.gguf")
	}
}

func TestLlamaCppFindsADownloadedModelInTheCache(t *testing.T) {
	lab.Heavy(t, "an engine")
	server := lab.Must(lab.Server())(t)
	hub(t)
	t.Setenv("LLAMA_CACHE", "")
	listed := func() string { return string(lab.Must(exec.Command(server, "--cache-list").CombinedOutput())(t)) }
	lab.Must(install.FetchModel(t, "maker/m-GGUF"))(t)
	lab.Contains(t, listed(), "maker/m-GGUF:Q4_K_M")

	lab.OK(t, os.RemoveAll(filepath.Join(os.Getenv("HF_HOME"), "hub", "models--maker--m-GGUF", "refs")))
	lab.Lacks(t, listed(), "maker/m-GGUF")
	t.Setenv("HF_HUB_OFFLINE", "1")
	lab.Must(install.FetchModel(t, "maker/m-GGUF"))(t)
	lab.Contains(t, listed(), "maker/m-GGUF:Q4_K_M")
}

func TestAModelIsFoundOnALaterPageOfTheList(t *testing.T) {
	mirror := hub(t)
	mirror.Upload("maker/m-GGUF", "z-Q2_K.gguf", []byte("z"))
	lab.Equal(t, "model", lab.Must(install.FetchModel(t, "maker/m-GGUF:Q2_K"))(t).Name(), "z-Q2_K")
	lab.Equal(t, "pages", strings.Count(mirror.Requests(), "/tree/main"), 3)

	mirror.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		w.Header().Set("Link", `<?cursor=0>; rel="next"`) // the last page keeps this one
		return false
	})
	_, err := install.FetchModel(t, "maker/m-GGUF:Q8_0")
	lab.Fails(t, err, "the list goes on")
}

func TestAModelIsNotTakenForWholeWithoutItsProjector(t *testing.T) {
	mirror := hub(t)
	mirror.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		broken := strings.Contains(r.URL.Path, "mmproj")
		if broken {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return broken
	})
	_, err := install.FetchModel(t, "maker/m-GGUF")
	lab.Fails(t, err, "503", "Try again in a few minutes")
	mirror.Intercept(nil)
	lab.Contains(t, lab.Must(install.FetchModel(t, "maker/m-GGUF"))(t).Projector, "mmproj")
}

func TestAGatedModelIsNamedAndTakesAToken(t *testing.T) {
	mirror := hub(t)
	mirror.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		refused := strings.Contains(r.URL.Path, "/resolve/") && r.Header.Get("Authorization") != "Bearer t0ken"
		if refused {
			w.Header().Set("X-Error-Code", "GatedRepo")
			w.WriteHeader(http.StatusUnauthorized)
		}
		return refused
	})
	_, err := install.FetchModel(t, "maker/m-GGUF")
	lab.Fails(t, err, "it is gated. Accept its terms at "+mirror.URL+"/maker/m-GGUF", "HF_TOKEN")
	t.Setenv("HF_TOKEN", "t0ken\n")
	lab.Must(install.FetchModel(t, "maker/m-GGUF"))(t)
}

func TestAModelThatCannotBeHadSaysWhatToDo(t *testing.T) {
	mirror := hub(t)
	mirror.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		changed := strings.Contains(r.URL.Path, "/resolve/")
		if changed {
			_, _ = w.Write([]byte(strings.ToUpper(filepath.Base(r.URL.Path))))
		}
		return changed
	})
	for name, want := range map[string]string{
		"maker/m-GGUF":     "does not match its published SHA-256 digest, and was removed. Try again",
		"maker/unknown":    "Check the name",
		"maker/m-GGUF:Q2":  "It has m-Q4_K_M.gguf",
		"models/lost.gguf": "There is no file",
		t.TempDir():        "is a folder",
		"qwen3:4b":         "with --engine too",
	} {
		_, err := install.FetchModel(t, name)
		lab.Fails(t, err, want, "--model")
	}
	t.Setenv("HF_ENDPOINT", "http://127.0.0.1:"+lab.Must(install.FreePort())(t))
	_, err := install.FetchModel(t, "maker/m-GGUF")
	lab.Fails(t, err, "cannot be reached", "Check the network")
}
