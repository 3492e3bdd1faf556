package proxy

import (
	"context"
	"net/http"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/engine"
	"precis/internal/live"
	"precis/internal/server/proxy/align"
	"precis/internal/turn"
)

// MaxRequests is how many requests may be under way at once. Each holds its history in memory while it waits.
const MaxRequests = 1024

var errTooManyRequests = chat.Errorf(chat.CodeBusy,
	"%s requests are under way, which is the limit. Try again when some have been answered.", chat.Number(MaxRequests))

var errDeleted = chat.Errorf(chat.CodeNotFound,
	"This run was deleted in Précis while the model answered. Sending the request again stores it anew.")

func isNotFound(err error) bool { return err != nil && chat.Explain(err).Code == chat.CodeNotFound }
func isBusy(err error) bool     { return err != nil && chat.Explain(err).Code == chat.CodeBusy }

// limited wraps serve so that it enforces MaxRequests, and logs failures.
func (p *Proxy) limited(serve func(exchange) error) func(exchange) error {
	return func(x exchange) error {
		underWay := p.requests.Add(1)
		defer p.requests.Add(-1)
		if underWay > MaxRequests {
			return errTooManyRequests
		}
		err := serve(x)
		if err != nil && x.in.Context().Err() == nil {
			p.logger.Warn("a proxied request failed", "error", err)
		}
		return err
	}
}

// answer serves a request for the model's next message, or for a compaction.
func (p *Proxy) answer(x exchange) error {
	ctx := x.in.Context()
	history, err := p.readHistory(x)
	if err != nil {
		return err
	}
	if history.session.project, err = p.namedProject(ctx, x.in.Header); err != nil {
		return err
	}
	x.out.addHeaders(history.ignoredHeader())
	client := p.builder.Engines.Pool(history.choice.Engine).For("")
	stopHeartbeat := x.out.keepAlive(history.streaming, client, x.client.heartbeat)
	defer stopHeartbeat()
	branch, before, err := p.storeHistory(ctx, history)
	if err != nil {
		return err
	}
	defer branch.Release()
	x.out.withLock(func() { history.outcome.conversation = branch.ID })
	x.out.addHeaders(http.Header{"Precis-Conversation": {branch.ID}})

	t := &roundTrip{proxy: p, exchange: x, history: history, branch: branch, job: p.job(history, branch), before: before}
	seen, err := t.run(ctx)
	if err != nil {
		branch.Publish(live.Event{State: live.Idle})
		if _, lookup := p.store.Conversation(ctx, branch.ID); isNotFound(err) && isNotFound(lookup) {
			return errDeleted
		}
		return err
	}
	stopHeartbeat()
	x.client.finish(seen)
	return nil
}

// roundTrip is a request whose history is stored, on its way to an answer.
type roundTrip struct {
	exchange
	proxy   *Proxy
	history *history
	branch  *live.Branch
	job     turn.Job
	before  int         // the last entry that an earlier request knew
	sent    turn.Prompt // the last that went to the engine
}

// run makes room, gets a reply and stores it, and starts preparing for the next request. It returns the reply as the
// client is to see it.
func (t *roundTrip) run(client context.Context) (seen chat.Message, err error) {
	attached := requestLog{Branch: t.branch, history: t.history}
	ctx, log := t.proxy.detachDuringSummary(client, attached)
	defer log.close()
	ctx = engine.WithLogin(ctx, engine.LoginIn(t.in.Header))
	t.job.Log = log
	t.job.Relay = t.relay
	t.job.Sending = t.sending
	t.job.Heard = func(header http.Header) { t.out.addHeaders(serviceHeaders(header)) }
	lostCompaction := justLostCompaction(t.branch)
	if err := t.manage(ctx); err != nil {
		return seen, err
	}
	if t.history.compacts {
		return t.compact(ctx)
	}
	asked := t.branch.Leaf
	reply, seen, err := t.ask(ctx)
	if err != nil {
		return seen, err
	}
	entry := t.history.replyEntry(reply, seen)
	t.history.reference.addTo(&entry, chat.Lineage(t.branch.Log(), t.branch.Leaf))
	if err := t.branch.Append(ctx, entry); err != nil {
		return seen, err
	}
	if err := t.dropUnreturnedReasoning(ctx, asked); err != nil {
		return seen, err
	}
	if lostCompaction { // the next request may well invalidate whatever is prepared for it, too
		t.branch.Publish(live.Event{State: live.Idle})
		return seen, nil
	}
	t.job.Log = attached
	t.proxy.prepareNext(t.branch, t.job, t.sent, reply)
	return seen, nil
}

// dropUnreturnedReasoning takes the reasoning off the replies after the entry numbered asked, if the client will most
// likely resend them without it. Otherwise a summary written before its next request would have seen the reasoning,
// and would have to be withdrawn.
func (t *roundTrip) dropUnreturnedReasoning(ctx context.Context, asked int) error {
	mayComeBackByID := t.history.reference.key != ""
	if !t.history.dropsReasoning || mayComeBackByID {
		return nil
	}
	revision := align.WithoutReasoning(t.branch.Path(), asked)
	revision.System = t.history.setup.System
	return t.branch.Revise(ctx, revision)
}

// estimatedUsage is our own count of a request's tokens, for when the engine gives none.
func estimatedUsage(reply chat.Message, sent turn.Prompt) *chat.Usage {
	return &chat.Usage{Prompt: sent.Load.Used, Reply: sent.View.Count(reply.Reasoning + reply.Text)}
}

func (t *roundTrip) relay(event []byte) (err error) {
	t.out.withLock(func() { err = t.client.relay(event) })
	return err
}

// sending is called with each prompt before it goes to the engine, and describes it in the headers.
func (t *roundTrip) sending(built turn.Prompt) {
	t.sent = built
	t.history.defers = built.View.HasDeferred()
	t.history.outcome.cleared = cleared(t.history.management, built.View)
	header := http.Header{}
	describePrompt(header, t.job, built, t.before)
	t.out.addHeaders(header)
}

// compact serves a request for a compaction. It returns a message that has only the usage.
func (t *roundTrip) compact(ctx context.Context) (cost chat.Message, err error) {
	before := t.branch.Leaf
	built, err := t.proxy.builder.Compact(ctx, t.job, planner.Asked)
	if err != nil {
		return cost, err
	}
	t.sending(built)
	if made := built.View.Compaction; made != nil && made.Seq > before {
		cost.Usage = made.Compaction.Usage
	}
	t.history.outcome.leaf = t.branch.Leaf
	t.branch.Publish(live.Event{State: live.Idle})
	return cost, nil
}
