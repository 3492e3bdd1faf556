package install

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"precis/internal/engine"
	"precis/internal/engine/startup"
	"precis/internal/tokenizer/gguf"
)

// EmbedderModel is small, trained for search in twelve languages, and under the Apache licence.
const EmbedderModel = "ibm-granite/granite-embedding-107m-multilingual"

// Embedder returns the path of a GGUF of EmbedderModel. Its publisher offers none, so it is converted on first use.
func (h HuggingFace) Embedder(ctx context.Context, tracker *startup.Tracker) (string, error) {
	// Beside the hub's cache, in the folder that the hub's clients use for derived files.
	converted := filepath.Join(filepath.Dir(h.cache), "assets", "precis", path.Base(EmbedderModel)+".gguf")
	if isFile(converted) {
		return converted, nil
	}
	files, err := h.Fetch(ctx, EmbedderModel, Files(gguf.EmbedderFiles...), tracker)
	if err != nil {
		return "", fmt.Errorf("%s could not be fetched: %w", EmbedderModel, err)
	}
	if err := os.MkdirAll(filepath.Dir(converted), 0o755); err != nil {
		return "", withAdvice(err, modelFolderSetting)
	}
	defer debug.FreeOSMemory() // the weights were in memory, and the server may now be idle for long
	part := converted + "." + rand.Text() + ".part"
	defer func() { _ = os.Remove(part) }() // it is gone if all went well
	if err := gguf.WriteEmbedder(part, files); err != nil {
		return "", withAdvice(err, modelFolderSetting)
	}
	return converted, os.Rename(part, converted)
}

const (
	embedderWindow     = "512" // tokens: all that the model was trained for
	maxEmbedderThreads = 4     // so small a model gains nothing from more
)

// Embedder runs a llama-server of its own for EmbedderModel. It uses only the CPU, since the chat's model may need
// all of a GPU's memory. Its fields must not change after Start is called.
type Embedder struct {
	Dir      string // the data folder
	Releases string // as a Launcher's
	Tracker  *startup.Tracker
	// Program, if set, returns the llama-server that a Launcher has, or "" if it has none.
	Program func() string

	address atomic.Pointer[engine.Address] // nil while it does not run
	running context.Context                // ends when the process does
}

// Locate returns the server's address, or an error if it does not run.
func (e *Embedder) Locate() (engine.Address, error) {
	if address := e.address.Load(); address != nil {
		return *address, nil
	}
	return engine.Address{}, errors.New("it has stopped, and will be started again")
}

// Start downloads what is missing, starts the server and waits until it is ready. The server runs until ctx ends.
// Start must not be called concurrently.
func (e *Embedder) Start(ctx context.Context) error {
	if e.running != nil && e.running.Err() == nil {
		return nil
	}
	e.address.Store(nil)
	if err := os.MkdirAll(e.Dir, 0o700); err != nil {
		return withAdvice(err, dataFolderSetting)
	}
	program, err := e.program(ctx)
	if err != nil {
		return err
	}
	model, err := NewHuggingFace().Embedder(ctx, e.Tracker)
	if err != nil {
		return err
	}
	threads := strconv.Itoa(min(max(runtime.NumCPU()/2, 1), maxEmbedderThreads))
	log := filepath.Join(e.Dir, "embedder.log")
	address, running, err := start(ctx, invocation{
		program: program,
		log:     log,
		flags: []string{
			"--model", model, "--embeddings", "--parallel", "1", "--threads", threads,
			"--ctx-size", embedderWindow, "--batch-size", embedderWindow, "--ubatch-size", embedderWindow,
		},
		variables: append(withoutServerEnv(os.Environ()), "LLAMA_ARG_CACHE_RAM=0", "LLAMA_ARG_DEVICE=none"),
	})
	if err != nil {
		return fmt.Errorf("its llama-server stopped (%s). Its log is %s", cmp.Or(firstError(log), err.Error()), log)
	}
	e.running = running
	e.address.Store(&address)
	return nil
}

// Wait returns once the process has ended. Call it after the context of Start has ended, and Start has returned.
func (e *Embedder) Wait() {
	if e.running != nil {
		<-e.running.Done()
	}
}

func (e *Embedder) program(ctx context.Context) (string, error) {
	if e.Program != nil {
		if path := e.Program(); path != "" {
			return path, nil
		}
	}
	installer := &Installer{Dir: e.Dir, Releases: e.Releases, GPU: CPU, Platform: ThisPlatform, Tracker: e.Tracker}
	server, err := installer.Server(ctx)
	return server.Path, err
}

// withoutServerEnv drops the user's own settings for llama-server. Those are meant for the chat's model.
func withoutServerEnv(variables []string) []string {
	return slices.DeleteFunc(variables, func(variable string) bool { return strings.HasPrefix(variable, "LLAMA_ARG_") })
}
