package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"

	"precis/internal/chat"
	"precis/internal/lab"
	"precis/internal/wire/anthropic"
)

// claudePrices are those that lab.Claude bills, for a million fresh, cached, output and stored tokens.
const claudePrices = "3,0.3,15,3.75"

// bill is what runs cost one client.
type bill struct {
	sight
	Dollars  float64
	Warnings []string
}

// bills are those of the client alone, through Précis, and masking by itself at every step.
type bills struct{ Alone, Precis, Masking bill }

func measureBill(ctx context.Context, s *setup, r *report) error {
	runs, err := s.recordings(ctx)
	if err != nil {
		return err
	}
	r.printf("Each run is resent step by step to a stand-in for Anthropic's API, not to the real service.")
	r.printf("It caches by the documented rules, never expires, and has the prices %s.", claudePrices)
	r.printf("The client marks its system prompt and its newest block. Every summary is a filler.\n%s\n", sightRule)
	rows := [][]string{{"", "Alone", "Through Précis, over that", "In view", "Masking at every step", "In view"}}
	var all bills
	defer func() {
		r.table(rows)
		r.warn(all.Precis.Warnings)
	}()
	for _, run := range runs {
		b, err := resultOf[bills](s, "bill", s.product(), s.build.tool, run.source).get(func() (bills, error) {
			s.progress.Printf("The bills of %s", run.name)
			return s.billsOf(ctx, run)
		})
		if err != nil {
			return fmt.Errorf("%s: %w", run.name, err)
		}
		rows = append(rows, b.row(run.name))
		all.Alone.add(b.Alone)
		all.Precis.add(b.Precis)
		all.Masking.add(b.Masking)
	}
	rows = append(rows, all.row("**All**"))
	return nil
}

func (s *setup) billsOf(ctx context.Context, run recording) (b bills, err error) {
	var scope cleanups
	defer scope.run()
	claude := lab.NewClaude(&scope)
	if b.Alone, err = run.bill(ctx, claude, claude.URL, slices.Clone); err != nil {
		return b, err
	}
	claude = lab.NewClaude(&scope)
	if b.Masking, err = run.bill(ctx, claude, claude.URL, masked); err != nil {
		return b, err
	}
	claude = lab.NewClaude(&scope)
	p, err := s.startFreshProxy(ctx, &scope, claude.URL,
		"--model", lab.ClaudeModel, "--engine-key", lab.ClaudeKey, "--prices", claudePrices)
	if err != nil {
		return b, err
	}
	b.Precis, err = run.bill(ctx, claude, p.url, slices.Clone)
	b.Precis.Warnings = p.warnings()
	return b, err
}

// masked is the rule that many agents follow: all results but the newest five give way to a placeholder.
func masked(history []chat.Message) []chat.Message {
	const kept = 5
	history = slices.Clone(history)
	results := 0
	for i, m := range slices.Backward(history) {
		if m.Role != chat.Tool {
			continue
		}
		if results++; results > kept {
			history[i].Text = fmt.Sprintf("[Result %d is left out]", i)
		}
	}
	return history
}

// bill sends each step's history, as shape makes it, to a URL behind which is claude.
func (r recording) bill(
	ctx context.Context, claude *lab.Claude, url string, shape func([]chat.Message) []chat.Message,
) (b bill, _ error) {
	header := http.Header{"X-Api-Key": {lab.ClaudeKey}, "Anthropic-Version": {anthropic.Version}}
	for history, reply := range r.steps() {
		prompts := make(chan string, 1)
		claude.Answer(playingBack(reply, prompts))
		request := anthropic.Request{
			Messages: shape(history),
			Tools:    shellTool,
			Members:  object{"model": lab.ClaudeModel, "max_tokens": stepTokens},
			Marks:    []int{0, len(history) - 1},
			Mark:     json.RawMessage(`{"type":"ephemeral"}`),
		}
		if _, err := send(ctx, http.MethodPost, url+"/v1/messages", header, request.Body()); err != nil {
			return b, err
		}
		if len(prompts) == 0 {
			return b, errNotPassedOn
		}
		b.see(history, reply, <-prompts)
	}
	b.Dollars = claude.Bill()
	return b, nil
}

// playingBack answers our first request with the recorded reply, and tells its prompt. Any other gets the filler.
func playingBack(reply chat.Message, prompts chan string) func(lab.ClaudeRequest) lab.ClaudeReply {
	return func(r lab.ClaudeRequest) lab.ClaudeReply {
		if r.Body.Get("max_tokens").Int() != stepTokens || len(prompts) > 0 {
			return lab.ClaudeReply{Text: filler}
		}
		prompts <- r.Body.Raw
		recorded := lab.ClaudeReply{Text: reply.Text}
		for _, call := range reply.Calls {
			recorded.Calls = append(recorded.Calls, lab.Call{ID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
		return recorded
	}
}

func (b *bill) add(more bill) {
	b.sight.add(more.sight)
	b.Dollars += more.Dollars
	b.Warnings = append(b.Warnings, more.Warnings...)
}

func (b bills) row(name string) []string {
	row := []string{name, fmt.Sprintf("$%.2f", b.Alone.Dollars)}
	for _, other := range []bill{b.Precis, b.Masking} {
		row = append(row, fmt.Sprintf("%.2f", other.Dollars/b.Alone.Dollars), other.share())
	}
	return row
}
