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

	"precis/internal/launch"
	"precis/internal/process"
)

// StartPostgres runs a real PostgreSQL with an empty database until the test ends, and returns its URL.
func StartPostgres(t testing.TB) string {
	programs := filepath.Dir(installed(t, "initdb", "postgresql", "/usr/lib/postgresql/*/bin/initdb"))
	dir, port := Must(os.MkdirTemp("", "precis-postgres-"))(t), Must(launch.FreePort())(t)
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	command := func(name string, args ...string) *exec.Cmd {
		command := process.Command(context.Background(), filepath.Join(programs, name), append(args, "-D", dir)...)
		if command.Dir = dir; os.Geteuid() == 0 { // PostgreSQL refuses to run as root
			const nobody = 65534
			OK(t, os.Chown(dir, nobody, nobody))
			command.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		}
		return command
	}
	output, err := command("initdb", "--auth=trust", "--username=precis", "--encoding=UTF8", "--locale=C", "--no-sync").CombinedOutput()
	True(t, err == nil, "initdb: %s", output)
	server := command("postgres", "-h", "127.0.0.1", "-p", port, "-k", "")
	OK(t, server.Start())
	t.Cleanup(func() {
		_ = server.Process.Signal(syscall.SIGQUIT) // at once, and with its shared memory freed
		_ = server.Wait()
	})
	url := "postgres://precis@127.0.0.1:" + port + "/postgres"
	Eventually(t, "PostgreSQL is up", func() bool {
		conn, err := pgx.Connect(t.Context(), url)
		return err == nil && conn.Close(t.Context()) == nil
	})
	return url
}
