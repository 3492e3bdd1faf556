package engine

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// IsPaid reports whether the engine has turned out to be a service that bills for each reply.
func (c *Client) IsPaid() bool {
	e, err := c.locate()
	return err == nil && e.backend().Conn().Paid
}

// privateDomains are the endings of names that never lead outside a private network.
var privateDomains = []string{".local", ".localhost", ".internal", ".lan", ".home.arpa", ".ts.net"}

// sharedAddresses are not routed on the internet. Private networks such as Tailscale's use them.
var sharedAddresses = netip.MustParsePrefix("100.64.0.0/10")

// Service returns the engine's host if that is outside this machine and its network, or has turned out to be a paid
// service, which may pass requests on. Otherwise, and for a nil client, it returns "".
func (c *Client) Service() string {
	if c == nil || c.Locate != nil || c.isNear() && !c.IsPaid() {
		return ""
	}
	return c.Host()
}

// Host returns the engine's host and port, without anything else that its address may hold.
func (c *Client) Host() string { return hostOf(c.URL).Host }

// isNear reports whether the engine's address is of this machine or its network.
func (c *Client) isNear() bool {
	name := strings.ToLower(hostOf(c.URL).Hostname())
	if ip, err := netip.ParseAddr(name); err == nil {
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsUnspecified() || ip.IsLinkLocalUnicast() ||
			sharedAddresses.Contains(ip)
	}
	hasEnding := func(ending string) bool { return strings.HasSuffix(name, ending) }
	return !strings.Contains(name, ".") || slices.ContainsFunc(privateDomains, hasEnding)
}

func hostOf(address string) *url.URL {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" {
		return &url.URL{Host: address}
	}
	return parsed
}
