package web

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"precis/internal/lab"
)

func guarded(token string) *Guard {
	pass := http.HandlerFunc(func(http.ResponseWriter, *http.Request) {})
	return &Guard{Token: token, Secret: "secret", Hosts: []string{"precis.example"}, Next: pass}
}

// statusOf returns the guard's answer to a request that is made up here, and sent nowhere.
func statusOf(g *Guard, host string, header http.Header) int {
	request := httptest.NewRequest(http.MethodGet, "/api/ws", nil)
	request.Host = host
	request.Header = header
	answer := httptest.NewRecorder()
	g.ServeHTTP(answer, request)
	return answer.Code
}

func TestOnlyOurNamesAndOurPagesPass(t *testing.T) {
	for _, test := range []struct {
		host, origin, forwarded string
		want                    int
	}{
		{host: "localhost:8000", want: http.StatusOK},
		{host: "[::1]:8000", want: http.StatusOK},
		{host: "PRECIS.example", want: http.StatusOK},
		{host: "other.example", want: http.StatusForbidden},
		{host: "192.0.2.1", want: http.StatusForbidden},
		{host: "localhost", origin: "http://localhost", want: http.StatusOK},
		{host: "localhost", origin: "null", want: http.StatusForbidden},
		{host: "localhost", origin: "https://precis.example", forwarded: "precis.example", want: http.StatusOK},
		{host: "localhost", origin: "https://other.example", forwarded: "other.example", want: http.StatusForbidden},
	} {
		header := http.Header{"Origin": {test.origin}, "X-Forwarded-Host": {test.forwarded}}
		lab.Equal(t, test.host+" from "+test.origin, statusOf(guarded(""), test.host, header), test.want)
	}
}

func TestWrongTokensShutAClientOutForAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := guarded("right")
		try := func(token string) int {
			return statusOf(g, "localhost", http.Header{"Authorization": {"Bearer " + token}})
		}
		for range MaxAttempts {
			lab.Equal(t, "a wrong token", try("wrong"), http.StatusUnauthorized)
		}
		time.Sleep(59 * time.Second)
		lab.Equal(t, "the right one within the minute", try("right"), http.StatusTooManyRequests)
		time.Sleep(2 * time.Second)
		lab.Equal(t, "the right one after it", try("right"), http.StatusOK)
	})
}

func TestALoginLeadsOnlyToOurOwnPages(t *testing.T) {
	for next, want := range map[string]string{
		"/c/abc?at=3": "/c/abc?at=3", "/history?q=a": "/history?q=a", "//other.example": "/", "/c/..//other.example": "/",
		"/import": "/import", "/c/abc?at=19#e19": "/c/abc?at=19#e19", "/history?q=a..b": "/history?q=a..b",
		"https://other.example/history": "/", "//other.example/c/": "/", "/c/%2e%2e//other.example": "/",
		`/\other.example`: "/", `/c/a#/../../\other.example`: "/", "/logout": "/", "": "/",
	} {
		lab.Equal(t, next, safeRedirect(next), want)
	}
}
