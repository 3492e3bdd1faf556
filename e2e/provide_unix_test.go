//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"precis/internal/engine/install"
	"precis/internal/lab"
)

// stranger is a Précis on a machine that has no llama-server and no model, and can reach only a mirror.
type stranger struct {
	*server
	mirror *lab.Mirror
}

const mirroredBuild = "b20000"

func newStranger(t *testing.T, args ...string) stranger {
	mirror := lab.NewMirror(t)
	mirror.Point(mirroredBuild)
	s := newServer(t, append([]string{"--releases", mirror.Releases, "--find-at", "none", "--gpu", "off"}, args...)...)
	s.env = []string{
		"PATH=" + t.TempDir(), "HOME=" + t.TempDir(), "XDG_CACHE_HOME=",
		"HF_ENDPOINT=" + mirror.URL, "HF_HOME=", "HF_HUB_CACHE=", "HF_HUB_OFFLINE=",
	}
	return stranger{s, mirror}
}

// wrapper returns a script that runs its own lines, and then becomes the real llama-server.
func wrapper(t testing.TB, lines string) []byte {
	return fmt.Appendf(nil, "#!/bin/sh\n%s\nexec '%s' \"$@\"\n", lines, lab.Must(lab.Server())(t))
}

// withServer puts a llama-server on PATH.
func (s stranger) withServer(lines string) stranger {
	dir := s.t.TempDir()
	lab.OK(s.t, os.WriteFile(filepath.Join(dir, "llama-server"), wrapper(s.t, lines), 0o700))
	s.env = append(s.env, "PATH="+dir)
	return s
}

func (s stranger) withModel() stranger {
	repo, _, _ := strings.Cut(install.DefaultModel, ":")
	s.mirror.Upload(repo, "Tiny-Q4_K_M.gguf", lab.Must(os.ReadFile(tinyModel(s.t)))(s.t))
	return s
}

func tinyModel(t testing.TB) string { return lab.Must(lab.Tiny("llama2"))(t) }

// startupSays waits until the start's text holds want, and returns the whole report.
func (s *server) startupSays(want string) (report string) {
	s.t.Helper()
	lab.Eventually(s.t, "the start says: "+want, func() bool {
		var now struct{ Text string }
		report = s.get("/api/startup")
		lab.OK(s.t, json.Unmarshal([]byte(report), &now))
		return strings.Contains(now.Text, want)
	})
	return report
}

func (s *server) engineLog() string {
	return string(lab.Must(os.ReadFile(filepath.Join(s.data, "engine.log")))(s.t))
}

func TestWithoutAnEngineOneIsStartedAndOwned(t *testing.T) {
	t.Parallel()
	s := newStranger(t, "--model", tinyModel(t), "--window", "1024").withServer("export -p")
	s.env = append(s.env, "LLAMA_ARG_CACHE_RAM=77", "LLAMA_ARG_FROM_A_LATER_BUILD=1")
	lab.Equal(t, "window", s.start().open("").opened.last().Window, 1024)
	s.stop()
	lab.Contains(t, strings.NewReplacer(`"`, "", "'", "").Replace(s.engineLog()),
		"LLAMA_ARG_CACHE_RAM=77", "LLAMA_ARG_DEVICE=none")
	_, address, _ := strings.Cut(s.engineLog(), "listening on ")
	_, err := http.Get(strings.Fields(address)[0] + "/health")
	lab.Fails(t, err, "refused")
	lab.Equal(t, "the terminal", s.log.String(),
		"Précis is at "+s.url+"\nllama2 runs on the CPU, with a window of 1,024 tokens.\n")
}

func TestAnEngineThatStopsIsStartedAgain(t *testing.T) {
	t.Parallel()
	s := newStranger(t, "--model", tinyModel(t), "--window", "1024").withServer(`echo "$$"`)
	s.start().startupSays("runs on the CPU")
	var pid int
	lab.Must(fmt.Sscan(s.engineLog(), &pid))(t)
	lab.OK(t, lab.Must(os.FindProcess(pid))(t).Kill())
	lab.Eventually(t, "it is back", func() bool { return strings.Count(s.log.String(), "runs on the CPU") == 2 })
	lab.Equal(t, "window", s.open("").opened.last().Window, 1024)
}

func TestTheCPUTakesOverFromAGPUThatCannotLoadTheModel(t *testing.T) {
	t.Parallel()
	s := newStranger(t, "--model", tinyModel(t), "--window", "1024", "--gpu", "auto").withServer(`
		test "$1" = --list-devices && echo "  CUDA0: GeForce (8192 MiB, 8000 MiB free)" && exit
		test "$LLAMA_ARG_DEVICE" = none || { echo "CUDA error: no kernel image is available"; exit 1; }`)
	lab.Contains(t, s.start().startupSays("runs on the CPU"),
		"stopped on the GPU (GeForce, by CUDA), so the CPU is used: CUDA error: no kernel image")
}

