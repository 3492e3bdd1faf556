package document

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"precis/internal/platform/process"
)

// Documents are parsed in a subprocess, which is this program run again. That is the only way to limit a library's time
// and memory, to survive its crash, and to return all its memory to the system afterwards.
const (
	subprocessVariable = "PRECIS_DOCUMENT_READER" // set in that process
	outOfMemory        = 77                       // its exit status
	maxSubprocesses    = 2                        // at once
)

var subprocessSlots = make(chan struct{}, maxSubprocesses)

// timeLimit is a variable so that a test need not wait for it.
var timeLimit = MaxTime

var (
	errDamaged     = errors.New("it is damaged; open it and save a new copy")
	errTimeLimit   = fmt.Errorf("reading it takes longer than the limit of %.0f seconds; split it", MaxTime.Seconds())
	errMemoryLimit = fmt.Errorf("reading it takes more than the limit of %d MB of memory; split it", MaxMemory>>20)
)

// subprocessResult is what the subprocess writes to its standard output, as a gob.
type subprocessResult struct {
	Reading Reading
	Error   string
}

// init turns the process into the subprocess. It is not in main, because a test binary would run its tests again.
func init() {
	if os.Getenv(subprocessVariable) != "" {
		os.Exit(subprocessMain())
	}
}

func readInSubprocess(ctx context.Context, file File) (Reading, error) {
	select {
	case subprocessSlots <- struct{}{}:
		defer func() { <-subprocessSlots }()
	case <-ctx.Done():
		return Reading{}, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, errTimeLimit)
	defer cancel()
	output, err := runSubprocess(ctx, file)
	if err != nil {
		return Reading{}, err
	}
	var result subprocessResult
	if err := gob.NewDecoder(output).Decode(&result); err != nil {
		return Reading{}, fmt.Errorf("its reader gave no answer: %w", err)
	}
	switch result.Error {
	case "":
		return result.Reading, nil
	case ErrUnknown.Error():
		return Reading{}, ErrUnknown
	}
	return Reading{}, errors.New(result.Error)
}

func runSubprocess(ctx context.Context, file File) (*bytes.Buffer, error) {
	self, err := os.Executable()
	var input, output bytes.Buffer
	if err := errors.Join(err, gob.NewEncoder(&input).Encode(file)); err != nil {
		return nil, fmt.Errorf("its reader cannot be started: %w", err)
	}
	command := process.Command(ctx, self)
	command.Env = append(os.Environ(), subprocessVariable+"=1")
	command.Stdin = &input
	command.Stdout = &output
	switch err := process.Run(command); {
	case err == nil:
		return &output, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case command.ProcessState == nil:
		return nil, fmt.Errorf("its reader cannot be started: %w", err)
	case command.ProcessState.ExitCode() == outOfMemory, !command.ProcessState.Exited(): // or the system killed it
		return nil, errMemoryLimit
	}
	return nil, errDamaged // a library crashed on it
}

// subprocessMain reads one file from standard input, and returns the exit status.
func subprocessMain() int {
	go exitAtMemoryLimit()
	var file File
	if err := gob.NewDecoder(os.Stdin).Decode(&file); err != nil {
		return 1
	}
	reading, err := readInProcess(file)
	result := subprocessResult{Reading: reading}
	if err != nil {
		result = subprocessResult{Error: err.Error()}
	}
	if err := gob.NewEncoder(os.Stdout).Encode(result); err != nil {
		return 1
	}
	return 0
}

func exitAtMemoryLimit() {
	const interval = 10 * time.Millisecond
	debug.SetMemoryLimit(MaxMemory * 3 / 4) // so that garbage alone does not reach the cap
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for range time.Tick(interval) {
		metrics.Read(memory)
		if memory[0].Value.Uint64()-memory[1].Value.Uint64() > MaxMemory {
			os.Exit(outOfMemory)
		}
	}
}
