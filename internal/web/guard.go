package web

import (
	"net/http"
	"net/netip"
	"net/url"
	"strings"
)

const contentPolicy = "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; img-src 'self'; " +
	"connect-src 'self'; worker-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// Guard keeps other web sites from using the server through the user's browser. It refuses a Host that is not this
// machine's own name, which is how DNS rebinding shows, and an Origin that is not the Host.
func Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !Loopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "Précis answers only to localhost and the loopback addresses. Open it by one of those.", http.StatusForbidden)
		case !sameOrigin(r):
			http.Error(w, "Précis takes no requests from the pages of other sites.", http.StatusForbidden)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// Loopback reports whether host can only mean this machine.
func Loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}

func sameOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	address, err := url.Parse(origin)
	return origin == "" || err == nil && strings.EqualFold(address.Host, r.Host)
}
