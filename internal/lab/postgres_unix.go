//go:build unix

package lab

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"precis/internal/engine/install"
	"precis/internal/platform/process"
)

// Postgres is a real PostgreSQL.
type Postgres struct {
	URL string

	t                   testing.TB
	programs, dir, port string
	server              *exec.Cmd
}

// StartPostgres runs one with an empty database until the test ends.
func StartPostgres(t testing.TB) *Postgres {
	p := &Postgres{
		t:        t,
		programs: filepath.Dir(postgres.need(t)),
		dir:      Must(os.MkdirTemp("", "precis-postgres-"))(t),
		port:     Must(install.FreePort())(t),
	}
	p.URL = "postgres://precis@127.0.0.1:" + p.port + "/postgres"
	t.Cleanup(func() {
		p.Crash()
		_ = os.RemoveAll(p.dir)
	})
	output, err := p.command("initdb", "--auth=trust", "--username=precis", "--encoding=UTF8", "--locale=C", "--no-sync").
		CombinedOutput()
	True(t, err == nil, "initdb: %s", output)
	p.Start()
	return p
}

func (p *Postgres) command(name string, args ...string) *exec.Cmd {
	command := process.Command(context.Background(), filepath.Join(p.programs, name), append(args, "-D", p.dir)...)
	command.Dir = p.dir
	if os.Geteuid() == 0 { // PostgreSQL refuses to run as root
		const nobody = 65534
		OK(p.t, os.Chown(p.dir, nobody, nobody))
		command.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return command
}

// Start runs it on what it had stored, and waits until it answers.
func (p *Postgres) Start() {
	server := p.command("postgres", "-h", "127.0.0.1", "-p", p.port, "-k", "")
	OK(p.t, server.Start())
	p.server = server
	Eventually(p.t, "PostgreSQL is up", func() bool {
		conn, err := pgx.Connect(p.t.Context(), p.URL)
		return err == nil && conn.Close(p.t.Context()) == nil
	})
}

// Crash ends it at once and without a checkpoint, but with its shared memory freed.
func (p *Postgres) Crash() {
	if p.server != nil {
		_ = p.server.Process.Signal(syscall.SIGQUIT)
		_ = p.server.Wait()
		p.server = nil
	}
}
