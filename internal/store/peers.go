package store

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"hash/fnv"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"precis/internal/chat"
)

// Peers is one server's place among those that share a PostgreSQL database: it holds the locks of the conversations
// that it works on, and exchanges news. It is safe for concurrent use.
//
// The locks live in one session, so PostgreSQL frees them all when the server dies. If that session or the one that
// listens is lost, the server can no longer be sure of anything: Run returns, and it must join anew.
type Peers struct {
	name     string
	listener *pgx.Conn

	session sync.Mutex // one statement at a time, and news in the order it was told
	conn    *pgx.Conn

	mu     sync.Mutex
	outbox []string
	told   int
	due    chan struct{}
}

// pieceBytes is the most of a message that one notification holds.
const pieceBytes = 7000

// Join opens the sessions of a server of a shared store. It must be closed.
func (s *Store) Join(ctx context.Context) (p *Peers, err error) {
	p = &Peers{name: rand.Text()[:10], due: make(chan struct{}, 1)}
	if p.conn, err = pgx.ConnectConfig(ctx, s.postgres); err != nil {
		return nil, err
	}
	if p.listener, err = pgx.ConnectConfig(ctx, s.postgres); err != nil {
		return nil, errors.Join(err, p.conn.Close(ctx))
	}
	// News and the list of turns need not outlive PostgreSQL, and a machine that vanishes must lose its locks soon.
	_, err = p.conn.Exec(ctx, `SET synchronous_commit = off; SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3`)
	if err == nil {
		_, err = p.listener.Exec(ctx, `LISTEN precis`)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close ends the sessions, which frees every lock. Run must have returned.
func (p *Peers) Close() {
	_ = p.use(func(ctx context.Context) error { return errors.Join(p.conn.Close(ctx), p.listener.Close(ctx)) }) // a lost one has ended too
}

// use sends the news that is waiting, and then runs statements on the session. It is never cancelled,
// since that would end the session.
func (p *Peers) use(statements func(context.Context) error) error {
	p.session.Lock()
	defer p.session.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	p.mu.Lock()
	news := p.outbox
	p.outbox = nil
	p.mu.Unlock()
	var err error
	if news != nil {
		_, err = p.conn.Exec(ctx, `SELECT pg_notify('precis', piece) FROM unnest($1::text[]) AS piece`, news)
	}
	return errors.Join(err, statements(ctx))
}

// Tell sends a message to every other server, after those told before. It does not wait.
func (p *Peers) Tell(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for message != "" {
		piece := chat.Head(message, pieceBytes)
		message, p.told = message[len(piece):], p.told+1 // the count keeps PostgreSQL from dropping a repeat
		p.outbox = append(p.outbox, fmt.Sprint(p.name, " ", p.told, " ", message == "", " ", piece))
	}
	select {
	case p.due <- struct{}{}:
	default:
	}
}

// Run sends what is told, and calls hear with the other servers' messages, until ctx ends or a session is lost.
func (p *Peers) Run(ctx context.Context, hear func(message string)) error {
	running, stop := context.WithCancelCause(ctx)
	var sending sync.WaitGroup
	sending.Go(func() { stop(p.send(running)) })
	stop(p.listen(running, hear))
	if sending.Wait(); ctx.Err() != nil {
		return nil
	}
	return context.Cause(running)
}

func (p *Peers) send(ctx context.Context) (err error) {
	for err == nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-p.due:
			err = p.use(func(context.Context) error { return nil })
		case <-time.After(time.Second):
			err = p.use(p.conn.Ping)
		}
	}
	return err
}

func (p *Peers) listen(ctx context.Context, hear func(string)) error {
	for begun := map[string][]string{}; ; {
		n, err := p.listener.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		if fields := strings.SplitN(n.Payload, " ", 4); len(fields) == 4 && fields[0] != p.name {
			from := fields[0]
			if begun[from] = append(begun[from], fields[3]); fields[2] == "true" {
				hear(strings.Join(begun[from], ""))
				delete(begun, from)
			}
		}
	}
}

func lockOf(id string) int64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(id)) // a hash takes everything
	return int64(h.Sum64() >> 1)
}

// Claim takes a conversation's lock unless another server holds it. An orphan is one whose last holder died at work.
func (p *Peers) Claim(id string) (mine, orphan bool, err error) {
	err = p.use(func(ctx context.Context) error {
		if err := p.conn.QueryRow(ctx, `SELECT pg_try_advisory_lock($1)`, lockOf(id)).Scan(&mine); err != nil || !mine {
			return err
		}
		added, err := p.conn.Exec(ctx, `INSERT INTO turns VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, lockOf(id))
		orphan = added.RowsAffected() == 0
		return err
	})
	return mine && err == nil, orphan, err
}

// Done strikes a claimed conversation off the list of turns. Its lock is still held.
func (p *Peers) Done(id string) error { return p.exec(`DELETE FROM turns WHERE conversation = $1`, id) }

// Unlock gives up a conversation's lock, after all that was told has been sent. Without Done, it leaves an orphan.
func (p *Peers) Unlock(id string) error { return p.exec(`SELECT pg_advisory_unlock($1)`, lockOf(id)) }

func (p *Peers) exec(statement string, argument any) error {
	return p.use(func(ctx context.Context) error {
		_, err := p.conn.Exec(ctx, statement, argument)
		return err
	})
}

// Busy reports whether any server has work under way in a conversation of a shared store.
func (s *Store) Busy(ctx context.Context, id string) (bool, error) {
	found, err := query(ctx, s.reader, scanText, `SELECT conversation FROM turns WHERE conversation = $1`, id)
	return found != nil, err
}

// Orphans lists the conversations of a shared store whose server died at work.
func (s *Store) Orphans(ctx context.Context) ([]string, error) {
	return query(ctx, s.reader, scanText, `SELECT conversation FROM turns WHERE lock NOT IN
		(SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1) ORDER BY random() LIMIT 200`)
}
