package e2e

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"precis/internal/engine/install"
	"precis/internal/lab"
	"precis/internal/platform/process"
)

// ownFiles matches what llama.cpp's archives hold. Any other library is the system's to provide.
var ownFiles = regexp.MustCompile(`^(llama-server|lib(llama|ggml|mtmd).*\.so.*)$`)

// repack returns the tests' real llama-server as llama.cpp's workflow packs it: one folder, in which the program finds
// its libraries beside itself. The other libraries that came with it are linked into a folder that plays the system's.
func repack(t *testing.T) (files map[string][]byte, systemLibraries string) {
	lab.Heavy(t, "an engine")
	bin := filepath.Dir(lab.Must(filepath.EvalSymlinks(lab.Must(lab.Server())(t)))(t))
	paths := lab.Must(filepath.Glob(filepath.Join(bin, "*")))(t)
	paths = append(paths, lab.Must(filepath.Glob(filepath.Join(bin, "..", "lib", "*.so*")))(t)...)
	files = map[string][]byte{}
	systemLibraries = t.TempDir()
	for _, path := range paths {
		name := filepath.Base(path)
		packed := "llama-" + mirroredBuild + "/" + name
		target, notALink := os.Readlink(path)
		switch {
		case !ownFiles.MatchString(name):
			lab.OK(t, os.Symlink(path, filepath.Join(systemLibraries, name)))
		case notALink == nil:
			files[packed] = []byte("-> " + target)
		default:
			content := lab.Must(os.ReadFile(path))(t)
			files[packed] = bytes.ReplaceAll(content, []byte("$ORIGIN/../lib\x00"), []byte("$ORIGIN/./././\x00"))
		}
	}
	return files, systemLibraries
}

// archiveName returns that of a build for this processor. A backend is such as "-vulkan", or "" for the CPU.
func archiveName(backend string) string {
	processor := map[string]string{"amd64": "x64", "arm64": "arm64"}[runtime.GOARCH]
	return fmt.Sprintf("llama-%s-bin-ubuntu%s-%s.tar.gz", mirroredBuild, backend, processor)
}

func (s stranger) publish(files map[string][]byte) { s.publishAs(archiveName(""), files) }

func (s stranger) publishAs(name string, files map[string][]byte) {
	s.mirror.Publish(mirroredBuild, name, lab.Archive(s.t, name, files))
}

// onlyGo returns the environment of an empty home with Go alone on PATH. Go keeps its caches and its way to modules.
func onlyGo(t *testing.T, home string) []string {
	path := t.TempDir()
	lab.OK(t, os.Symlink(lab.Must(exec.LookPath("go"))(t), filepath.Join(path, "go")))
	variables := []string{"HOME=" + home, "PATH=" + path}
	for _, name := range []string{"GOMODCACHE", "GOCACHE", "GOPROXY", "GOSUMDB", "GONOSUMDB", "GOFLAGS", "GOTOOLCHAIN"} {
		value := lab.Must(exec.Command("go", "env", name).Output())(t)
		variables = append(variables, name+"="+strings.TrimSpace(string(value)))
	}
	for _, name := range []string{"HTTPS_PROXY", "HTTP_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR"} {
		variables = append(variables, name+"="+os.Getenv(name))
	}
	return variables
}

// taskRun starts the README's first command, and waits for the page, which takes a build.
func (s stranger) taskRun(variables []string, args ...string) {
	const buildPatience = 10 * time.Minute
	command := process.Command(context.Background(), "../task", append([]string{"run", "--"}, args...)...)
	command.Env = variables
	command.Stdout = &s.log
	command.Stderr = &s.log
	lab.OK(s.t, command.Start())
	ended := make(chan struct{}, 1)
	go func() {
		_ = command.Wait() // it is interrupted, so its status says nothing
		ended <- struct{}{}
	}()
	s.t.Cleanup(func() {
		defer time.AfterFunc(20*time.Second, func() { process.End(command) }).Stop()
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGINT) // as Ctrl+C does
		<-ended
	})
	for since := time.Now(); !strings.Contains(s.log.String(), "Précis is at"); time.Sleep(100 * time.Millisecond) {
		lab.True(s.t, len(ended) == 0, "the command ended")
		lab.True(s.t, time.Since(since) < buildPatience, "the page does not open")
	}
}