func TestAFailedStartIsOnThePageTheTerminalAndTheAPI(t *testing.T) {
	t.Parallel()
	whole := string(lab.Must(os.ReadFile(tinyModel(t)))(t))
	huge := write(t, "huge.gguf", whole)
	lab.OK(t, os.Truncate(huge, 1<<40)) // a hole, which takes no room
	for model, want := range map[string]string{
		"maker/missing":                              "Check the name; for a gated or private model, set HF_TOKEN",
		write(t, "page.gguf", "<html>"):              "it is not a GGUF. Check that the model is a whole GGUF",
		write(t, "cut.gguf", whole[:len(whole)-999]): "Check that the model is a whole GGUF, or download it again",
		lab.Must(lab.Embedder())(t):                  "is an embedding model",
		huge:                                         "it needs about 1.1 TB of memory",
	} {
		s := newStranger(t, "--model", model).withServer("")
		s.start().startupSays(want)
		lab.Contains(t, s.get("/"), want, `value="retry"`)
		lab.Equal(t, "times that the terminal says so", strings.Count(s.log.String(), want), 1)
		lab.Contains(t, s.dial().send(object{"type": "open"}).post("Hello.").until("error").last().Text, want)
		s.stop()
	}
}

func TestNoModelIsFetchedUntilTheEngineRuns(t *testing.T) {
	t.Parallel()
	s := newStranger(t).withModel()
	s.start().startupSays("llama-server could not be installed")
	lab.Lacks(t, s.mirror.Requests(), "/api/models")
}

func TestThePageShowsTheFirstRunAsItGoes(t *testing.T) {
	t.Parallel()
	s := newStranger(t, "--window", "1024").withServer("").withModel()
	model := lab.Must(os.ReadFile(tinyModel(t)))(t)
	breakOff := make(chan struct{})
	s.mirror.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		switch {
		case !strings.HasSuffix(r.URL.Path, ".gguf"):
			return false
		case r.Header.Get("Range") != "":
			w.WriteHeader(http.StatusBadGateway)
		default:
			_, _ = w.Write(model[:len(model)/2])
			select {
			case <-breakOff:
			case <-r.Context().Done():
			}
		}
		return true
	})
	b := s.start().visit("/").sees(".steps", "Downloading Tiny-Q4_K_M.gguf").sees(".amount", " MB of ")
	b.accessible("startup")
	close(breakOff)
	b.sees(".failure", "502 Bad Gateway. Try again").accessible("startup-failed")
	b.await(`$("#trouble").textContent.includes("502")`) // so the socket is open
	b.write("Hello.").press(input.Enter).sees("#pending", "Will be sent when the engine is ready")

	s.mirror.Intercept(nil)
	b.click(".choices button").await(`!$(".starting")`).await(`$("#partial").textContent || $("#thread .reply")`)
	lab.Contains(t, s.mirror.Requests(), "Tiny-Q4_K_M.gguf bytes=")
	s.visit("/").sees(".started", "Tiny-Q4_K_M runs on the CPU").shoot("started")
}

func TestALlamaServerThatIsRunningIsUsedAtOnce(t *testing.T) {
	t.Parallel()
	notAnEngine := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer notAnEngine.Close()
	s := newStranger(t, "--find-at", notAnEngine.URL+","+lab.StartTiny(t, "llama2", 768).URL)
	lab.Equal(t, "window", s.start().open("").opened.last().Window, 768)
	lab.Equal(t, "downloads", s.mirror.Requests(), "")
}

func TestOllamaIsOfferedBeforeAnythingIsDownloaded(t *testing.T) {
	t.Parallel()
	ollama := lab.StartOllama(t, lab.Must(lab.Real())(t), 2048)
	s := newStranger(t, "--find-at", ollama)
	b := s.start().visit("/").sees(".starting", "Précis found Ollama").accessible("startup-choice")
	lab.Contains(t, s.log.String(), "1. Use small:latest in Ollama", "2. Download llama-server and Qwen3")
	b.click(".choices button").sees(".started", "Using small:latest in Ollama")
	c := s.open("").send(object{"type": "setup", "setup": object{"sampling": object{"max_tokens": 2}}})
	lab.Equal(t, "replies", len(c.say("Hello.").only("assistant")), 1)
	s.stop().start().startupSays("Using small:latest in Ollama")
	lab.Equal(t, "downloads", s.mirror.Requests(), "")

	s.args = append(s.args, "--find-at", "none")
	s.stop().start().startupSays("which is not there now")
	lab.Equal(t, "a wrong choice", s.status(http.MethodPost, "/api/startup", `{"choice":"x"}`), http.StatusBadRequest)
	lab.Equal(t, "the download", s.status(http.MethodPost, "/api/startup", `{"choice":"own"}`), http.StatusOK)
	s.startupSays("llama-server could not be installed")
}
