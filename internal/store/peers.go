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

// Peers connects a server to the others that share a PostgreSQL database. It holds advisory locks on the conversations
// that the server works on, and exchanges messages by LISTEN and NOTIFY. It is safe for concurrent use.
//
// The locks live in one session, so PostgreSQL frees them all when the server dies. If that session or the one that
// listens is lost, the server can no longer be sure of anything: Run returns, and it must join anew.
type Peers struct {
	name     string // marks its own messages, which it ignores
	listener *pgx.Conn

	session sync.Mutex // one statement at a time, and messages in order
	conn    *pgx.Conn

	mu     sync.Mutex
	outbox []string
	told   int           // pieces so far
	due    chan struct{} // holds a value while the outbox may have pieces
}

const (
	nameLength       = 10          // characters; 50 random bits
	pieceBytes       = 7000        // of a message in one notification, which PostgreSQL limits to 8,000
	pingPeriod       = time.Second // how soon an idle server finds that it has lost its locks
	statementTimeout = time.Minute // after which the session counts as lost
)

// sessionSettings: messages and the table turns need not survive a crash, and a machine that vanishes must lose its
// locks within about ten seconds.
const sessionSettings = `SET synchronous_commit = off;
	SET tcp_keepalives_idle = 5; SET tcp_keepalives_interval = 2; SET tcp_keepalives_count = 3`

// Join opens the sessions of a server of a shared store. It must be closed.
func (s *Store) Join(ctx context.Context) (*Peers, error) {
	conn, err := s.openSession(ctx, sessionSettings)
	if err != nil {
		return nil, err
	}
	listener, err := s.openSession(ctx, `LISTEN precis`)
	if err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return &Peers{name: rand.Text()[:nameLength], conn: conn, listener: listener, due: make(chan struct{}, 1)}, nil
}

func (s *Store) openSession(ctx context.Context, first string) (*pgx.Conn, error) {
	conn, err := pgx.ConnectConfig(ctx, s.postgres)
	if err != nil {
		return nil, err
	}
	if _, err := conn.Exec(ctx, first); err != nil {
		return nil, errors.Join(err, conn.Close(ctx))
	}
	return conn, nil
}

// Close ends the sessions, which frees every lock. Run must have returned.
func (p *Peers) Close() {
	_ = p.use(func(ctx context.Context) error { // a session that is lost has ended too
		return errors.Join(p.conn.Close(ctx), p.listener.Close(ctx))
	})
}

// use sends the messages that are waiting, and then runs statements on the session. It is never cancelled,
// since that would end the session.
func (p *Peers) use(statements func(context.Context) error) error {
	p.session.Lock()
	defer p.session.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), statementTimeout)
	defer cancel()
	var err error
	if pieces := p.emptyOutbox(); pieces != nil {
		_, err = p.conn.Exec(ctx, `SELECT pg_notify('precis', piece) FROM unnest($1::text[]) AS piece`, pieces)
	}
	return errors.Join(err, statements(ctx))
}

func (p *Peers) emptyOutbox() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	pieces := p.outbox
	p.outbox = nil
	return pieces
}

// piece is as much of a message as one notification holds.
type piece struct {
	from   string
	number int  // keeps PostgreSQL from dropping a repeat
	last   bool // of its message
	text   string
}

func (p piece) String() string { return fmt.Sprintf("%s %d %t %s", p.from, p.number, p.last, p.text) }

func parsePiece(payload string) (_ piece, ok bool) {
	const count = 4
	fields := strings.SplitN(payload, " ", count)
	if len(fields) != count {
		return piece{}, false
	}
	return piece{from: fields[0], last: fields[2] == "true", text: fields[3]}, true
}

// Tell queues a message for every other server, in order. It does not wait.
func (p *Peers) Tell(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for message != "" {
		text := chat.Head(message, pieceBytes)
		message = message[len(text):]
		p.told++
		p.outbox = append(p.outbox, piece{from: p.name, number: p.told, last: message == "", text: text}.String())
	}
	select {
	case p.due <- struct{}{}:
	default:
	}
}

// Run sends the queued messages, and calls hear with the other servers' messages, until ctx ends or a session is lost.
func (p *Peers) Run(ctx context.Context, hear func(message string)) error {
	running, stop := context.WithCancelCause(ctx)
	var sending sync.WaitGroup
	sending.Go(func() { stop(p.send(running)) })
	stop(p.listen(running, hear))
	sending.Wait()
	if ctx.Err() != nil {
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
		case <-time.After(pingPeriod):
			err = p.use(p.conn.Ping)
		}
	}
	return err
}

func (p *Peers) listen(ctx context.Context, hear func(string)) error {
	begun := map[string][]string{} // the pieces so far of each server's message
	for {
		notification, err := p.listener.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		next, ok := parsePiece(notification.Payload)
		if !ok || next.from == p.name {
			continue
		}
		begun[next.from] = append(begun[next.from], next.text)
		if next.last {
			hear(strings.Join(begun[next.from], ""))
			delete(begun, next.from)
		}
	}
}

// lockKey returns the number of a conversation's advisory lock. It is positive, so that Orphans can put it together
// from the two halves that PostgreSQL lists.
func lockKey(id string) int64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(id)) // writing to a hash cannot fail
	return int64(h.Sum64() >> 1)
}

// Claim takes a conversation's lock unless another server holds it. An orphan is one whose last holder crashed.
func (p *Peers) Claim(id string) (mine, orphan bool, err error) {
	err = p.use(func(ctx context.Context) error {
		err := p.conn.QueryRow(ctx, `SELECT pg_try_advisory_lock($1)`, lockKey(id)).Scan(&mine)
		if err != nil || !mine {
			return err
		}
		added, err := p.conn.Exec(ctx, `INSERT INTO turns VALUES ($1, $2) ON CONFLICT DO NOTHING`, id, lockKey(id))
		orphan = added.RowsAffected() == 0 // its last holder left the row behind
		return err
	})
	return mine && err == nil, orphan, err
}

// Done deletes a claimed conversation from the table turns. Its lock is still held.
func (p *Peers) Done(id string) error { return p.exec(`DELETE FROM turns WHERE conversation = $1`, id) }

// Unlock gives up a conversation's lock, after sending the queued messages. Without Done, it leaves an orphan.
func (p *Peers) Unlock(id string) error { return p.exec(`SELECT pg_advisory_unlock($1)`, lockKey(id)) }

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

// Orphans lists some of the conversations of a shared store whose server died at work. Each server gets another
// choice of them, so that they share the work.
func (s *Store) Orphans(ctx context.Context) ([]string, error) {
	return query(ctx, s.reader, scanText, `SELECT conversation FROM turns WHERE lock NOT IN
		(SELECT classid::bigint << 32 | objid::bigint FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1)
		ORDER BY random() LIMIT 200`)
}
