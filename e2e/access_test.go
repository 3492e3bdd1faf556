package e2e

import (
	"fmt"
	"io"
	"io/fs"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/go-rod/rod/lib/proto"

	"precis/internal/lab"
	"precis/internal/server/web"
	"precis/internal/store"
)

const bearer = "Bearer " + testToken

func TestWithATokenEveryRouteWantsIt(t *testing.T) {
	t.Parallel()
	const key = "the-engines-own-key"
	s := newServer(t, "--engine", lab.StartTiny(t, "llama2", 2048, "--api-key", key).URL, "--hosts", "chat.test",
		"--log-format", "json")
	s.env = []string{"PRECIS_TOKEN=" + testToken, "PRECIS_ENGINE_KEY=" + key}
	c := s.start().open("")
	c.send(object{"type": "setup", "setup": object{"sampling": object{"max_tokens": 1}}}).post("Private words.").
		until("idle")
	page := "/c/" + c.id
	routes := []string{
		"GET /", "GET " + page, "POST " + page, "GET " + page + "/export", "GET " + page + "/text/2",
		"GET /history?q=private", "POST /import", "GET /metrics",
		"GET /api/ws", "GET /api/conversations/" + c.id + "/log",
		"GET /v1/models", "POST " + completions, "POST /v1/messages",
		"GET /static/../history", "GET /static/%2e%2e/history",
	}
	for _, route := range routes {
		method, path, _ := strings.Cut(route, " ")
		response, body := s.request(method, path, "", "Cookie", "precis=guess")
		want := http.StatusUnauthorized
		if strings.Contains(path, "%2e") {
			want = http.StatusNotFound // it is looked for among the static files, which are public
		}
		lab.Equal(t, route, response.StatusCode, want)
		lab.Lacks(t, body, "Private words")
	}
	lab.Equal(t, "Anthropic's header", s.status("GET", "/v1/models", "", "X-Api-Key", testToken), http.StatusOK)
	hosts := map[string]int{
		"chat.test":      http.StatusOK,
		"192.0.2.1:7732": http.StatusOK,
		"other.test":     http.StatusForbidden,
	}
	for host, want := range hosts {
		lab.Equal(t, host, s.status("GET", page, "", "Authorization", bearer, "Host", host), want)
	}
	lab.Equal(t, "a foreign origin", s.status("POST", page, "", "Authorization", bearer, "Origin", "https://other.test",
		"X-Forwarded-Host", "other.test"), http.StatusForbidden)
	for _, path := range []string{page, page + "/export", "/metrics"} {
		_, body := s.request("GET", path, "", "Authorization", bearer)
		lab.Lacks(t, body+s.log.String(), key, testToken)
	}
	for line := range strings.Lines(s.log.String()) {
		lab.True(t, strings.HasPrefix(line, `{"time":`), "a line of the log is no JSON: %s", line)
	}

	for i := range web.MaxAttempts {
		lab.Equal(t, "a wrong token", s.status("GET", "/v1/models", "", "Authorization", fmt.Sprint("Bearer ", i)),
			http.StatusUnauthorized)
	}
	lab.Equal(t, "the right one, too late", s.status("GET", "/v1/models", "", "Authorization", bearer),
		http.StatusTooManyRequests)
}

// logIn returns the cookie that a browser would keep.
func (s *server) logIn(token string) string {
	request := lab.Must(http.NewRequest(http.MethodPost, s.url+"/login", strings.NewReader("token="+token)))(s.t)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response := lab.Must(http.DefaultTransport.RoundTrip(request))(s.t)
	lab.OK(s.t, response.Body.Close())
	return response.Cookies()[0].Name + "=" + response.Cookies()[0].Value
}

// Cookies are not counted as attempts, so one that followed from the token alone would let tokens be tried
// without limit.
func TestACookieCannotBeWorkedOutFromAGuess(t *testing.T) {
	t.Parallel()
	s := scriptedOn(t, lab.StartTiny(t, "llama2", 2048), "--token", testToken)
	guessed := newServer(t, "--engine", s.URL, "--token", testToken).start().logIn(testToken)
	lab.Equal(t, "another server's cookie", s.status("GET", "/history", "", "Cookie", guessed), http.StatusUnauthorized)
	cookie := s.logIn(testToken)
	lab.Equal(t, "its own, after a restart",
		s.kill().start().status("GET", "/history", "", "Cookie", cookie), http.StatusOK)
	s.args = append(s.args, "--token", testToken+"-changed")
	lab.Equal(t, "under another token", s.kill().start().status("GET", "/history", "", "Cookie", cookie),
		http.StatusUnauthorized)
}

