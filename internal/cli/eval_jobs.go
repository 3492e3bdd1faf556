package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/pflag"

	"precis/internal/chat"
	"precis/internal/cli/eval"
	"precis/internal/text/plain"
)

// jobsStory is the --story in which the model does multi-step jobs instead of answering questions.
const jobsStory = "jobs"

// jobOptions are the flags of --story jobs.
type jobOptions struct {
	seeds, window int
	names         string
}

func addJobFlags(f *pflag.FlagSet) *jobOptions {
	const defaultWindow = 2048
	o := new(jobOptions)
	f.IntVar(&o.seeds, "seeds", 1, "do the jobs with `N` seeds, from --seed on")
	f.IntVar(&o.window, "small-window", defaultWindow, "the window, in `TOKENS`, that the jobs are too long for")
	f.StringVar(&o.names, "jobs", "", "the `JOBS` to do, comma-separated: search, edit or change (default all)")
	return o
}

// choose checks the flags, and returns the jobs that they name.
func (o *jobOptions) choose() (jobs []eval.Job, err error) {
	switch {
	case o.seeds < 1:
		return nil, errors.New("--seeds must be 1 or more")
	case o.window < eval.SmallestWindow:
		return nil, fmt.Errorf("--small-window must be %d or more", eval.SmallestWindow)
	}
	var known []string
	for _, job := range eval.Jobs {
		known = append(known, job.Name)
	}
	names, err := parseChoices(known, o.names, "job")
	return slices.DeleteFunc(slices.Clone(eval.Jobs), func(job eval.Job) bool {
		return !slices.Contains(names, job.Name)
	}), err
}

// evalJobs is precis eval --story jobs.
func evalJobs(ctx context.Context, o *evalOptions, std streams) error {
	jobs, err := o.jobs.choose()
	if err != nil {
		return err
	}
	named, err := parseChoices(eval.JobArms, o.arms, "arm")
	if err != nil {
		return err
	}
	test, _, err := newTest(ctx, o.engine, o.policy.changes(), std)
	if err != nil {
		return err
	}
	r := jobReport{verbose: o.verbose, std: std, attempts: map[string][]eval.Attempt{}}
	r.arms = slices.DeleteFunc(slices.Clone(eval.JobArms), func(arm string) bool {
		return arm != eval.Whole && !slices.Contains(named, arm)
	})
	r.trial = eval.Trial{Small: test.Builder, Window: o.jobs.window, Policy: test.Policy, Replied: r.printReply}
	// A client remembers the window that it is limited to, so the arm with the full window needs a client of its own.
	whole := *o.engine
	whole.clients = nil
	whole.addClient(o.engine.clients[0].URL)
	r.trial.Whole = whole.clients[0]
	r.trial.Whole.Estimate = o.engine.clients[0].Estimate

	cases, err := r.generate(ctx, jobs, o.seed, o.jobs.seeds)
	if err != nil {
		return err
	}
	if slices.Contains(r.arms, eval.Precis) {
		stop, err := o.engine.startCommandEmbedder(test.Builder)
		if err != nil {
			return err
		}
		defer stop()
	}
	return r.print(ctx, cases)
}

// jobReport is one run of the jobs.
type jobReport struct {
	trial    eval.Trial
	arms     []string
	attempts map[string][]eval.Attempt // by arm
	verbose  bool
	std      streams
}

// generate makes all cases before the model is asked, so that one that is too large is not found after an hour.
func (r *jobReport) generate(ctx context.Context, jobs []eval.Job, firstSeed, seeds int) (cases []eval.Case, _ error) {
	for i := range seeds {
		for _, job := range jobs {
			c, err := r.trial.Generate(ctx, job, firstSeed+i)
			if err != nil {
				return nil, err
			}
			cases = append(cases, c)
		}
	}
	return cases, nil
}

func (r *jobReport) printf(format string, values ...any) {
	_, _ = fmt.Fprintf(r.std.out, format, values...) // a failed write cannot be reported
}

// print prints a row as soon as it has been run, then each arm's sum, and then how the arms compare.
func (r *jobReport) print(ctx context.Context, cases []eval.Case) error {
	r.printf("%s, checked by code. The arm %q sees all of each; the others have a window of %s tokens.\n",
		chat.Plural(len(cases), "generated job"), eval.Whole, chat.Number(r.trial.Window))
	r.printf("\"Looks\" is the files that the model read out of turn, such as for a second time.\n\n")
	r.printf(jobRow, "job", "seed", "tokens", "arm", "steps", "results", "looks", "time")
	for _, c := range cases {
		for _, arm := range r.arms {
			attempt, err := r.trial.Run(ctx, c, arm)
			if err != nil {
				return fmt.Errorf("%s, seed %d, arm %s: %w", c.Name, c.Seed, arm, err)
			}
			r.attempts[arm] = append(r.attempts[arm], attempt)
			r.printRow(c.Name, fmt.Sprint(c.Seed), chat.Number(c.Tokens), arm, attempt)
		}
	}
	for _, arm := range r.arms {
		r.printRow("all", "", "", arm, r.attempts[arm]...)
	}
	for i, second := range r.arms {
		for _, first := range r.arms[i+1:] {
			r.printPair(first, second)
		}
	}
	return nil
}

const jobRow = "%-8s %-5s %-7s %-11s %-9s %-9s %-6v %v\n"

func (r *jobReport) printRow(job, seed, tokens, arm string, attempts ...eval.Attempt) {
	looks, took := 0, time.Duration(0)
	for _, attempt := range attempts {
		looks += attempt.Looks
		took += attempt.Took
	}
	marks := eval.Mark(attempts...)
	count := func(rate eval.Rate) string { return fmt.Sprintf("%d/%d", rate.Good, rate.Of) }
	r.printf(jobRow, job, seed, tokens, arm, count(marks.Steps), count(marks.Results), looks, took.Round(time.Second))
}

func (r *jobReport) printPair(first, second string) {
	const significant = 0.05
	p := eval.Pair(r.attempts[first], r.attempts[second])
	verdict := "The difference could be chance"
	switch {
	case p.Better+p.Worse == 0:
		verdict = "No job shows a difference"
	case p.Chance() < significant:
		verdict = "The difference is unlikely to be chance"
	}
	r.printf("\n%s beside %s\n", first, second)
	r.printf("  Checks right: %d in both, %d only in %s, %d only in %s, %d in neither.\n",
		p.Both, p.OnlyFirst, first, p.OnlySecond, second, p.Neither)
	r.printf("  Jobs: %d better, %d worse, %d level. %s (exact sign test, p = %.2g).\n",
		p.Better, p.Worse, p.Level, verdict, p.Chance())
}

func (r *jobReport) printReply(reply chat.Message, verdict string) {
	if r.verbose {
		r.printf("  %-38s %s\n", verdict, plain.Harmless(chat.OneLine(reply.WithCalls())))
	}
}
