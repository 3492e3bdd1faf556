package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/cli/eval"
)

const (
	usualSeeds = 4
	// jobsWindow holds a whole job. The arms that make room have a smaller one of their own.
	jobsWindow = 8192
)

// firstSeed is the first that nothing was tuned on.
const firstSeed = 3

// jobResult is what precis eval says of one job at one seed.
type jobResult struct {
	Marks  map[string]eval.Marks // by arm
	Output string
}

func measureJobs(ctx context.Context, s *setup, r *report) error {
	var scope cleanups
	defer scope.run()
	model, err := s.startModel(ctx, &scope, jobsWindow)
	if err != nil {
		return err
	}
	results, err := s.doJobs(ctx, model)
	r.printf("`precis eval --story jobs`: %d of %s, checked by code. The model is %s.\n",
		len(results), chat.Plural(s.seeds*len(eval.Jobs), "generated job"), model.name)
	var outputs []string
	for _, result := range results {
		outputs = append(outputs, result.Output)
	}
	if results != nil {
		reportJobs(r, results)
	}
	const file = "jobs-replies.txt"
	r.printf("The replies are in %s.\n", file)
	return errors.Join(err, writeWhole(filepath.Join(s.out, file), []byte(strings.Join(outputs, "\n"))))
}

// doJobs runs the command for each job by itself, so that a break costs only that one.
func (s *setup) doJobs(ctx context.Context, model realModel) (results []jobResult, _ error) {
	for seed := firstSeed; seed < firstSeed+s.seeds; seed++ {
		for _, job := range eval.Jobs {
			args := []string{"eval", "--story", "jobs", "--verbose", "--jobs", job.Name, "--seed", strconv.Itoa(seed)}
			result, err := resultOf[jobResult](s, "jobs", s.product(), model.causes, args).get(func() (jobResult, error) {
				s.progress.Printf("The job %s, seed %d", job.Name, seed)
				return s.doJob(ctx, append(args, "--engine", model.client.URL))
			})
			if err != nil {
				return results, fmt.Errorf("%s, seed %d: %w", job.Name, seed, err)
			}
			results = append(results, result)
		}
	}
	return results, nil
}

// sumRow is the line of an arm's sum: its name, and the steps and results that were right.
var sumRow = regexp.MustCompile(`(?m)^all +(\S+) +(\d+/\d+ +\d+/\d+)`)

func (s *setup) doJob(ctx context.Context, args []string) (result jobResult, _ error) {
	command, err := s.precisCommand(ctx, args...)
	if err != nil {
		return result, err
	}
	var complaint bytes.Buffer
	command.Stderr = &complaint
	output, err := command.Output()
	if err != nil {
		return result, fmt.Errorf("precis eval failed (%w): %s", err, bytes.TrimSpace(complaint.Bytes()))
	}
	result = jobResult{Marks: map[string]eval.Marks{}, Output: string(output) + complaint.String()}
	for _, row := range sumRow.FindAllStringSubmatch(string(output), -1) {
		var m eval.Marks
		_, _ = fmt.Sscanf(row[2], "%d/%d %d/%d", &m.Steps.Good, &m.Steps.Of, &m.Results.Good, &m.Results.Of) // it matched
		result.Marks[row[1]] = m
	}
	if _, found := result.Marks[eval.Precis]; !found {
		return result, fmt.Errorf("precis eval printed no sum for the arm %s:\n%s", eval.Precis, output)
	}
	return result, nil
}

func reportJobs(r *report, results []jobResult) {
	rows := [][]string{{"Arm", "Steps right", "Results right", "Jobs in which Précis did better; worse; as well",
		"Exact sign test"}}
	for _, arm := range slices.Sorted(maps.Keys(results[0].Marks)) {
		var steps, outcomes eval.Rate
		for _, result := range results {
			steps = plus(steps, result.Marks[arm].Steps)
			outcomes = plus(outcomes, result.Marks[arm].Results)
		}
		counts, chance := "", ""
		if p := pairJobs(results, arm); arm != eval.Precis {
			counts, chance = fmt.Sprintf("%d; %d; %d", p.Better, p.Worse, p.Level), verdict(p)
		}
		count := func(rate eval.Rate) string { return fmt.Sprintf("%d of %d", rate.Good, rate.Of) }
		rows = append(rows, []string{arm, count(steps), count(outcomes), counts, chance})
	}
	r.table(rows)
}

func plus(a, b eval.Rate) eval.Rate { return eval.Rate{Good: a.Good + b.Good, Of: a.Of + b.Of} }

// pairJobs compares Précis with another arm by the checks that each got right in a job.
func pairJobs(results []jobResult, other string) (p eval.Paired) {
	right := func(m eval.Marks) int { return m.Steps.Good + m.Results.Good }
	for _, result := range results {
		switch lead := right(result.Marks[eval.Precis]) - right(result.Marks[other]); {
		case lead > 0:
			p.Better++
		case lead < 0:
			p.Worse++
		default:
			p.Level++
		}
	}
	return p
}
