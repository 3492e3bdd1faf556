package install

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/engine/startup"
	"precis/internal/platform/system"
)

// A crashed engine is restarted until it has crashed maxCrashes times in a row, each time within stableUptime.
const (
	maxCrashes   = 3
	stableUptime = 30 * time.Second
)

// supervise runs llama-server until ctx ends, and restarts it after a crash. If it cannot start on the GPU or keeps
// crashing there, it falls back to the next build, and at last to the CPU. A failure there is its error.
func (l *Launcher) supervise(ctx context.Context, installer *Installer, server Server, model loadable) error {
	for crashes := 1; ; crashes++ {
		uptime, err := l.runServer(ctx, server, model)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if uptime > stableUptime {
			crashes = 0
		}
		cause := cmp.Or(firstError(l.logFile()), fmt.Sprint(err))
		hopeless := crashes >= maxCrashes || uptime == 0 && !portTaken.MatchString(cause)
		switch {
		case !hopeless:
			continue
		case len(server.Devices) == 0:
			return fmt.Errorf("llama-server stopped (%s). %s. Its log is %s", cause, l.crashAdvice(cause, model), l.logFile())
		}
		crashes = 0
		if server, err = installer.replace(ctx, server, cause); err != nil {
			return err
		}
	}
}

// runServer runs llama-server once, and returns for how long it was ready.
func (l *Launcher) runServer(ctx context.Context, server Server, model loadable) (time.Duration, error) {
	available := memory{ram: system.RAM(), gpu: server.gpuMemory()}
	sizes := available.fit(model.shape, l.Window, flashAttention(server))
	if sizes.reduced {
		l.Tracker.Note("Only %s of memory is free, so the window is smaller than usual. --window sets it.",
			startup.Bytes(available.ram.Free))
	}
	l.Tracker.Update(startup.Load, "Starting llama-server with %s.", model.Name())
	folder, err := l.slotFolder()
	if err != nil {
		return 0, err
	}
	address, running, err := start(ctx, invocation{
		program: server.Path,
		log:     l.logFile(),
		flags:   []string{"--model", model.Shards[0], "--ctx-size", strconv.Itoa(sizes.window), "--slot-save-path", folder},
		// The last value of a variable wins, so the user's environment overrides these settings.
		variables: append(serverEnv(server, model.Weights, sizes), os.Environ()...),
	})
	if err != nil {
		return 0, err
	}
	address.Folder = folder

	l.program.Store(&server.Path)
	since := time.Now()
	l.ready(address, fmt.Sprintf("%s runs on %s, with a window of %s tokens.",
		model.Name(), server.deviceDescription(), chat.Number(sizes.window)))
	<-running.Done()
	l.address.Store(nil)
	return max(time.Since(since), 1), context.Cause(running)
}

// flashAttention reports whether llama-server may use it. It saves memory and speeds up prefill. But in a build
// without vector instructions, such as conda-forge's for x86-64, it slows generation so much that a turn takes longer.
// docs/figures.md has the measurement.
func flashAttention(server Server) bool {
	return len(server.Devices) > 0 || runtime.GOARCH != "amd64" || !isFromConda(server.Path)
}

// checkpointsPerWindow sets the spacing of checkpoints. It is below the engine's limit of 32, so none is evicted.
// At the engine's default spacing of 8,192 tokens, a small window would have hardly any.
const checkpointsPerWindow = 24

// serverEnv returns llama-server's settings as environment variables. A build ignores an unknown variable,
// where it would refuse an unknown flag.
func serverEnv(server Server, weights Weights, sizes sizes) []string {
	variables := []string{
		"LLAMA_ARG_JINJA=1",
		fmt.Sprint("LLAMA_ARG_CACHE_RAM=", sizes.cacheRAM>>20),
		fmt.Sprint("LLAMA_ARG_CHECKPOINT_MIN_SPACING_NT=", sizes.window/checkpointsPerWindow),
	}
	if weights.Projector != "" {
		variables = append(variables, "LLAMA_ARG_MMPROJ="+weights.Projector)
	}
	if len(server.Devices) == 0 {
		variables = append(variables, "LLAMA_ARG_DEVICE=none", "LLAMA_ARG_MMPROJ_OFFLOAD=0")
	}
	if !flashAttention(server) {
		variables = append(variables, "LLAMA_ARG_FLASH_ATTN=off")
	}
	return variables
}

// slotFolder makes the folder in which the engine saves slots. They hold conversations, so it is private.
func (l *Launcher) slotFolder() (string, error) {
	folder, err := filepath.Abs(filepath.Join(l.Dir, "slots"))
	if err != nil {
		return "", err
	}
	return folder, os.MkdirAll(folder, 0o700)
}

func (l *Launcher) logFile() string { return filepath.Join(l.Dir, "engine.log") }

var (
	errorLine   = regexp.MustCompile(`(?im)^(?:[\d.]+ \w )?(.*\b(?:error|failed|couldn't|out of memory)\b.*)$`)
	portTaken   = regexp.MustCompile(`couldn't bind`) // another program took it after FreePort
	outOfMemory = regexp.MustCompile(`(?i)allocate|out of memory|signal: killed`)
	damaged     = regexp.MustCompile(`corrupted or incomplete`)
	tooNew      = regexp.MustCompile(`unknown (model architecture|pre-tokenizer|projector)`)
)

// blamesModel reports whether the engine stopped because of the model's file, kind or size.
func blamesModel(cause string) bool {
	return damaged.MatchString(cause) || tooNew.MatchString(cause) || outOfMemory.MatchString(cause)
}

// firstError returns the first line of llama-server's log that reports a failure, without its timestamp.
func firstError(log string) string {
	text, _ := os.ReadFile(log) // no log, no line
	found := errorLine.FindSubmatch(text)
	if found == nil {
		return ""
	}
	return chat.Line(strings.TrimSpace(string(found[1])), maxQuoted)
}

// crashAdvice returns the next step for a user whose engine stopped.
func (l *Launcher) crashAdvice(cause string, model loadable) string {
	switch {
	case damaged.MatchString(cause):
		return model.repairAdvice()
	case outOfMemory.MatchString(cause):
		return "There seems to be too little memory: close other programs, or choose a smaller --model or --window"
	case tooNew.MatchString(cause):
		return fmt.Sprintf("The model is newer than this llama-server: update yours, or delete builds and engine "+
			"in %s to get the latest", l.Dir)
	}
	return "Check that the model is a whole GGUF, or try a smaller --model or --window"
}
