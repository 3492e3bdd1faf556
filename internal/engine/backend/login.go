package backend

import (
	"cmp"
	"context"
	"net/http"
	"strings"
)

// keyHeaders are the headers that carry an API key or a login's token.
var keyHeaders = []string{"Authorization", "X-Api-Key"}

// Login is a proxy client's own API key or login token. It is kept only in the context of that client's requests.
type Login http.Header

// LoginIn returns the login in a request's headers, or nil.
func LoginIn(header http.Header) Login {
	login := Login{}
	for _, name := range keyHeaders {
		if value := header.Get(name); !isPlaceholder(withoutBearer(value)) {
			login[name] = []string{value}
		}
	}
	if len(login) == 0 {
		return nil
	}
	return login
}

func withoutBearer(value string) string {
	return strings.TrimSpace(strings.TrimPrefix(value, "Bearer"))
}

// isPlaceholder recognises the dummy key that "precis launch" gives to an agent that requires one.
func isPlaceholder(key string) bool { return key == "" || key == "none" }

type loginKey struct{}

// WithLogin returns a context whose requests carry a login, to those engines that have ClientKeys set.
func WithLogin(ctx context.Context, login Login) context.Context {
	if login == nil {
		return ctx
	}
	return context.WithValue(ctx, loginKey{}, login)
}

// Login returns the proxy client's login, or nil if there is none or this engine is not to get it.
func (c *Conn) Login(ctx context.Context) Login {
	if !c.ClientKeys {
		return nil
	}
	login, _ := ctx.Value(loginKey{}).(Login)
	return login
}

// CanAuthenticate is false where only proxy clients have keys, and ctx carries none.
func (c *Conn) CanAuthenticate(ctx context.Context) bool {
	return !c.ClientKeys || c.Key != "" || c.Login(ctx) != nil
}

// Credential is the key that a request is sent with.
type Credential struct {
	Key    string
	Bearer bool // a proxy client sent it as a bearer token
}

// credential returns the proxy client's key, or else the configured one.
func (c *Conn) credential(ctx context.Context) Credential {
	login := http.Header(c.Login(ctx))
	bearer := withoutBearer(login.Get("Authorization"))
	key := cmp.Or(login.Get("X-Api-Key"), bearer, c.Key)
	return Credential{Key: key, Bearer: key == bearer}
}

// redactKeys hides any key that a service quotes in an error, since errors are logged.
func redactKeys(answer []byte, sent http.Header) []byte {
	const shortest = 8 // a shorter one would be found in ordinary words
	text := string(answer)
	for _, name := range keyHeaders {
		if key := strings.TrimPrefix(sent.Get(name), "Bearer "); len(key) >= shortest {
			text = strings.ReplaceAll(text, key, "[the key]")
		}
	}
	return []byte(text)
}

// keepKeyAtHost stops a redirect that would take a key to another host or scheme.
func keepKeyAtHost(next *http.Request, before []*http.Request) error {
	const maxRedirects = 10
	first := before[0]
	hasKey := first.Header.Get("Authorization")+first.Header.Get("X-Api-Key") != ""
	upgrades := next.URL.Scheme == "https" && first.URL.Scheme == "http" && next.URL.Hostname() == first.URL.Hostname()
	stays := next.URL.Host == first.URL.Host && next.URL.Scheme == first.URL.Scheme
	if len(before) >= maxRedirects || hasKey && !stays && !upgrades {
		return http.ErrUseLastResponse
	}
	return nil
}
