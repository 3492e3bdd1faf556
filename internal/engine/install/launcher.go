// Package install provides an engine when the user names none.
//
// Find looks for an engine that is already running. Otherwise a Launcher has an Installer get llama-server, downloads
// the model from HuggingFace, sizes the window to the free memory, and restarts the process if it crashes. An
// Embedder does the same for the embedding model.
package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync/atomic"

	"precis/internal/engine"
	"precis/internal/engine/startup"
	"precis/internal/platform/system"
	"precis/internal/tokenizer/gguf"
)

// Launcher installs, starts and supervises llama-server. Its fields must not change after Run is called.
type Launcher struct {
	Dir      string // the data folder
	Model    string // a path, or a name on Hugging Face; empty means DefaultModel, unless the user picks another engine
	Window   int    // zero means as much as suits the memory
	GPU      GPU
	Releases string   // a mirror of llama.cpp's list of releases; empty means the official one
	FindAt   []string // where other engines may be running
	Key      string   // the API key for those
	Tracker  *startup.Tracker
	// Started, if set, is called whenever the engine has become ready.
	Started func()

	address  atomic.Pointer[engine.Address] // nil while no engine is ready
	program  atomic.Pointer[string]         // the llama-server that it runs, if it runs one
	declined bool                           // the user has turned the other engines down
}

// Locate returns the engine's address, or an error that says what it is waiting for.
func (l *Launcher) Locate() (engine.Address, error) {
	if address := l.address.Load(); address != nil {
		return *address, nil
	}
	return engine.Address{}, errors.New(l.Tracker.State().Sentence())
}

// Program returns the path of the llama-server that runs the model, or "" if there is none.
func (l *Launcher) Program() string {
	if path := l.program.Load(); path != nil {
		return *path
	}
	return ""
}

// Run keeps an engine ready until ctx ends. After a failure, it waits for the user to retry.
func (l *Launcher) Run(ctx context.Context) {
	for {
		l.Tracker.Reset()
		err := l.run(ctx)
		if err == nil || ctx.Err() != nil {
			return
		}
		if l.Tracker.Fail(ctx, sentence(err)) != nil {
			return
		}
	}
}

// run makes one attempt. It returns nil if the user has picked an external engine, which needs no supervision.
func (l *Launcher) run(ctx context.Context) error {
	model, err := parseModel(cmp.Or(l.Model, DefaultModel))
	if err != nil {
		return err
	}
	if err := os.MkdirAll(l.Dir, 0o700); err != nil { // with PostgreSQL, nothing else has made it
		return withAdvice(err, dataFolderSetting)
	}
	installer := l.installer(ctx)
	hub := NewHuggingFace()
	if !l.declined {
		other, err := l.choose(ctx, !installer.installed() || !model.isLocal(hub))
		if err != nil {
			return err
		}
		if other != nil {
			l.ready(engine.Address{URL: other.URL, Key: l.Key, Name: other.Model},
				fmt.Sprintf("Using %s in %s. To choose anew, delete %s.", other.Model, other.Provider, l.choiceFile()))
			return nil
		}
	}

	l.Tracker.Update(startup.Engine, "Seeing that it runs.")
	server, err := installer.Server(ctx)
	if err != nil {
		return err
	}
	l.Tracker.Update(startup.Engine, "It runs, on %s.", server.deviceDescription())

	loadable, err := l.fetch(ctx, model, hub, server)
	if err != nil {
		return err
	}
	return l.supervise(ctx, installer, server, loadable)
}

func (l *Launcher) installer(ctx context.Context) *Installer {
	installer := &Installer{Dir: l.Dir, Releases: l.Releases, GPU: l.GPU, Platform: ThisPlatform, Tracker: l.Tracker}
	if l.GPU != CPU {
		installer.Graphics = system.GPUs(ctx)
	}
	return installer
}

// ThisPlatform is the one that the program runs on.
var ThisPlatform = Platform{runtime.GOOS, runtime.GOARCH}

// loadable is a model that is on disk and fits in memory.
type loadable struct {
	Weights
	shape shape
}

func (l *Launcher) fetch(ctx context.Context, model source, hub HuggingFace, server Server) (loadable, error) {
	l.Tracker.Update(startup.Model, "Looking for %s.", cmp.Or(model.repo, model.file))
	available := memory{ram: system.RAM(), gpu: server.gpuMemory()}
	if l.Window > 0 {
		available = memory{} // --window skips the memory check: the user may mean to page from disk
	}
	hub.Accept = func(bytes int64) error { return available.check(bytes + workingMemory) }
	weights, err := model.fetch(ctx, hub, l.Tracker)
	if err != nil {
		return loadable{}, err
	}
	keys, err := gguf.ReadFile(weights.Shards[0])
	if err != nil {
		return loadable{}, fmt.Errorf("%s cannot be loaded: %w. %s", weights.Shards[0], err, weights.repairAdvice())
	}
	if isEmbeddingModel(keys) {
		return loadable{}, fmt.Errorf("%s is an embedding model, which cannot chat. Give --model a chat model; "+
			"an embedding model's server goes with --embeddings", weights.Name())
	}
	shape := shapeOf(keys, weights.size())
	if err := available.check(shape.bytesNeeded(minWindow, true)); err != nil {
		return loadable{}, fmt.Errorf("%s cannot be loaded: %w, or name a --window to try anyway", weights.Name(), err)
	}
	l.Tracker.Update(startup.Model, "%s, %s.", weights.Name(), startup.Bytes(shape.weights))
	return loadable{weights, shape}, nil
}

// isEmbeddingModel reports whether a model pools its tokens into one vector, and so writes no text.
func isEmbeddingModel(keys gguf.Metadata) bool {
	pooling := keys.Numbers(keys.Text("general.architecture") + ".pooling_type")
	return len(pooling) > 0 && pooling[0] != 0
}

func (l *Launcher) ready(address engine.Address, text string) {
	l.address.Store(&address)
	l.Tracker.Ready("%s", text)
	if l.Started != nil {
		l.Started()
	}
}
