package tool_test

import (
	"context"
	"database/sql"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"precis/internal/agent/tool"
	"precis/internal/chat"
	"precis/internal/files/document"
	"precis/internal/lab"
)

// workspace returns the tools of a folder that has a secret beside it, and links to that.
func workspace(t *testing.T, files map[string]string) (tool.Set, string) {
	dir := filepath.Join(t.TempDir(), "work")
	files["../secret.json"] = `"TOP SECRET"`
	for name, content := range files {
		lab.OK(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		lab.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	lab.OK(t, os.MkdirAll(dir, 0o755))
	lab.OK(t, os.Symlink("../secret.json", filepath.Join(dir, "link.json")))
	lab.OK(t, os.Symlink("..", filepath.Join(dir, "up")))
	w := lab.Must(tool.OpenWorkspace(dir))(t)
	t.Cleanup(func() { _ = w.Close() })
	return w.Tools(), dir
}

func run(tools tool.Set, name, format string, args ...any) string {
	return tools.Run(context.Background(), chat.Call{Name: name, Arguments: fmt.Sprintf(format, args...)}).Text
}

func TestFileTools(t *testing.T) {
	tools, _ := workspace(t, map[string]string{
		"a.txt":    "one\ntwo\nthree\n",
		"d/b.json": `{"items": [{"name": "x"}]}`,
		"bad.json": "{\n\n,}",
		"bin":      "a\x00\x00\x01bc",
	})
	for _, c := range [][3]string{
		{"read_file", `{"path":"a.txt"}`, "one\ntwo\nthree\n"},
		{"read_file", `{"path":"./d/../a.txt","first_line":2,"last_line":2}`, "two\n"},
		{"read_file", `{"path":"a.txt","first_line":9}`, "Error: a.txt has 3 lines, none of them in that range"},
		{"read_file", `{"path":"no.txt"}`, "Error: there is no no.txt; list the folder first"},
		{"read_file", `{"path":"bin"}`, "Error: bin: it has null bytes in it, so " + document.ErrUnknown.Error()},
		{"read_file", `{"path":"d"}`, "Error: d is not a file; for a folder use list_files"},
		{"read_file", `{"path":7}`, `Error: the argument "Path" has the wrong type; see the tool's schema`},
		{"read_file", `{"path":"a`, "Error: the arguments are not a JSON object; call the tool again"},
		{"list_files", ``, "a.txt\nbad.json\nbin\nd/\nlink.json\nup\n"},
		{"list_files", `{"path":"d","recursive":true}`, "d/b.json\n"},
		{"grep", `{"pattern":"^t"}`, "a.txt:2:two\na.txt:3:three\n"},
		{"parse_json", `{"path":"d/b.json"}`, `{"items":[{"name":"x"}]}`},
		{"parse_json", `{"path":"d/b.json","query":"$.items[0].name"}`, `"x"`},
		{"write_file", `{"path":"new/c.txt","content":"hé"}`, "Wrote 3 bytes to new/c.txt."},
		{"write_file", `{"path":"new/c.txt"}`, `Error: the argument "content" is missing`},
		{"write_file", `{"path":"new/c.txt","content":"hé","encoding":"latin1"}`,
			"Wrote 3 bytes to new/c.txt. It is Unicode; encoding applies only to an existing file that is not."},
		{"bash", `{"command":"cat new/c.txt; echo ! >&2; exit 3"}`, "hé!\nError: exit status 3"},
	} {
		lab.Equal(t, c[0]+" "+c[1], run(tools, c[0], "%s", c[1]), c[2])
	}
	lab.Contains(t, run(tools, "parse_json", `{"path":"bad.json"}`), "is not JSON: line 3")
	lab.Contains(t, run(tools, "delete", "{}"), `there is no tool "delete"; the tools are: read_file`)
	for _, name := range tools.Names() {
		changes := name == "bash" || name == "write_file" || name == "edit_file"
		lab.Equal(t, name+" needs approval", tools.NeedsApproval(chat.Call{Name: name}), changes)
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "{\"open\": true, \"name\":\n\"café\"}\n"
	files := map[string]string{
		"bom":  "\ufeff" + clean,
		"crlf": strings.ReplaceAll(clean, "\n", "\r\n"),
	}
	for i, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		marked := unicode.UTF16(order, unicode.UseBOM).NewEncoder()
		files[fmt.Sprint("marked", i)] = lab.Must(marked.String(files["crlf"]))(t)
		files[fmt.Sprint("bare", i)] = lab.Must(unicode.UTF16(order, unicode.IgnoreBOM).NewEncoder().String(clean))(t)
	}
	tools, _ := workspace(t, files)
	delete(files, "../secret.json")
	for name := range files {
		lab.Equal(t, name, run(tools, "read_file", `{"path":%q}`, name), clean)
		lab.Equal(t, name, run(tools, "parse_json", `{"path":%q,"query":"name"}`, name), `"café"`)
		lab.Equal(t, name, run(tools, "grep", `{"path":%q,"pattern":"é\"}$"}`, name), name+":2:\"café\"}\n")
	}
}

func TestAResultSaysWhichEncodingWasAssumed(t *testing.T) {
	tools, _ := workspace(t, map[string]string{"old": "\"P\xb3ock\"\n", "new": "Płock\n"})
	const guess = "[Not UTF-8; read as windows-1252. If letters look wrong, call read_file with another encoding.]\n"
	for _, c := range [][3]string{
		{"read_file", `{"path":"old"}`, guess + "\"P³ock\"\n"},
		{"read_file", `{"path":"old","last_line":1}`, guess + "\"P³ock\"\n"},
		{"parse_json", `{"path":"old"}`, guess + `"P³ock"`},
		{"read_file", `{"path":"old","encoding":"cp1250"}`, "[Not UTF-8; read as windows-1250. " +
			"If letters look wrong, call read_file without encoding.]\n\"Płock\"\n"},
		{"read_file", `{"path":"new","encoding":"cp1250"}`, "Płock\n"},
		{"grep", `{"pattern":"ł"}`, "[Not UTF-8; read as windows-1252 (old). " +
			"If letters look wrong, call grep with another encoding.]\nnew:1:Płock\n"},
		{"grep", `{"pattern":"ł","encoding":"cp1250"}`,
			"[Not UTF-8; read as windows-1250 (old). If letters look wrong, call grep without encoding.]\n" +
				"new:1:Płock\nold:1:\"Płock\"\n"},
	} {
		lab.Equal(t, c[0]+" "+c[1], run(tools, c[0], "%s", c[1]), c[2])
	}
	lab.Contains(t, run(tools, "grep", `{"pattern":"ł","encoding":"polish"}`), "Error: old: there is no such encoding")
}

func TestNoPathLeadsOutOfTheWorkspace(t *testing.T) {
	tools, dir := workspace(t, map[string]string{"in.txt": "inside"})
	secret := filepath.Join(filepath.Dir(dir), "secret.json")
	for _, path := range []string{"../secret.json", secret, "link.json", "up/secret.json", "up", "up/new.txt"} {
		for name := range strings.FieldsSeq("read_file list_files grep parse_json query_db write_file edit_file") {
			result := run(tools, name, `{"path":%q,"pattern":"TOP","sql":"select 1","content":"x",
				"old_text":"TOP","new_text":"x"}`, path)
			lab.Contains(t, result, "outside the workspace")
		}
	}
	lab.Equal(t, "grep", run(tools, "grep", `{"pattern":"TOP"}`), "No line matches.")
	lab.Equal(t, "the secret", string(lab.Must(os.ReadFile(secret))(t)), `"TOP SECRET"`)
	absolute := filepath.Join(lab.Must(filepath.EvalSymlinks(dir))(t), "in.txt")
	lab.Equal(t, "an absolute path inside", run(tools, "read_file", `{"path":%q}`, absolute), "inside")
}

func TestQueryOnlyReads(t *testing.T) {
	tools, dir := workspace(t, map[string]string{})
	db := lab.Must(sql.Open("sqlite", filepath.Join(dir, "shop.db")))(t)
	lab.Must(db.ExecContext(t.Context(), `CREATE TABLE t (n, s); INSERT INTO t VALUES (1, 'a;b'), (NULL, 'é')`))(t)
	lab.OK(t, db.Close())
	query := func(sql string) string { return run(tools, "query_db", `{"path":"shop.db","sql":%q}`, sql) }
	for _, sql := range []string{
		"DELETE FROM t", "WITH x AS (SELECT 1) DELETE FROM t",
		"ATTACH '" + dir + "/other.db' AS o", "VACUUM INTO '" + dir + "/copy.db'",
		`SELECT 1 AS "'"; PRAGMA query_only = 0; --'`,
	} {
		lab.Contains(t, query(sql), "Error: ")
	}
	lab.Equal(t, "rows", query("-- all\nselect * from t where s != ';';"), "[\"n\",\"s\"]\n[1,\"a;b\"]\n[null,\"é\"]\n")
	const endless = "WITH RECURSIVE c(n) AS (SELECT 1 UNION ALL SELECT n+1 FROM c) SELECT n FROM c"
	lab.Contains(t, query(endless), "[Stopped at 2000 lines")
}

func TestBashIsBounded(t *testing.T) {
	t.Setenv("PRECIS_ENGINE_KEY", "k3y")
	t.Setenv("HF_TOKEN", "t0ken")
	tools, dir := workspace(t, map[string]string{})
	lab.Lacks(t, run(tools, "bash", `{"command":"env"}`), "k3y", "t0ken")
	lab.Contains(t, chat.Tail(run(tools, "bash", `{"command":"yes"}`), 100), "cut at 2 MB")

	ctx, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	const lingering = `{"command":"echo begun; (sleep 0.8; touch late) & sleep 60"}`
	result := tools.Run(ctx, chat.Call{Name: "bash", Arguments: lingering})
	lab.Contains(t, result.Text, "begun", "Error: ")
	run(tools, "bash", `{"command":"(sleep 0.8; touch late) &"}`)
	time.Sleep(1200 * time.Millisecond)
	_, err := os.Stat(filepath.Join(dir, "late"))
	lab.True(t, os.IsNotExist(err), "a child outlived its command")
}

func TestWebTools(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/search":
			_, _ = fmt.Fprintf(w, `{"results":[{"title":%q,"url":"http://site.test/","content":%q}]}`,
				r.FormValue("q"), r.FormValue("format"))
		case "/a.pdf":
			_, _ = w.Write(lab.PDF(lab.Form))
		case "/a.txt":
			w.Header().Set("Content-Type", "text/plain; charset=windows-1250")
			_, _ = w.Write([]byte("\xa3\xf3d\x9f"))
		case "/away":
			http.Redirect(w, r, "http://inner.test/", http.StatusFound)
		default:
			w.Header().Set("Content-Type", "text/html; charset=iso-8859-1")
			_, _ = w.Write([]byte("<title>T</title><script>var x</script><p>caf\xe9 &amp;\n <b>tea</b><li>next"))
		}
	}))
	defer site.Close()
	web := tool.Web{
		Resolve: func(_ context.Context, _, host string) ([]netip.Addr, error) {
			ip := map[string]string{
				"site.test": "203.0.113.7", "inner.test": "10.0.0.1", "mapped.test": "::ffff:127.0.0.1", "link.test": "fe80::1",
			}[host]
			return []netip.Addr{netip.MustParseAddr(ip)}, nil
		},
		Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			// every host is the test's own server
			return new(net.Dialer).DialContext(ctx, network, site.Listener.Addr().String())
		},
	}
	lab.Equal(t, "tools without a search engine", len(web.Tools()), 0)
	web.SearXNG = site.URL
	lab.Equal(t, "search", run(web.Tools(), "search_web", `{"query":"a&b=c"}`), "1. a&b=c\nhttp://site.test/\njson")
	lab.Equal(t, "page", run(web.Tools(), "fetch_url", `{"url":"http://site.test/"}`), "T\n\ncafé & tea\n\nnext")
	lab.Contains(t, run(web.Tools(), "fetch_url", `{"url":"http://site.test/a.pdf"}`), lab.FormText)
	lab.Equal(t, "text", run(web.Tools(), "fetch_url", `{"url":"http://site.test/a.txt"}`), "Łódź")
	private := []string{"http://inner.test/", "http://site.test/away", "http://mapped.test/", "http://link.test/"}
	for _, url := range private {
		lab.Contains(t, run(web.Tools(), "fetch_url", `{"url":%q}`, url), "is a private address")
	}
	lab.Contains(t, run(web.Tools(), "fetch_url", `{"url":"file:///a"}`), "must start with http")
	web.AllowPrivate = true
	lab.Contains(t, run(web.Tools(), "fetch_url", `{"url":"http://site.test/away"}`), "café")
}
