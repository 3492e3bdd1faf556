package main

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"precis/internal/chat"
)

// standInPrices are those that the stand-ins bill, for a million fresh, cached, output and stored tokens.
const standInPrices = "3,0.3,15,3.75"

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
	r.printf("Each run is resent step by step to stand-ins for Anthropic's and OpenAI's APIs, not to the real services.")
	r.printf("They cache by the documented rules, never expire, and have the prices %s.", standInPrices)
	r.printf("The client uses the cache. Every summary is a filler.\n%s\n", sightRule)
	for _, of := range services {
		if err := s.reportBills(ctx, r, runs, of); err != nil {
			return err
		}
	}
	return nil
}

func (s *setup) reportBills(ctx context.Context, r *report, runs []recording, of service) error {
	rows := [][]string{{of.name, "Alone", "Through Précis, over that", "In view", "Masking at every step", "In view"}}
	var all bills
	defer func() {
		r.table(rows)
		r.warn(all.Precis.Warnings)
	}()
	for _, run := range runs {
		b, err := resultOf[bills](s, "bill", s.product(), s.build.tool, run.source, of.name).get(func() (bills, error) {
			s.progress.Printf("The bills of %s at %s", run.name, of.name)
			return s.billsOf(ctx, run, of)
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

func (s *setup) billsOf(ctx context.Context, run recording, of service) (b bills, err error) {
	var scope cleanups
	defer scope.run()
	at := of.start(&scope)
	if b.Alone, err = run.bill(ctx, at, at.url, slices.Clone); err != nil {
		return b, err
	}
	at = of.start(&scope)
	if b.Masking, err = run.bill(ctx, at, at.url, masked); err != nil {
		return b, err
	}
	at = of.start(&scope)
	p, err := s.startFreshProxy(ctx, &scope, at.engine, append(at.flags, "--prices", standInPrices)...)
	if err != nil {
		return b, err
	}
	b.Precis, err = run.bill(ctx, at, p.url, slices.Clone)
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

// bill sends each step's history, as shape makes it, to a URL behind which is the stand-in.
func (r recording) bill(
	ctx context.Context, at standIn, url string, shape func([]chat.Message) []chat.Message,
) (b bill, _ error) {
	for history, reply := range r.steps() {
		step := &playback{reply: reply, prompts: make(chan string, 1)}
		at.play(step)
		if _, err := send(ctx, http.MethodPost, url+string(at.route), at.header, at.body(shape(history))); err != nil {
			return b, err
		}
		if len(step.prompts) == 0 {
			return b, errNotPassedOn
		}
		b.see(history, reply, <-step.prompts)
	}
	b.Dollars = at.bill()
	return b, nil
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
