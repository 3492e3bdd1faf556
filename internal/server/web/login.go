package web

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"precis/views"
)

const (
	cookieName   = "precis"
	cookieLife   = 90 * 24 * time.Hour // if the person asks to stay logged in
	maxLoginForm = 256 << 10           // bytes: a token, and an address or a form that is held
)

// loggedInKey marks the context of a request that came with the cookie.
type loggedInKey struct{}

func loggedIn(ctx context.Context) bool { return ctx.Value(loggedInKey{}) != nil }

// proof is what a browser keeps in place of the token. Its fixed length lets it be compared in constant time.
// It takes the secret to make one, or guesses could be sent as cookies, which are not counted.
func (g *Guard) proof(token string) string {
	mac := hmac.New(sha256.New, []byte(g.Secret))
	_, _ = mac.Write([]byte(token)) // a hash takes everything
	return hex.EncodeToString(mac.Sum(nil))
}

func (g *Guard) proves(given string) bool { return hmac.Equal([]byte(given), []byte(g.proof(g.Token))) }

// serveWithToken passes r on if it shows the token, or the cookie that stands for it. It also takes the login form,
// which may hold another that was posted after the login had lapsed.
func (g *Guard) serveWithToken(w http.ResponseWriter, r *http.Request) {
	isLogin := r.URL.Path == "/login" && r.Method == http.MethodPost
	if !isLogin && g.hasCookie(r) {
		g.serveLoggedIn(w, r)
		return
	}
	given := headerToken(r)
	byForm := isLogin || given == "" && isAction(r)
	if byForm {
		r.Body = http.MaxBytesReader(w, r.Body, maxLoginForm)
		if r.ParseForm() != nil {
			r.PostForm = url.Values{} // as for one with files: a part of a form must not be held in place of it all
		}
		given = strings.TrimSpace(r.PostForm.Get("token"))
	}
	if given == "" {
		deny(w, r, http.StatusUnauthorized, "")
		return
	}
	right, allowed := g.attempts.try(g.client(r), func() bool { return g.proves(g.proof(given)) })
	switch {
	case !allowed:
		w.Header().Set("Retry-After", "60")
		deny(w, r, http.StatusTooManyRequests, "Too many wrong tokens. Try again in a minute.")
	case !right:
		deny(w, r, http.StatusUnauthorized, "That is not the token.")
	case isLogin:
		g.logIn(w, r)
		leaveLogin(w, r)
	case byForm:
		g.logIn(w, r)
		g.serveLoggedIn(w, r)
	default:
		g.Next.ServeHTTP(w, withoutToken(r, given))
	}
}

func (g *Guard) serveLoggedIn(w http.ResponseWriter, r *http.Request) {
	g.Next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), loggedInKey{}, true)))
}

// isAction reports whether r is a page's form that asks for something to be done. Only our own pages can post one.
func isAction(r *http.Request) bool {
	path := r.URL.Path
	return r.Method == http.MethodPost && !forPrograms(path) && path != "/login" && path != "/logout"
}

func forPrograms(path string) bool {
	return strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/v1/") || path == "/metrics"
}

func (g *Guard) hasCookie(r *http.Request) bool {
	cookie, err := r.Cookie(cookieName)
	return err == nil && g.proves(cookie.Value)
}

// withoutToken keeps our token from being taken for the client's key to a service.
func withoutToken(r *http.Request, token string) *http.Request {
	r = r.Clone(r.Context())
	for _, name := range []string{"Authorization", "X-Api-Key"} {
		if strings.HasSuffix(strings.TrimSpace(r.Header.Get(name)), token) {
			r.Header.Del(name)
		}
	}
	return r
}

// headerToken returns the token from its own header, for a client whose key is for a service; or as Anthropic's clients
// send a key, or as all others do.
func headerToken(r *http.Request) string {
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(cmp.Or(r.Header.Get("Precis-Token"), r.Header.Get("X-Api-Key"), bearer))
}

func setCookie(w http.ResponseWriter, r *http.Request, value string, maxAge int) {
	overTLS := r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(r.Header.Get("Origin"), "https:")
	http.SetCookie(w, &http.Cookie{
		Name:     cookieName,
		Value:    value,
		Path:     "/",
		MaxAge:   maxAge,
		HttpOnly: true,
		Secure:   overTLS,
		SameSite: http.SameSiteLaxMode,
	})
}

func (g *Guard) logIn(w http.ResponseWriter, r *http.Request) {
	maxAge := 0 // until the browser closes
	if r.PostForm.Has("stay") {
		maxAge = int(cookieLife.Seconds())
	}
	setCookie(w, r, g.proof(g.Token), maxAge)
}

func logOut(w http.ResponseWriter, r *http.Request) {
	const expired = -1
	setCookie(w, r, "", expired)
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}

// leaveLogin leads someone who needs no login, or no longer, to where they were going.
func leaveLogin(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, destination(r), http.StatusSeeOther)
}

// destination returns the page that r is for, or that its login is for.
func destination(r *http.Request) string {
	if r.URL.Path != "/login" {
		return ownPage(r.URL.RequestURI())
	}
	return ownPage(cmp.Or(r.PostForm.Get("next"), r.URL.Query().Get("next")))
}

// ownPage returns address if it is one of our pages, and else the first page, so that a login leads to no other site.
func ownPage(address string) string {
	page, err := url.Parse(address)
	if err != nil || page.Scheme != "" || page.Host != "" || page.User != nil {
		return "/"
	}
	known := strings.HasPrefix(page.Path, "/c/") || page.Path == "/history" || page.Path == "/import"
	if !known || strings.Contains(page.Path+page.Fragment, "..") {
		return "/"
	}
	return page.String()
}

// askForToken shows the login page. A browser gets it at an address of its own: it keeps a link's fragment, which no
// server sees, through that redirect, the form and the redirect back. But an action gets it in place, since a redirect
// would turn that into a visit to the same address: Temporary chat into an ordinary one.
func askForToken(w http.ResponseWriter, r *http.Request, status int, why string) {
	page := views.Login{Problem: why, Next: destination(r)}
	switch {
	case isAction(r) && len(r.PostForm) == 0:
		page.Dropped = true
	case isAction(r):
		page.Held = maps.Clone(r.PostForm)
		page.Held.Del("token")
		page.Held.Del("stay")
	case r.URL.Path != "/login" && strings.Contains(r.Header.Get("Accept"), "text/html"):
		http.Redirect(w, r, "/login?next="+url.QueryEscape(page.Next), http.StatusSeeOther)
		return
	}
	render(w, r, status, views.LoginPage(page))
}

// deny shows a person the login page, and gives a program an error.
func deny(w http.ResponseWriter, r *http.Request, status int, why string) {
	if !forPrograms(r.URL.Path) {
		askForToken(w, r, status, why)
		return
	}
	text := cmp.Or(why, "This server wants its token. Send it as: Authorization: Bearer TOKEN")
	w.Header().Set("WWW-Authenticate", "Bearer")
	// One shape that suits our own clients, OpenAI's and Anthropic's.
	detail := object{"type": "authentication_error", "code": "unauthorized", "text": text, "message": text}
	writeJSON(w, status, object{"type": "error", "error": detail})
}
