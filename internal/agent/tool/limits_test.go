package tool_test

import (
	"context"
	"database/sql"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"precis/internal/agent/tool"
	"precis/internal/chat"
	"precis/internal/lab"
)

func TestAQueryHasNoTemporaryFilesAndLimitedMemory(t *testing.T) {
	tools, dir := workspace(t, map[string]string{})
	db := lab.Must(sql.Open("sqlite", filepath.Join(dir, "big.db")))(t)
	lab.Must(db.Exec(`CREATE TABLE t AS WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM c LIMIT 1000)
		SELECT n, hex(randomblob(1500)) AS s FROM c`))(t)
	lab.OK(t, db.Close())
	query := func(sql string) string { return run(tools, "query_db", `{"path":"big.db","sql":%q}`, sql) }
	lab.Contains(t, query("SELECT * FROM t a, t b ORDER BY a.s || b.s"), "limit of 512 MB", "add WHERE or LIMIT")
	const sixtyMegabytes = "SELECT count(*) AS n FROM (SELECT a.s || b.s FROM t a, t b WHERE b.n <= 10 GROUP BY 1)"
	lab.Equal(t, "a large sort", query(sixtyMegabytes), "[\"n\"]\n[10000]\n")

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	endless := chat.Call{Name: "query_db", Arguments: `{"path":"big.db","sql":"SELECT count(*) FROM t, t b, t c, t d"}`}
	lab.Equal(t, "an endless query has failed", tools.Run(ctx, endless).Failed, true)
}

func TestGrepFollowsGitignore(t *testing.T) {
	tools, _ := workspace(t, map[string]string{
		".gitignore":     "build/\r\n*.log\n!kept.log\n/top.txt\n",
		"src/.gitignore": "made/**\n!made/by-hand.txt\n",
		"build/a.txt":    "hit", "build/b.log": "hit", "a.log": "hit only", "kept.log": "hit", "top.txt": "hit",
		"src/top.txt": "hit", "src/b.log": "hit", "src/made/a.txt": "hit", "src/made/by-hand.txt": "hit",
	})
	for path, want := range map[string]string{
		"":      "kept.log:1:hit\nsrc/made/by-hand.txt:1:hit\nsrc/top.txt:1:hit\n",
		"src":   "src/made/by-hand.txt:1:hit\nsrc/top.txt:1:hit\n",
		"build": "build/a.txt:1:hit\nbuild/b.log:1:hit\n",
		"a.log": "a.log:1:hit only\n",
	} {
		lab.Equal(t, "in "+path, run(tools, "grep", `{"pattern":"hit","path":%q}`, path), want)
	}
	lab.Contains(t, run(tools, "grep", `{"pattern":"only"}`), "No line matches.", ".gitignore", "give it as path")
	listed := run(tools, "list_files", `{"recursive":true}`)
	lab.Contains(t, listed, "build/\n", "a.log\n")
	lab.Lacks(t, listed, "build/a.txt")
}

func TestGrepShowsAMatchFarIntoALongLine(t *testing.T) {
	tools, _ := workspace(t, map[string]string{"a.txt": fmt.Sprintf("%5000s%5000s", "needle", "end")})
	found := run(tools, "grep", `{"pattern":"needle"}`)
	lab.Contains(t, found, "a.txt:1:…", "needle", "…\n")
	lab.Below(t, "its bytes", len(found), 500)
}

func TestAFileOrAPageIsRefusedPastItsSize(t *testing.T) {
	const limit = 32 << 20
	tools, dir := workspace(t, map[string]string{"big.pdf": string(pdf("Tides."))})
	lab.OK(t, os.Truncate(filepath.Join(dir, "big.pdf"), limit+1))
	lab.Contains(t, run(tools, "read_file", `{"path":"big.pdf"}`), "limit of 32 MB")
	lab.Contains(t, run(tools, "grep", `{"pattern":"a"}`), "Not searched", "big.pdf")

	site := httptest.NewServer(http.FileServer(http.Dir(dir)))
	defer site.Close()
	web := tool.Web{SearXNG: site.URL, AllowPrivate: true}
	lab.Contains(t, run(web.Tools(), "fetch_url", `{"url":%q}`, site.URL+"/big.pdf"), "limit of 32 MB")
}

func TestACallIsStoppedAtItsDeadline(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		wait := func(ctx context.Context, _ []byte) (string, error) {
			<-ctx.Done()
			return "So far.", ctx.Err()
		}
		result := run(tool.Set{{Name: "wait", Run: wait}}, "wait", "{}")
		lab.Equal(t, "the result", result, "So far.\nError: stopped after 2m0s, the limit for one call")
	})
}

func pdf(text string) []byte { return lab.PDF(lab.Line(50, 700, text)) }

func TestADocumentIsReadOnceUntilItChanges(t *testing.T) {
	tools, dir := workspace(t, map[string]string{"tide.pdf": string(pdf("The tide turns at six."))})
	lab.Contains(t, run(tools, "grep", `{"pattern":"turns"}`), "at six")

	t.Setenv("GOMEMLIMIT", "no number") // with which no process of a Go program starts
	lab.Contains(t, run(tools, "grep", `{"pattern":"turns"}`), "at six")
	lab.Contains(t, run(tools, "read_file", `{"path":"tide.pdf"}`), "at six")

	t.Setenv("GOMEMLIMIT", "off")
	file := filepath.Join(dir, "tide.pdf")
	before := lab.Must(os.Stat(file))(t).ModTime()
	lab.OK(t, os.WriteFile(file, pdf("The tide turns at ten."), 0o600))
	lab.OK(t, os.Chtimes(file, before, before))
	lab.Contains(t, run(tools, "grep", `{"pattern":"turns"}`), "at ten")
}

// BenchmarkGrepOverDocuments searches a folder of PDFs that has been searched before, and reports that first time too.
func BenchmarkGrepOverDocuments(b *testing.B) {
	const documents = 20
	dir := b.TempDir()
	for i := range documents {
		lab.OK(b, os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".pdf")), pdf(fmt.Sprint("Tide ", i)), 0o600))
	}
	w := lab.Must(tool.OpenWorkspace(dir))(b)
	defer func() { _ = w.Close() }()
	began := time.Now()
	lab.Contains(b, run(w.Tools(), "grep", `{"pattern":"Tide 7"}`), "7.pdf")
	first := time.Since(began)
	for b.Loop() {
		run(w.Tools(), "grep", `{"pattern":"Tide 7"}`)
	}
	b.ReportMetric(float64(first.Milliseconds()), "ms/first")
}
