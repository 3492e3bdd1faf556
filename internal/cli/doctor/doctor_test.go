package doctor_test

import (
	"context"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"precis/internal/cli/doctor"
	"precis/internal/engine"
	"precis/internal/lab"
	"precis/internal/store"
	"precis/internal/tokenizer/vocab"
)

// expect checks a finding's level, and that its text has the given parts.
func expect(t *testing.T, finding doctor.Finding, level doctor.Level, parts ...string) {
	t.Helper()
	lab.Equal(t, "the level of "+finding.Check+", "+finding.Text, finding.Level, level)
	lab.Contains(t, finding.Text, parts...)
}

func examineData(t *testing.T, dir string) doctor.Finding {
	open := func(ctx context.Context) (*store.Store, error) { return store.Open(ctx, dir) }
	return doctor.Data(t.Context(), dir, open)
}

func TestData(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "new")
	expect(t, examineData(t, dir), doctor.OK, "the database is whole")

	if runtime.GOOS != "windows" {
		lab.OK(t, os.Chmod(dir, 0o750))
		expect(t, examineData(t, dir), doctor.Warn, dir, "chmod 700")
	}

	lab.OK(t, os.WriteFile(filepath.Join(dir, store.File), []byte(strings.Repeat("damaged ", 1000)), 0o600))
	expect(t, examineData(t, dir), doctor.Fail, "backup")
}

// examine returns the findings about an engine, by the names of their checks.
func examine(t *testing.T, url string) map[string]doctor.Finding {
	client := &engine.Client{URL: url, Estimate: func(text string) int { return len(text) }}
	counters := &vocab.Counters{Logger: slog.New(slog.DiscardHandler)}
	findings := map[string]doctor.Finding{}
	doctor.Engine(t.Context(), client, counters, func(finding doctor.Finding) { findings[finding.Check] = finding })
	return findings
}

// scripted returns the address of an engine whose one token is always a whole character.
func scripted(t *testing.T, family string, window int, flags ...string) string {
	return lab.NewScript(t, lab.StartTiny(t, family, window, flags...)).URL
}

func TestAnEngineThatIsWell(t *testing.T) {
	findings := examine(t, scripted(t, lab.Pruned, 4096))
	expect(t, findings["engine"], doctor.OK, "4,096")
	expect(t, findings["template"], doctor.OK)
	expect(t, findings["vocabulary"], doctor.OK)
	expect(t, findings["cache"], doctor.OK, "--cache-shift would work")
}

func TestAnEngineThatIsBadlySetUp(t *testing.T) {
	findings := examine(t, scripted(t, "llama2", 1024, "--no-cache-prompt"))
	expect(t, findings["engine"], doctor.Warn, "1,024", "--ctx-size")
	expect(t, findings["template"], doctor.Warn, "can only chat")
	expect(t, findings["cache"], doctor.Warn, "only 0%", "--no-cache-prompt")
}

func TestAnEngineThatCannotCount(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `{"data":[{"id":"m","context_length":2048}]}`)
	})
	service := httptest.NewServer(mux)
	defer service.Close()

	findings := examine(t, service.URL)
	expect(t, findings["engine"], doctor.Warn, "2,048", "--window")
	expect(t, findings["vocabulary"], doctor.Warn, "--tokenizer")
	expect(t, findings["counts"], doctor.Warn, "estimate")
	lab.Equal(t, "a trial of the cache, which would be paid for", findings["cache"], doctor.Finding{})
}

func TestAnEngineThatIsGone(t *testing.T) {
	gone := httptest.NewServer(nil)
	gone.Close()
	findings := examine(t, gone.URL)
	expect(t, findings["engine"], doctor.Fail, "check that llama-server is running")
	lab.Equal(t, "findings", len(findings), 1)
}
