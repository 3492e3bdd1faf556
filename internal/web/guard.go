package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

const contentPolicy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; worker-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Guard stands before every route. It keeps other web sites from using the server through the user's browser,
// and, with a token, keeps out whoever lacks it.
type Guard struct {
	Token  string
	Secret string   // random, and the same on every replica; needed with a token
	Hosts  []string // the server's names, besides localhost
	// ReverseProxies are the addresses whose X-Forwarded-For is believed.
	ReverseProxies []netip.Prefix
	Next           http.Handler

	attempts attempts
}

func (g *Guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", contentPolicy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	switch {
	case !g.ours((&url.URL{Host: r.Host}).Hostname()):
		http.Error(w, "Précis does not answer to that name. Open it by localhost, or start it with --token and the name in --hosts.", http.StatusForbidden)
	case !g.sameOrigin(r):
		http.Error(w, "Précis takes no requests from the pages of other sites.", http.StatusForbidden)
	case g.Token == "" || r.URL.Path == "/healthz" || strings.HasPrefix(r.URL.Path, "/static/") || g.admit(w, r):
		g.Next.ServeHTTP(w, r)
	}
}

// ours reports whether host names this server. A foreign name is how DNS rebinding shows; an address cannot be rebound.
func (g *Guard) ours(host string) bool {
	_, err := netip.ParseAddr(host)
	return Loopback(host) || g.Token != "" && err == nil || g.listed(host)
}

func (g *Guard) listed(host string) bool {
	return slices.ContainsFunc(g.Hosts, func(name string) bool { return strings.EqualFold(name, host) })
}

// Loopback reports whether host can only mean this machine.
func Loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

// sameOrigin reports whether r comes from no page, or from ours. A reverse proxy may have rewritten the Host.
func (g *Guard) sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	address, err := url.Parse(origin)
	forwarded := r.Header.Get("X-Forwarded-Host")
	return origin == "" || err == nil && (strings.EqualFold(address.Host, r.Host) || strings.EqualFold(address.Host, forwarded) && g.listed(address.Hostname()))
}
