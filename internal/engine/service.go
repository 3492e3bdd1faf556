package engine

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// Service returns the host of the engine if that has turned out to be a hosted service, and else "".
func (c *Client) Service() string {
	e, err := c.locate()
	if err != nil || !e.backend().Conn().Paid {
		return ""
	}
	return hostOf(e.URL).Host
}

// privateDomains are the endings of names that never lead outside a private network.
var privateDomains = []string{".local", ".localhost", ".internal", ".lan", ".home.arpa"}

// Outside is Service for a client, which may be nil, whose engine may not have been asked anything yet. It also returns
// any host outside this machine and its network.
func (c *Client) Outside() string {
	if c == nil || c.Locate != nil {
		return ""
	}
	address := hostOf(c.URL)
	name := strings.ToLower(address.Hostname())
	hasEnding := func(ending string) bool { return strings.HasSuffix(name, ending) }
	isPrivate := !strings.Contains(name, ".") || slices.ContainsFunc(privateDomains, hasEnding)
	if ip, err := netip.ParseAddr(name); err == nil {
		isPrivate = ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified() || ip.IsLinkLocalUnicast()
	}
	if isPrivate {
		return c.Service()
	}
	return address.Host
}

func hostOf(address string) *url.URL {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return &url.URL{Host: address}
	}
	return parsed
}
