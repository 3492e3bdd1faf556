package tool

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"time"

	usage "github.com/shirou/gopsutil/v4/process"

	"precis/internal/platform/process"
)

// A query needs no approval, and a short one can sort without end. SQLite can bound neither its temporary files nor the
// memory of one connection. So a query keeps its temporary data in memory, in a process of its own, which is this
// program run again and ends itself at the limit.
const (
	maxQueryMemory = 512 << 20 // bytes
	maxQueries     = 2         // at once

	queryVariable    = "PRECIS_QUERY_RUNNER" // set in that process
	queryOutOfMemory = 77                    // its exit status
)

var querySlots = make(chan struct{}, maxQueries)

var errQueryMemory = fmt.Errorf("the query needs more than the limit of %d MB to sort or hold its rows; "+
	"join on a key, select fewer columns, or add WHERE or LIMIT", maxQueryMemory>>20)

// queryRequest and queryResult are that process's input and output, as gobs.
type (
	queryRequest struct{ File, SQL string }
	queryResult  struct{ Rows, Error string }
)

// init turns the process into the one for a query. It is not in main, because a test binary would run its tests again.
func init() {
	if os.Getenv(queryVariable) != "" {
		os.Exit(queryMain())
	}
}

func (q queryRequest) runApart(ctx context.Context) (string, error) {
	select {
	case querySlots <- struct{}{}:
		defer func() { <-querySlots }()
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
	self, err := os.Executable()
	var input, output bytes.Buffer
	if err := errors.Join(err, gob.NewEncoder(&input).Encode(q)); err != nil {
		return "", fmt.Errorf("the query cannot be started: %w", err)
	}
	command := process.Command(ctx, self)
	command.Env = append(os.Environ(), queryVariable+"=1")
	command.Stdin, command.Stdout = &input, &output
	var result queryResult
	if err = process.Run(command); err == nil {
		err = gob.NewDecoder(&output).Decode(&result)
	}
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case command.ProcessState.ExitCode() == queryOutOfMemory:
		return "", errQueryMemory
	case err != nil:
		return "", fmt.Errorf("the query's process failed: %w", err)
	case result.Error != "":
		return result.Rows, errors.New(result.Error)
	}
	return result.Rows, nil
}

// queryMain runs the query on standard input, and returns the exit status.
func queryMain() int {
	go exitAtQueryMemory()
	var request queryRequest
	if err := gob.NewDecoder(os.Stdin).Decode(&request); err != nil {
		return 1
	}
	rows, err := request.run(context.Background())
	result := queryResult{Rows: rows}
	if err != nil {
		result.Error = err.Error()
	}
	if err := gob.NewEncoder(os.Stdout).Encode(result); err != nil {
		return 1
	}
	return 0
}

// exitAtQueryMemory asks the system, since Go's runtime does not count what SQLite allocates.
func exitAtQueryMemory() {
	const interval = 10 * time.Millisecond
	self := usage.Process{Pid: int32(os.Getpid())}
	for range time.Tick(interval) {
		if memory, err := self.MemoryInfo(); err == nil && memory.RSS > maxQueryMemory {
			os.Exit(queryOutOfMemory)
		}
	}
}
