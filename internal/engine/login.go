package engine

import (
	"cmp"
	"context"
	"net/http"
	"strings"
)

// clientsModel stands for the model's name where only clients have keys, and none has asked yet.
const clientsModel = "the client's model"

// loginHeaders are those in which a client's key or login comes.
var loginHeaders = []string{"Authorization", "X-Api-Key"}

// Login is a proxy client's own key or login. It lives only in the context of that client's work.
type Login http.Header

// LoginIn returns the login in a request's headers, or nil.
func LoginIn(header http.Header) Login {
	login := Login{}
	for _, name := range loginHeaders {
		if value := header.Get(name); !isPlaceholder(strings.TrimSpace(strings.TrimPrefix(value, "Bearer"))) {
			login[name] = []string{value}
		}
	}
	if len(login) == 0 {
		return nil
	}
	return login
}

// isPlaceholder knows what "precis launch" gives an agent that insists on a key.
func isPlaceholder(key string) bool { return key == "" || key == "none" }

type loginKey struct{}

// WithLogin returns a context whose requests carry a login, to those engines that have ClientKeys set.
func WithLogin(ctx context.Context, login Login) context.Context {
	if login == nil {
		return ctx
	}
	return context.WithValue(ctx, loginKey{}, login)
}

// login returns the client's login, if this engine is to get it.
func (s *site) login(ctx context.Context) Login {
	if !s.client.ClientKeys {
		return nil
	}
	login, _ := ctx.Value(loginKey{}).(Login)
	return login
}

// canAsk is false where only clients have keys, and no client is behind ctx.
func (s *site) canAsk(ctx context.Context) bool {
	return !s.client.ClientKeys || s.Key != "" || s.login(ctx) != nil
}

// authorise adds the client's login or else our key, in the header that the engine reads.
func (s *site) authorise(ctx context.Context, header http.Header) {
	const apiKeyStart = "sk-ant-api" // Anthropic takes these in X-Api-Key, and its logins as a bearer's token
	login := http.Header(s.login(ctx))
	bearer := strings.TrimSpace(strings.TrimPrefix(login.Get("Authorization"), "Bearer"))
	key := cmp.Or(login.Get("X-Api-Key"), bearer, s.Key)
	switch {
	case key == "":
	case s.knownMaker() != Anthropic:
		header.Set("Authorization", "Bearer "+key)
	case key == bearer && !strings.HasPrefix(key, apiKeyStart):
		header.Set("Authorization", "Bearer "+key)
	default:
		header.Set("X-Api-Key", key)
	}
}

// withoutKeys hides any key that a service quotes in a refusal, which may be logged.
func withoutKeys(answer []byte, sent http.Header) []byte {
	const shortest = 8 // a shorter one would be found in ordinary words
	text := string(answer)
	for _, name := range loginHeaders {
		if key := strings.TrimPrefix(sent.Get(name), "Bearer "); len(key) >= shortest {
			text = strings.ReplaceAll(text, key, "[the key]")
		}
	}
	return []byte(text)
}

// stayAtHost refuses a redirect to another host or scheme, since the key would go along.
func stayAtHost(next *http.Request, before []*http.Request) error {
	const mostRedirects = 10
	first := before[0]
	hasKey := first.Header.Get("Authorization")+first.Header.Get("X-Api-Key") != ""
	upgrades := next.URL.Scheme == "https" && first.URL.Scheme == "http" && next.URL.Hostname() == first.URL.Hostname()
	stays := next.URL.Host == first.URL.Host && next.URL.Scheme == first.URL.Scheme
	if len(before) >= mostRedirects || hasKey && !stays && !upgrades {
		return http.ErrUseLastResponse
	}
	return nil
}
