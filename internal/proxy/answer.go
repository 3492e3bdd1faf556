package proxy

import (
	"context"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/prompt"
)

// MaxRequests is how many requests may be under way at once. Each holds its history in memory while it waits.
const MaxRequests = 1024

var errCrowded = chat.Errorf(chat.CodeBusy,
	"%s requests are under way, which is the limit. Try again when some have been answered.", chat.Number(MaxRequests))

// reply serves a request for the model's next message.
func (p *Proxy) reply(x exchange) error {
	underWay := p.requests.Add(1)
	defer p.requests.Add(-1)
	if underWay > MaxRequests {
		x.out.header().Set("Retry-After", "5")
		return errCrowded
	}
	ctx := x.in.Context()
	err := p.answer(ctx, x)
	if err != nil && ctx.Err() == nil {
		p.logger.Warn("a proxied request failed", "error", err)
	}
	return err
}

func (p *Proxy) answer(ctx context.Context, x exchange) error {
	history, err := p.readHistory(x)
	if err != nil {
		return err
	}
	branch, before, err := p.follow(ctx, history)
	if err != nil {
		return err
	}
	defer branch.Release()
	answered := false
	defer func() {
		if !answered {
			branch.Publish(live.Event{State: live.Idle})
		}
	}()
	job := p.job(history, branch)
	job.Relay = x.client.relay
	var sent prompt.Prompt
	job.Sending = func(built prompt.Prompt) {
		sent = built
		describe(x.out.header(), job, built, before)
	}
	reply, seen, err := p.ask(ctx, job, x.client)
	if err == nil {
		err = branch.Append(ctx, history.answer(reply, seen))
	}
	if err != nil {
		return err
	}
	p.prepare(branch, job, sent, reply)
	answered = true
	x.client.finish(seen)
	return nil
}
