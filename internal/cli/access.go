package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"precis/internal/server/web"
	"precis/internal/store"
)

const (
	defaultListen  = "127.0.0.1:7732"
	minTokenLength = 16
)

// accessOptions are the flags that decide who can reach the server.
type accessOptions struct {
	listen, token, hosts string
	reverseProxies       []netip.Prefix
}

func addAccessFlags(f *pflag.FlagSet) *accessOptions {
	o := new(accessOptions)
	f.StringVar(&o.listen, "listen", defaultListen, "the `HOST:PORT` to serve at")
	f.StringVar(&o.token, "token", "",
		"the `TOKEN` that every client must give; needed beyond loopback, and best set as PRECIS_TOKEN")
	f.StringVar(&o.hosts, "hosts", "",
		"the `NAMES`, comma-separated, by which the server is reached besides localhost and its addresses")
	f.Func("reverse-proxies", "the `ADDRESSES` or networks, comma-separated, whose X-Forwarded-For is trusted",
		o.addReverseProxies)
	return o
}

func (o *accessOptions) addReverseProxies(list string) error {
	for _, text := range splitList(list) {
		network, err := netip.ParsePrefix(text)
		if ip, notAnAddress := netip.ParseAddr(text); notAnAddress == nil {
			network = netip.PrefixFrom(ip.Unmap(), ip.Unmap().BitLen())
		} else if err != nil {
			return fmt.Errorf("%q is no address or network, such as 127.0.0.1 or 10.0.0.0/8", text)
		}
		o.reverseProxies = append(o.reverseProxies, network)
	}
	return nil
}

func splitList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}

// open listens, unless the server would be reachable from other machines without a strong token.
func (o *accessOptions) open() (net.Listener, error) {
	host, _, err := net.SplitHostPort(o.listen)
	o.token = strings.TrimSpace(o.token)
	isReachable := !web.Loopback(host) || o.hosts != ""
	switch {
	case err != nil:
		return nil, fmt.Errorf("--listen is %q; give a host and a port, such as %s", o.listen, defaultListen)
	case isReachable && o.token == "":
		return nil, errors.New("Précis holds your history and can run a shell, so beyond this machine it needs " +
			"a token; set PRECIS_TOKEN to a long random text")
	case o.token != "" && len(o.token) < minTokenLength:
		return nil, fmt.Errorf("the token is too easy to guess; use at least %d characters", minTokenLength)
	}
	listener, err := net.Listen("tcp", o.listen)
	if errors.Is(err, syscall.EADDRINUSE) {
		return nil, fmt.Errorf("%s is in use, perhaps by another Précis; stop that, or choose another port with --listen",
			o.listen)
	}
	if err != nil {
		return nil, fmt.Errorf("%w; choose another port with --listen", err)
	}
	return listener, nil
}

// guard wraps next in the checks of the token and the host name.
func (o *accessOptions) guard(ctx context.Context, database *store.Store,
	next http.Handler) (guard *web.Guard, err error) {
	guard = &web.Guard{Token: o.token, Hosts: splitList(o.hosts), ReverseProxies: o.reverseProxies, Next: next}
	if o.token != "" {
		guard.Secret, err = database.Secret(ctx)
	}
	return guard, err
}

func newLogger(out io.Writer, format string) (*slog.Logger, error) {
	switch strings.ToLower(format) {
	case "text":
		return slog.New(slog.NewTextHandler(out, nil)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, nil)), nil
	}
	return nil, fmt.Errorf("--log-format is %q; use text or json", format)
}
