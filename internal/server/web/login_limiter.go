package web

import (
	"net/http"
	"net/netip"
	"slices"
	"strings"
	"sync"
	"time"
)

// MaxAttempts is how many wrong tokens a client may try in a minute.
const MaxAttempts = 10

// client returns the network that r is rate-limited by: that of the nearest hop which is not a trusted reverse proxy,
// since earlier hops can be forged. An IPv6 client counts by its /64, in which it can choose any address.
func (g *Guard) client(r *http.Request) netip.Prefix {
	const householdBits = 64
	ip := hopAddress(r.RemoteAddr)
	hops := strings.Split(strings.Join(r.Header.Values("X-Forwarded-For"), ","), ",")
	for _, hop := range slices.Backward(hops) {
		if !slices.ContainsFunc(g.ReverseProxies, func(p netip.Prefix) bool { return p.Contains(ip) }) {
			break
		}
		ip = hopAddress(strings.TrimSpace(hop))
	}
	network, _ := ip.Prefix(min(ip.BitLen(), householdBits)) // all that have no address share the zero value
	return network
}

// hopAddress reads an address with or without a port.
func hopAddress(text string) netip.Addr {
	ip, _ := netip.ParseAddr(text)
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		ip = withPort.Addr()
	}
	return ip.Unmap().WithZone("")
}

// loginLimiter counts each client's wrong tokens in a fixed window of one minute.
type loginLimiter struct {
	mu    sync.Mutex
	since time.Time
	wrong map[netip.Prefix]int
}

// try calls check, and counts a failure, unless the client has reached MaxAttempts.
func (a *loginLimiter) try(client netip.Prefix, check func() bool) (right, allowed bool) {
	const maxClients = 10_000 // past them, all share one count
	a.mu.Lock()
	defer a.mu.Unlock()
	if time.Since(a.since) > time.Minute {
		a.since = time.Now()
		a.wrong = map[netip.Prefix]int{}
	}
	if len(a.wrong) >= maxClients {
		client = netip.Prefix{}
	}
	if a.wrong[client] >= MaxAttempts {
		return false, false
	}
	right = check()
	if !right {
		a.wrong[client]++
	}
	return right, true
}
