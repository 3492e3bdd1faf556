package eval

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/window"
	"precis/internal/engine"
	"precis/internal/turn"
)

// Job is a kind of work of several steps, which a model does with tools.
type Job struct {
	Name   string
	tools  json.RawMessage
	filler filler
	script func(*play)
}

// Jobs are all the kinds.
var Jobs = []Job{searchJob, editJob, changeJob}

// The arms for jobs.
const (
	Whole      = "whole"      // the model alone, in a window that holds the job
	Truncation = "truncation" // the model in the small window, without the oldest turns
	Precis     = "precis"     // the model in the small window, through Précis
)

// JobArms are those three. The others are compared with the first.
var JobArms = []string{Whole, Truncation, Precis}

const (
	// SmallestWindow leaves room for a job's request and tools, and one of its files.
	SmallestWindow = 1024
	// jobPercent is the size of a job that is done without a slip, as a share of the small window.
	jobPercent = 160
	// replyTokens is enough for a call, and a sentence or two before it.
	replyTokens = 96

	jobSystem = "You work with tools, one call at a time. Keep your answers short."
)

func jobOptions() engine.Options {
	return engine.Options{
		"temperature":          0,
		"max_tokens":           replyTokens,
		"chat_template_kwargs": map[string]any{"enable_thinking": false},
	}
}

// Case is a job with its seed, at the size that suits a small window.
type Case struct {
	Job
	Seed   int
	Tokens int // of its last prompt, if nothing is left out

	padding int // lines of filler in each file
}

// Check is one step or result of a case, as a model did it.
type Check struct {
	Name            string
	IsResult, Right bool
}

// Attempt is one case under one arm. Every attempt at a case has the same checks, in the same order.
type Attempt struct {
	Checks []Check
	Looks  int // files that the model read out of turn
	Took   time.Duration
}

// Trial gives jobs to one model.
type Trial struct {
	Whole *engine.Client // the engine, with all of its window
	// Small has the same engine, by clients that nothing else uses: the trial narrows their window to Window.
	Small  *turn.Builder
	Window int
	Policy window.Policy
	// Replied is told of each of the model's replies, and what came of it.
	Replied func(reply chat.Message, verdict string)
}

// Generate makes the case of a seed. It fails if the engine's window might not hold that.
func (t *Trial) Generate(ctx context.Context, job Job, seed int) (Case, error) {
	model, err := t.Whole.Model(ctx, "")
	if err != nil {
		return Case{}, err
	}
	c := Case{Job: job, Seed: seed}
	var rehearsed *play
	measure := func(padding int) int {
		if err == nil {
			c.padding = padding
			rehearsal := &rehearsal{verbatim{client: t.Whole, model: model.Name, tools: job.tools}}
			rehearsed = c.play(ctx, rehearsal, func(chat.Message, string) {})
			c.Tokens, err = rehearsal.count(ctx)
		}
		return c.Tokens
	}
	const sample = 20 // lines of filler, from which the size of any number is worked out
	bare := measure(0)
	added := max(measure(sample)-bare, 1)
	measure(max((t.Window*jobPercent/100-bare)*sample/added, 0))
	if err != nil {
		return c, err
	}
	replies := len(rehearsed.Checks) + mostLooks
	needed := c.Tokens + replies*replyTokens + mostLooks*c.Tokens/fewestFiles
	if needed > model.Window {
		return c, fmt.Errorf("the job %q may need %s tokens, and the engine's window has %s; "+
			"start the engine with a larger --ctx-size and --parallel 1, or lower --small-window",
			job.Name, chat.Number(needed), chat.Number(model.Window))
	}
	return c, nil
}

// Run has the model do a case under an arm.
func (t *Trial) Run(ctx context.Context, c Case, name string) (Attempt, error) {
	arm, err := t.arm(ctx, c, name)
	if err != nil {
		return Attempt{}, err
	}
	start := time.Now()
	p := c.play(ctx, arm, t.Replied)
	p.Took = time.Since(start)
	return p.Attempt, p.err
}

func (t *Trial) arm(ctx context.Context, c Case, name string) (arm, error) {
	if name == Precis {
		return newThroughPrecis(ctx, t, c)
	}
	model, err := t.Whole.Model(ctx, "")
	whole := verbatim{client: t.Whole, model: model.Name, tools: c.tools}
	if name == Truncation {
		return &truncating{verbatim: whole, window: t.Window}, err
	}
	return &whole, err
}
