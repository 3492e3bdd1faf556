package tool

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"precis/internal/chat"
)

// Plan is a call that is ready to run. Making it changes nothing.
type Plan struct {
	Rewrite *chat.Rewrite // what it would do to a file, if that is known

	call chat.Call
	run  func(context.Context) (string, error)
}

// Plan works out what call would do. An error means that the call cannot run: it goes to the model, and no approval is
// asked for.
func (s Set) Plan(call chat.Call) (Plan, error) {
	i := slices.Index(s.Names(), call.Name)
	if i < 0 {
		return Plan{}, fmt.Errorf("there is no tool %q; the tools are: %s", call.Name, strings.Join(s.Names(), ", "))
	}
	arguments := []byte(call.Arguments)
	if s[i].Plan == nil {
		run := func(ctx context.Context) (string, error) { return s[i].Run(ctx, arguments) }
		return Plan{call: call, run: run}, nil
	}
	plan, err := s[i].Plan(arguments)
	plan.call = call
	return plan, err
}

// Run carries the plan out, and returns its observation. A failure is an observation too, for the model to act on.
func (p Plan) Run(ctx context.Context) chat.Message {
	tooLong := fmt.Errorf("stopped after %s, the limit for one call", Deadline)
	ctx, cancel := context.WithTimeoutCause(ctx, Deadline, tooLong)
	defer cancel()
	text, err := p.run(ctx)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return Observation(p.call, text, err)
}

// typedPlan is Typed for a tool's Plan.
func typedPlan[A any](plan func(A) (Plan, error)) func([]byte) (Plan, error) {
	return func(raw []byte) (Plan, error) {
		arguments, err := decode[A](raw)
		if err != nil {
			return Plan{}, err
		}
		return plan(arguments)
	}
}
