package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const contentPolicy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; " +
	"font-src 'self'; connect-src 'self'; worker-src 'self'; form-action 'self'; " +
	"base-uri 'none'; frame-ancestors 'none'"

// Guard is the middleware in front of every route. It blocks cross-origin requests and DNS rebinding, sets the
// security headers and, if there is a token, requires it.
type Guard struct {
	Token  string
	Secret string   // random, and the same on every replica; needed with a token
	Hosts  []string // the server's names, besides localhost
	// ReverseProxies are the addresses whose X-Forwarded-For is believed.
	ReverseProxies []netip.Prefix
	Next           http.Handler

	loginLimiter loginLimiter
}

func (g *Guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	switch {
	case !g.isOwnHost((&url.URL{Host: r.Host}).Hostname()):
		http.Error(w, foreignName, http.StatusForbidden)
	case !g.sameOrigin(r):
		http.Error(w, "Précis takes no requests from the pages of other sites.", http.StatusForbidden)
	case g.Token == "" || isPublic(r.URL.Path):
		g.Next.ServeHTTP(w, r)
	default:
		g.serveWithToken(w, r)
	}
}

const foreignName = "Précis does not answer to that name. " +
	"Open it by localhost, or start it with --token and the name in --hosts."

// isPublic reports whether a path needs no token: the health check, and the static files that the login page uses.
func isPublic(path string) bool { return path == "/healthz" || strings.HasPrefix(path, "/static/") }

// isOwnHost reports whether a Host header names this server. An unknown name may be DNS rebinding, which cannot happen
// to an IP address.
func (g *Guard) isOwnHost(host string) bool {
	if Loopback(host) || g.listed(host) {
		return true
	}
	_, err := netip.ParseAddr(host)
	return err == nil && g.Token != ""
}

func (g *Guard) listed(host string) bool {
	return slices.ContainsFunc(g.Hosts, func(name string) bool { return strings.EqualFold(name, host) })
}

// Loopback reports whether host can only mean this machine.
func Loopback(host string) bool {
	if ip, err := netip.ParseAddr(host); err == nil {
		return ip.IsLoopback()
	}
	return strings.EqualFold(host, "localhost")
}

// sameOrigin reports whether r has no Origin header, or this server's own.
func (g *Guard) sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	if origin == "" {
		return true
	}
	page, err := url.Parse(origin)
	if err != nil {
		return false
	}
	if strings.EqualFold(page.Host, r.Host) {
		return true
	}
	// A reverse proxy may have rewritten the Host.
	return strings.EqualFold(page.Host, r.Header.Get("X-Forwarded-Host")) && g.listed(page.Hostname())
}
