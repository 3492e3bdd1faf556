package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/platform/process"
)

// The figures of this file come from the repository's own tests and benchmarks.

var errOtherBuild = errors.New("it measures the source as it is, so it takes neither --precis nor --with")

// runInSource returns what the pattern captures in a command's output.
func (s *setup) runInSource(ctx context.Context, pattern *regexp.Regexp, line ...string) ([]string, error) {
	if s.precis != builtPrecis || s.with != "" {
		return nil, errOtherBuild
	}
	typed := strings.Join(line, " ")
	s.progress.Printf("Running %s", typed)
	output, err := process.Command(ctx, line[0], line[1:]...).CombinedOutput()
	captured := pattern.FindStringSubmatch(string(output))
	if err == nil && captured == nil {
		err = errors.New("it printed no figure")
	}
	if err != nil {
		const shownBytes = 2000
		return nil, fmt.Errorf("%s: %w\n%s", typed, err, chat.Tail(string(output), shownBytes))
	}
	return captured[1:], nil
}

// agentRow is a row of the table that ./task agents prints: the window, the steps, and the work of both.
var agentRow = regexp.MustCompile(`\| ([\d,]+) \| [\d,]+ \| (\d+) \| \d+; \d+ \| ([\d,]+); ([\d,]+) \|`)

func measureAgents(ctx context.Context, s *setup, r *report) error {
	r.printf("From `./task agents`. Each agent reads files that together are three times the window.")
	r.printf("The engine is real and the model's words are scripted, so this is what a run costs, not how well it goes.\n")
	rows := [][]string{{"Agent", "Window", "Steps", "Work with its own compaction", "With Précis", "Over its own"}}
	defer func() { r.table(rows) }()
	for _, agent := range []string{"claude", "codex"} {
		cells, err := resultOf[[]string](s, "agents", s.product(), s.precis, agent).get(func() ([]string, error) {
			return s.runInSource(ctx, agentRow, "./task", "agents", "--", agent)
		})
		if err != nil {
			return err
		}
		share := fmt.Sprintf("%.0f%%", 100*ratio(number(cells[3]), number(cells[2])))
		rows = append(rows, append(append([]string{agent}, cells...), share))
	}
	return nil
}

func number(digits string) int {
	n, _ := strconv.Atoi(strings.ReplaceAll(digits, ",", "")) // a pattern has checked them
	return n
}

// keystrokeLine has the benchmark's figures, which Go prints in the order of their units.
var keystrokeLine = regexp.MustCompile(`(\S+) engine-ms\s+(\S+) key-p50-ms\s+(\S+) key-p99-ms.*\s(\S+) tokens`)

// measureKeystroke stores nothing, since a time depends on what else the machine is doing.
func measureKeystroke(ctx context.Context, s *setup, r *report) error {
	cells, err := s.runInSource(ctx, keystrokeLine, "go", "test", "-run", "^$", "-bench", "Browser$", "./e2e")
	if err != nil {
		return err
	}
	r.printf("In Chromium, on this machine. The times are milliseconds.\n")
	r.table([][]string{{"Asking the engine", "Keystroke to gauge: median", "99th percentile", "Tokens of history"}, cells})
	return nil
}
