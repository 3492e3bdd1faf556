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

// A document is read by a second process of this program. That is the only way to cap a library's time and memory, to
// outlive its crash, and to give all its memory back afterwards.
const (
	readerVariable = "PRECIS_DOCUMENT_READER" // set in that process
	outOfMemory    = 77                       // its exit status
	mostReaders    = 2                        // at once
)

var readers = make(chan struct{}, mostReaders)

var (
	errDamaged = errors.New("it is damaged; open it and save a new copy")
	errSlow    = fmt.Errorf("reading it takes longer than the limit of %.0f seconds; split it", MaxTime.Seconds())
	errGreedy  = fmt.Errorf("reading it takes more than the limit of %d MB of memory; split it", MaxMemory>>20)
)

// answer is what the reader's process prints.
type answer struct {
	Reading Reading
	Refusal string
}

// This is no part of main, so that it also holds for a test's program, which would otherwise run its tests again.
func init() {
	if os.Getenv(readerVariable) != "" {
		os.Exit(serve())
	}
}

func readApart(ctx context.Context, file File) (Reading, error) {
	select {
	case readers <- struct{}{}:
		defer func() { <-readers }()
	case <-ctx.Done():
		return Reading{}, context.Cause(ctx)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, MaxTime, errSlow)
	defer cancel()
	printed, err := runReader(ctx, file)
	if err != nil {
		return Reading{}, err
	}
	var got answer
	if err := gob.NewDecoder(printed).Decode(&got); err != nil {
		return Reading{}, fmt.Errorf("its reader gave no answer: %w", err)
	}
	switch got.Refusal {
	case "":
		return got.Reading, nil
	case ErrUnknown.Error():
		return Reading{}, ErrUnknown
	}
	return Reading{}, errors.New(got.Refusal)
}

func runReader(ctx context.Context, file File) (*bytes.Buffer, error) {
	self, err := os.Executable()
	var input, output bytes.Buffer
	if err := errors.Join(err, gob.NewEncoder(&input).Encode(file)); err != nil {
		return nil, fmt.Errorf("its reader cannot be started: %w", err)
	}
	reader := process.Command(ctx, self)
	reader.Env = append(os.Environ(), readerVariable+"=1")
	reader.Stdin = &input
	reader.Stdout = &output
	switch err := reader.Run(); {
	case err == nil:
		return &output, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case reader.ProcessState == nil:
		return nil, fmt.Errorf("its reader cannot be started: %w", err)
	case reader.ProcessState.ExitCode() == outOfMemory, !reader.ProcessState.Exited(): // or the system killed it
		return nil, errGreedy
	}
	return nil, errDamaged // a library crashed on it
}

// serve reads one file from standard input, and returns the exit status.
func serve() int {
	go exitPastMemory()
	var file File
	if err := gob.NewDecoder(os.Stdin).Decode(&file); err != nil {
		return 1
	}
	reading, err := readHere(file)
	got := answer{Reading: reading}
	if err != nil {
		got = answer{Refusal: err.Error()}
	}
	if err := gob.NewEncoder(os.Stdout).Encode(got); err != nil {
		return 1
	}
	return 0
}

func exitPastMemory() {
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
