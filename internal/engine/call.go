package engine

import (
	"context"
	"errors"
	"math"
	"time"

	"precis/internal/chat"
	"precis/internal/engine/backend"
)

const (
	// maxAttempts allows for two temporary errors, such as a rate limit and then a full KV cache.
	maxAttempts = 3
	// maxRetryAfter is the longest Retry-After that is waited for. With a longer one, the user gets the error.
	maxRetryAfter = 2 * time.Minute
	// maxRelayedRetryAfter is that for a proxy client of a service. It has retries of its own, and shows its user why.
	maxRelayedRetryAfter = 2 * time.Second
	// exclusive is the size of a call that shares the engine with no other.
	exclusive = math.MaxInt32
)

// Outcome is the result of one attempt at a call.
type Outcome struct {
	Queued, Took time.Duration
	Usage        *chat.Usage
	Err          error
}

// Complete runs a call when its turn comes, and returns the reply. With an error, it returns what had arrived.
//
// It retries only after an error response, and only if SafeToRetry. There are three kinds that it retries:
//   - The backend can adapt the request, as by leaving out a field that the model rejects. These do not count towards
//     maxAttempts, since the backend makes each change only once.
//   - The KV cache was full. The call then waits until it has the engine to itself.
//   - The response has a Retry-After, and somebody is waiting for the call.
func (c *Client) Complete(ctx context.Context, call Call) (chat.Message, error) {
	e, err := c.locate()
	if err != nil {
		return chat.Message{Role: chat.Assistant}, err
	}
	if call.Emit == nil {
		call.Emit = func(Delta) {}
	}
	x := &backend.Exchange{Call: call, Description: e.description(call.Model), Rejected: backend.Rejected{}}
	reply, err := c.retry(ctx, e.backend(), x)
	if usage := reply.Usage; usage != nil && *usage != (chat.Usage{}) {
		prices := c.settingsOf(call.Model).Prices
		usage.Cost = prices.Of(*usage)
		usage.Free = prices == chat.Prices{} && !x.Description.Paid
	}
	return reply, c.titled(err)
}

func (c *Client) retry(ctx context.Context, b backend.Backend, x *backend.Exchange) (chat.Message, error) {
	for failures := 0; ; {
		reply, err := c.attempt(ctx, b, x)
		apiErr, isAPI := errors.AsType[*APIError](err)
		if !isAPI || !SafeToRetry(reply, err) {
			return reply, err
		}
		if b.Adapt(x, apiErr) {
			continue
		}
		failures++
		if failures == maxAttempts || !backOff(ctx, x, apiErr) {
			return reply, err
		}
	}
}

// SafeToRetry reports whether a call failed in a way that allows sending it again, to this engine or another:
// none of its reply has arrived, and it cannot have been billed.
func SafeToRetry(reply chat.Message, err error) bool {
	begun := reply.Text != "" || reply.Reasoning != "" || reply.Calls != nil
	return err != nil && !begun && !errors.Is(err, ErrMayBeBilled)
}

// backOff prepares for a retry after a temporary error. It reports false for any other error, or if ctx ends first.
func backOff(ctx context.Context, x *backend.Exchange, err *APIError) bool {
	if err.KVCacheFull() {
		x.Size = exclusive
		return true
	}
	patience := maxRetryAfter
	if x.Relay != nil && err.Paid {
		patience = maxRelayedRetryAfter
	}
	if err.RetryAfter <= 0 || err.RetryAfter > patience || x.Background || err.Header.Get("X-Should-Retry") == "false" {
		return false
	}
	x.Emit(queuedAt(1))
	select {
	case <-time.After(err.RetryAfter):
		return true
	case <-ctx.Done():
		return false
	}
}

func queuedAt(place int) Delta { return Delta{Progress: &Progress{Place: place}} }

// attempt waits for the call's turn and sends it once, under a watchdog.
func (c *Client) attempt(ctx context.Context, b backend.Backend, x *backend.Exchange) (chat.Message, error) {
	started := time.Now()
	// A paid service has room for both calls, and would bill the one that was cancelled.
	preemptible := x.Background && !b.Conn().Paid
	ctx, release, err := c.queue.acquire(ctx, x.Size, preemptible, func(place int) { x.Emit(queuedAt(place)) })
	if err != nil {
		return chat.Message{Role: chat.Assistant}, err
	}
	defer release()
	queued := time.Since(started)

	ctx, x.Watchdog = backend.StartWatchdog(ctx, b.Conn().Timeout)
	defer x.Watchdog.Stop()
	reply, err := b.Send(ctx, x)
	if c.Observe != nil {
		c.Observe(Outcome{Queued: queued, Took: time.Since(started), Usage: reply.Usage, Err: err})
	}
	return reply, err
}