func TestTheFirstCommandEndsInAChatThatOutlastsItsWindow(t *testing.T) {
	t.Parallel()
	const window = 1024
	s := newStranger(t)
	files, systemLibraries := repack(t)
	s.publish(files)
	repo, _, _ := strings.Cut(install.DefaultModel, ":")
	s.mirror.Upload(repo, "SmolLM2-Q4_K_M.gguf", lab.Must(os.ReadFile(lab.Must(lab.Real())(t)))(t))
	home := t.TempDir()
	s.taskRun(append(onlyGo(t, home),
		"PRECIS_RELEASES="+s.mirror.Releases, "HF_ENDPOINT="+s.mirror.URL, "LD_LIBRARY_PATH="+systemLibraries,
		"LLAMA_ARG_THREADS=1", // other tests run beside it
	), "--listen", strings.TrimPrefix(s.url, "http://"), "--find-at", "none", "--window", fmt.Sprint(window))
	s.startupSays("SmolLM2-Q4_K_M runs on the CPU")
	lab.Must(os.Stat(filepath.Join(home, ".local/share/precis/builds/cpu/llama-"+mirroredBuild, "llama-server")))(t)

	c := s.open("")
	c.send(object{"type": "settings", "settings": object{"summary_words": 20, "summary_tokens": 48}})
	c.send(object{"type": "setup", "setup": object{"sampling": object{"max_tokens": 10, "temperature": 0}}})
	// So small a model is only sure to know this before a summary, which is sampled, has had its say.
	all := c.say("What is the capital of France?")
	lab.Contains(t, all.only("assistant").last().Text, "Paris")
	said := 0
	for turn := 0; said <= window; turn++ {
		turnFrames := c.say("Keep these notes. " + lab.Seed(turn).Prose(120))
		usage := turnFrames.only("assistant").last().Usage
		lab.True(t, usage.Prompt < window, "a prompt of %d tokens", usage.Prompt)
		said += 120 // words, each a token at least
		all = append(all, turnFrames...)
	}
	lab.True(t, len(all.only("compaction")) > 0, "nothing was compacted")
	lab.Differs(t, "a reply past the window", c.say("Thank you.").only("assistant").last().Text, "")
}

func TestTheNextGPUBuildTakesOverFromOneThatCannotLoadTheModel(t *testing.T) {
	t.Parallel()
	s := newStranger(t, "--model", tinyModel(t), "--window", "1024", "--gpu", "auto")
	const driver = "#!/bin/sh\ntest $# = 0 && echo 'CUDA Version: 13.0' || echo 8.9\n"
	path := t.TempDir()
	lab.OK(t, os.WriteFile(filepath.Join(path, "nvidia-smi"), []byte(driver), 0o700))
	s.env = append(s.env, "PATH="+path)
	const listsTheCard = `test "$1" = --list-devices && echo "  CUDA0: GeForce (8192 MiB, 8000 MiB free)" && exit; `
	for backend, onLoading := range map[string]string{
		"-cuda-13.5": `echo "CUDA error: no kernel image is available"; exit 1`,
		"-cuda-12.8": "",
	} {
		s.publishAs(archiveName(backend), map[string][]byte{"llama-server": wrapper(t, listsTheCard+onLoading)})
		s.publishAs("cudart-"+archiveName(backend), map[string][]byte{"libcudart.so": nil})
	}
	lab.Contains(t, s.start().startupSays("runs on the GPU (GeForce, by CUDA)"),
		"so the CUDA 12 build is tried: CUDA error: no kernel image")
}

func TestARealProgramsMissingLibraryIsNamed(t *testing.T) {
	t.Parallel()
	s := newStranger(t)
	files, _ := repack(t)
	program := "llama-" + mirroredBuild + "/llama-server"
	s.publish(map[string][]byte{program: files[program]})
	s.start().startupSays("llama-server needs the system's library lib")
	lab.Equal(t, "Retry", s.status(http.MethodPost, "/api/startup", `{"choice":"retry"}`), http.StatusOK)
	lab.Eventually(t, "it has failed again", func() bool {
		return strings.Count(s.log.String(), "needs the system's") == 2
	})
}
