package live

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/store"
)

// Peers are the other servers that use the same database. It is all that differs between a single server and
// one among replicas: nothing else asks which it is.
type Peers interface {
	// Close leaves the others. Hub.Follow must have returned.
	Close()

	// run passes the others' messages to receive, and calls poll now and then, until ctx ends or the database is lost.
	run(ctx context.Context, receive func(peerMessage), poll func()) error
	// broadcast sends a message to the others, in order. It does not wait.
	broadcast(peerMessage)
	// missed returns the entries that others have appended after the one numbered after.
	missed(ctx context.Context, id string, after int) ([]chat.Entry, error)
	// busy reports whether another server has work under way in a conversation.
	busy(ctx context.Context, id string) (bool, error)
	// orphans lists the conversations whose server crashed during a turn.
	orphans(ctx context.Context) ([]string, error)

	// claim makes this server the one that works on a conversation, unless another is.
	claim(id string) Claim
	// done says that a claim's work is over, so that nobody takes it up.
	done(id string)
	// unlock gives a claim up.
	unlock(id string)
}

// Join makes a server one of the users of its database. The result must be closed.
type Join func(context.Context) (Peers, error)

// Alone is the Join of a server that has its database to itself.
func Alone(context.Context) (Peers, error) { return noPeers{}, nil }

type noPeers struct{}

func (noPeers) Close()                                                    {}
func (noPeers) broadcast(peerMessage)                                     {}
func (noPeers) missed(context.Context, string, int) ([]chat.Entry, error) { return nil, nil }
func (noPeers) busy(context.Context, string) (bool, error)                { return false, nil }
func (noPeers) orphans(context.Context) ([]string, error)                 { return nil, nil }
func (noPeers) claim(string) Claim                                        { return Mine }
func (noPeers) done(string)                                               {}
func (noPeers) unlock(string)                                             {}

func (noPeers) run(ctx context.Context, _ func(peerMessage), _ func()) error {
	<-ctx.Done()
	return nil
}

// Among returns the Join of a server that shares a PostgreSQL database with any number of others.
func Among(database *store.Store) Join {
	return func(ctx context.Context) (Peers, error) {
		session, err := database.Join(ctx)
		if err != nil {
			return nil, err
		}
		return &replicas{store: database, session: session}, nil
	}
}

// pollPeriod is how often a replica looks for what no message announces, such as the crash of another.
const pollPeriod = time.Second

// replicas ignores the errors of its session where it can do nothing about them: run reports a lost one.
type replicas struct {
	store   *store.Store
	session *store.Peers
}

func (r *replicas) Close() { r.session.Close() }

func (r *replicas) run(ctx context.Context, receive func(peerMessage), poll func()) error {
	ctx, cancel := context.WithCancel(ctx)
	var polling sync.WaitGroup
	defer polling.Wait()
	defer cancel()
	polling.Go(func() { every(ctx, pollPeriod, poll) })
	return r.session.Run(ctx, func(message string) {
		var n peerMessage
		if json.Unmarshal([]byte(message), &n) == nil {
			receive(n)
		}
	})
}

func every(ctx context.Context, period time.Duration, do func()) {
	ticker := time.NewTicker(period)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
			do()
		}
	}
}

func (r *replicas) broadcast(n peerMessage) {
	message, _ := json.Marshal(n) // plain data
	r.session.Tell(string(message))
}

func (r *replicas) missed(ctx context.Context, id string, after int) ([]chat.Entry, error) {
	return r.store.Log(ctx, id, after)
}

func (r *replicas) busy(ctx context.Context, id string) (bool, error) { return r.store.Busy(ctx, id) }

func (r *replicas) orphans(ctx context.Context) ([]string, error) { return r.store.Orphans(ctx) }

func (r *replicas) claim(id string) Claim {
	mine, orphan, err := r.session.Claim(id)
	switch {
	case err != nil || !mine:
		return Taken
	case orphan:
		return Orphan
	}
	return Mine
}

func (r *replicas) done(id string) { _ = r.session.Done(id) }

func (r *replicas) unlock(id string) { _ = r.session.Unlock(id) }