func TestWrongTokensAreCountedForEachClient(t *testing.T) {
	t.Parallel()
	engine := lab.StartTiny(t, "llama2", 2048)
	for _, c := range []struct {
		fronts, guesser, next string
		want                  int
	}{
		{"127.0.0.1, 10.0.0.0/8", "192.0.2.1", "192.0.2.2", http.StatusOK},
		{"127.0.0.1, 10.0.0.0/8", "192.0.2.1, 10.1.2.3", "192.0.2.2, 10.1.2.3", http.StatusOK},
		// The client wrote the first itself.
		{"127.0.0.1", "192.0.2.1", "192.0.2.2, ::ffff:192.0.2.1", http.StatusTooManyRequests},
		// One network's addresses are one client's.
		{"127.0.0.1", "2001:db8::1", "[2001:db8::2]:443", http.StatusTooManyRequests},
		{"127.0.0.1", "unknown", "192.0.2.2, nobody", http.StatusTooManyRequests},
		{"", "192.0.2.1", "192.0.2.2", http.StatusTooManyRequests},
	} {
		s := newServer(t, "--engine", engine.URL, "--token", testToken, "--reverse-proxies", c.fronts).start()
		for range web.MaxAttempts {
			s.status("GET", "/metrics", "", "Authorization", "Bearer wrong", "X-Forwarded-For", c.guesser)
		}
		lab.Equal(t, fmt.Sprint(c),
			s.status("GET", "/metrics", "", "Authorization", bearer, "X-Forwarded-For", c.next), c.want)
		s.stop()
	}
	output, _ := program("--reverse-proxies", "nginx").CombinedOutput()
	lab.Contains(t, string(output), `"nginx" is no address`)
}

func TestABrowserLogsInBehindAReverseProxyWithTLS(t *testing.T) {
	lab.Browsing(t)
	s := scripted(t, 2048, "--token", testToken, "--hosts", "localhost")
	c := s.open("")
	c.say("Earlier.")
	front := httptest.NewUnstartedServer(&httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(lab.Must(url.Parse(s.url))(t))
		r.SetXForwarded()
	}})
	front.Config.ErrorLog = log.New(io.Discard, "", 0) // the browser first refuses the certificate
	front.StartTLS()
	t.Cleanup(front.Close)
	lab.OK(t, lab.Must(chromium())(t).IgnoreCertErrors(true))

	b := (&server{t: t, url: strings.Replace(front.URL, "127.0.0.1", "localhost", 1)}).visit("/c/" + c.id)
	b.leaving(func() *tab { return b.set("#token", "wrong").use("#token") })
	b.sees(".trouble", "not the token").accessible("login")
	b.leaving(func() *tab { return b.set("#token", testToken).use("#token") })
	b.sees("#thread", "Earlier.").ready()
	b.write("Hello.").enter()
	cookie := lab.Must(b.Cookies(nil))(t)[0]
	lab.Equal(t, "Secure", cookie.Secure, true)
	lab.Equal(t, "HttpOnly", cookie.HTTPOnly, true)
	lab.Equal(t, "SameSite", cookie.SameSite, proto.NetworkCookieSameSiteLax)
	lab.Lacks(t, cookie.Value, testToken)
}

func TestAFolderMadeForTheDataBecomesPrivate(t *testing.T) {
	t.Parallel()
	export := write(t, "chat.json", `[{"role":"user","content":"Hello."}]`)
	modes := map[string]fs.FileMode{
		t.TempDir():          0o700,
		filepath.Dir(export): 0o755, // one with other files is not ours to change
	}
	for folder, want := range modes {
		lab.OK(t, os.Chmod(folder, 0o755))
		lab.OK(t, program("import", "--data", folder, export).Run())
		lab.Equal(t, "the folder", lab.Must(os.Stat(folder))(t).Mode().Perm(), want)
		lab.Equal(t, "the database", lab.Must(os.Stat(filepath.Join(folder, store.File)))(t).Mode().Perm(), 0o600)
	}
}

func TestTheDataFolderIsPrivateAndHasOneServer(t *testing.T) {
	t.Parallel()
	data := filepath.Join(t.TempDir(), "new")
	s := scripted(t, 2048, "--data", data)
	s.open("").say("Hello.")
	lab.OK(t, filepath.WalkDir(data, func(path string, _ fs.DirEntry, err error) error {
		lab.True(t, lab.Must(os.Stat(path))(t).Mode().Perm()&0o077 == 0, "others can read %s", path)
		return err
	}))
	output, _ := program("--data", data, "--listen", "127.0.0.1:0", "--engine", s.URL).CombinedOutput()
	lab.Contains(t, string(output), "another Précis is serving")
}

func TestForeignOriginsAndHostsAreRefused(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	foreign := [][]string{
		{"Origin", "http://site.test"},
		{"Origin", "null"},
		{"Origin", "http://127.0.0.1:1"},
		{"Host", "site.test"},
		{"Host", "localhost.site.test"},
	}
	for _, header := range foreign {
		for _, route := range []string{"GET /", "GET /api/ws", "POST /api/chat/compact", "POST /c/"} {
			method, path, _ := strings.Cut(route, " ")
			lab.Equal(t, fmt.Sprint(route, header), s.status(method, path, "", header...), http.StatusForbidden)
		}
	}
	own := &websocket.DialOptions{HTTPHeader: http.Header{"Origin": {s.url}}}
	conn, _, err := websocket.Dial(t.Context(), s.url+"/api/ws", own)
	lab.OK(t, err)
	lab.OK(t, conn.CloseNow())
	lab.Equal(t, "localhost", s.status("GET", "/", "", "Host", "localhost:1"), http.StatusOK)
}
