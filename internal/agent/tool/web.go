package tool

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"precis/internal/files/document"
)

// maxPage is how many bytes of a web page or a document are read.
const maxPage = 32 << 20

// Web is the tools that reach the web.
type Web struct {
	SearXNG      string // the address of the user's search engine
	AllowPrivate bool   // fetch_url may reach this machine and private networks
	// Resolve and Dial are how fetch_url reaches a host; nil means the system's.
	Resolve func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
}

// Tools returns search_web and fetch_url, or nothing if there is no search engine.
func (w Web) Tools() Set {
	if w.SearXNG == "" {
		return nil
	}
	if w.Resolve == nil {
		w.Resolve = net.DefaultResolver.LookupNetIP
		w.Dial = new(net.Dialer).DialContext
	}
	return Set{
		{Name: "search_web", Description: "Search the web.", Run: Typed(w.search),
			Parameters: `{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}`},
		{Name: "fetch_url", Description: "Read a web page.", Run: Typed(w.fetch),
			Parameters: `{"type":"object","properties":{"url":{"type":"string"}},"required":["url"]}`},
	}
}

func (w Web) search(ctx context.Context, a struct{ Query string }) (string, error) {
	const maxResults = 8
	if a.Query == "" {
		return "", missing("query")
	}
	base := strings.TrimSuffix(strings.TrimSuffix(w.SearXNG, "/"), "/search")
	address := base + "/search?" + url.Values{"q": {a.Query}, "format": {"json"}}.Encode()
	body, _, err := get(ctx, &http.Transport{DisableKeepAlives: true}, address)
	var answer struct {
		Results []struct{ Title, URL, Content string }
	}
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	if err != nil {
		return "", fmt.Errorf("the search failed (%w); "+
			"the user should check --searxng, and that its settings allow the json format", err)
	}
	if len(answer.Results) == 0 {
		return "Nothing was found.", nil
	}
	var out strings.Builder
	for i, r := range answer.Results[:min(len(answer.Results), maxResults)] {
		fmt.Fprintf(&out, "%d. %s\n%s\n%s\n\n", i+1, r.Title, r.URL, r.Content)
	}
	return strings.TrimSpace(out.String()), nil
}

func (w Web) fetch(ctx context.Context, a struct{ URL string }) (string, error) {
	address, err := url.Parse(a.URL)
	if err != nil || !slices.Contains([]string{"http", "https"}, address.Scheme) {
		return "", errors.New("the url must start with http:// or https://")
	}
	body, kind, err := get(ctx, &http.Transport{DialContext: w.dial, DisableKeepAlives: true}, a.URL)
	if err != nil {
		return "", err
	}
	file := document.File{Content: body, ContentType: kind}
	if strings.Contains(kind, "html") {
		file.Markup = document.MainText
	}
	if len(body) > maxPage && document.IsConverted(body) {
		return "", fmt.Errorf("the document is larger than the limit of %d MB", maxPage>>20)
	}
	reading, err := document.Read(ctx, file)
	if err == nil && len(body) > maxPage {
		reading.Text += fmt.Sprintf("\n[Only the first %d MB were read.]", maxPage>>20)
	}
	return encodingNote(reading.ReadAs, "", "") + reading.Text, err
}

// dial refuses private addresses. It connects to the very IP that it checked, so neither a redirect nor DNS rebinding
// gets around the check.
func (w Web) dial(ctx context.Context, network, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	ips, err := w.Resolve(ctx, "ip", host)
	if err != nil || len(ips) == 0 {
		return nil, fmt.Errorf("no host is called %s", host)
	}
	if !w.AllowPrivate && slices.ContainsFunc(ips, isPrivate) {
		return nil, fmt.Errorf("%s is a private address, which only --fetch-private allows", host)
	}
	var connection net.Conn
	for _, ip := range ips {
		connection, err = w.Dial(ctx, network, net.JoinHostPort(ip.Unmap().String(), port))
		if err == nil {
			break
		}
	}
	return connection, err
}

func isPrivate(ip netip.Addr) bool {
	ip = ip.Unmap().WithZone("")
	reserved := []string{
		"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "198.18.0.0/15", "240.0.0.0/4",
		"::/96", "64:ff9b::/32", "2002::/16", "fec0::/10",
	}
	return !ip.IsGlobalUnicast() || ip.IsPrivate() ||
		slices.ContainsFunc(reserved, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) })
}

func get(ctx context.Context, transport http.RoundTripper, address string) (body []byte, kind string, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, "", err
	}
	request.Header.Set("User-Agent", "Precis")
	response, err := (&http.Client{Transport: transport}).Do(request)
	if err != nil {
		return nil, "", errors.Unwrap(err) // without the address, which may hold a password
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK {
		return nil, "", errors.New("the server answered " + response.Status)
	}
	body, err = io.ReadAll(io.LimitReader(response.Body, maxPage+1))
	return body, response.Header.Get("Content-Type"), err
}
