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
	cookieLife   = 90 * 24 * time.Hour // if the person asks to stay logged in
	maxLoginForm = 256 << 10           // bytes: a token, and an address or a form that is held
)

// loggedInKey holds the cookie's name in the context of a request that came with it.
type loggedInKey struct{}

func loggedIn(ctx context.Context) bool { return ctx.Value(loggedInKey{}) != nil }

// cookieValue returns the HMAC of a token, which a browser stores in place of the token. It is keyed with the secret,
// or else guesses could be sent as cookies, which are not rate-limited.
func (g *Guard) cookieValue(token string) string {
	mac := hmac.New(sha256.New, []byte(g.Secret))
	_, _ = mac.Write([]byte(token)) // a hash takes everything
	return hex.EncodeToString(mac.Sum(nil))
}

// cookieName differs between servers, since a browser shares its cookies among all the ports of a host.
func (g *Guard) cookieName() string {
	const digits = 8
	return "precis-" + g.cookieValue("name of " + g.Token)[:digits]
}

func (g *Guard) isValidCookie(given string) bool {
	return hmac.Equal([]byte(given), []byte(g.cookieValue(g.Token)))
}

// serveWithToken passes r on if it has the token or a valid cookie. It also handles the login form, which may carry
// the fields of another form that was posted after the session expired.
func (g *Guard) serveWithToken(w http.ResponseWriter, r *http.Request) {
	isLogin := r.URL.Path == "/login" && r.Method == http.MethodPost
	if !isLogin && g.hasCookie(r) {
		g.serveLoggedIn(w, r)
		return
	}
	given := headerToken(r)
	byForm := isLogin || given == "" && isPageForm(r)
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
	right, allowed := g.loginLimiter.try(g.client(r), func() bool { return g.isValidCookie(g.cookieValue(given)) })
	switch {
	case !allowed:
		w.Header().Set("Retry-After", "60")
		deny(w, r, http.StatusTooManyRequests, "Too many wrong tokens. Try again in a minute.")
	case !right:
		deny(w, r, http.StatusUnauthorized, "That is not the token.")
	case isLogin:
		g.logIn(w, r)
		redirectFromLogin(w, r)
	case byForm:
		g.logIn(w, r)
		g.serveLoggedIn(w, r)
	default:
		g.Next.ServeHTTP(w, withoutToken(r, given))
	}
}

func (g *Guard) serveLoggedIn(w http.ResponseWriter, r *http.Request) {
	g.Next.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), loggedInKey{}, g.cookieName())))
}

// isPageForm reports whether r is a form posted by one of our pages, other than login and logout.
func isPageForm(r *http.Request) bool {
	path := r.URL.Path
	return r.Method == http.MethodPost && !isAPIPath(path) && path != "/login" && path != "/logout"
}

func isAPIPath(path string) bool {
	return strings.HasPrefix(path, "/api/") || strings.HasPrefix(path, "/v1/") || path == "/metrics"
}

func (g *Guard) hasCookie(r *http.Request) bool {
	cookie, err := r.Cookie(g.cookieName())
	return err == nil && g.isValidCookie(cookie.Value)
}

// withoutToken removes our token from the headers, so that the proxy does not forward it as the client's API key.
func withoutToken(r *http.Request, token string) *http.Request {
	r = r.Clone(r.Context())
	for _, name := range []string{"Authorization", "X-Api-Key"} {
		if strings.HasSuffix(strings.TrimSpace(r.Header.Get(name)), token) {
			r.Header.Del(name)
		}
	}
	return r
}

// headerToken returns the token from Precis-Token (for a client whose API key is meant for a hosted service), from
// X-Api-Key (Anthropic's clients), or from Authorization.
func headerToken(r *http.Request) string {
	_, bearer, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.TrimSpace(cmp.Or(r.Header.Get("Precis-Token"), r.Header.Get("X-Api-Key"), bearer))
}

func setCookie(w http.ResponseWriter, r *http.Request, name, value string, maxAge int) {
	overTLS := r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(r.Header.Get("Origin"), "https:")
	http.SetCookie(w, &http.Cookie{
		Name:     name,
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
	setCookie(w, r, g.cookieName(), g.cookieValue(g.Token), maxAge)
}

func logOut(w http.ResponseWriter, r *http.Request) {
	const expired = -1
	if name, has := r.Context().Value(loggedInKey{}).(string); has {
		setCookie(w, r, name, "", expired)
	}
	http.Redirect(w, r, "/login", http.StatusSeeOther)
}

// redirectFromLogin redirects to the page that was asked for before the login.
func redirectFromLogin(w http.ResponseWriter, r *http.Request) {
	http.Redirect(w, r, destination(r), http.StatusSeeOther)
}

// destination returns the page to go to after a login.
func destination(r *http.Request) string {
	if r.URL.Path != "/login" {
		return safeRedirect(r.URL.RequestURI())
	}
	return safeRedirect(cmp.Or(r.PostForm.Get("next"), r.URL.Query().Get("next")))
}

// safeRedirect returns address if it is one of our pages, and else "/". This prevents an open redirect.
func safeRedirect(address string) string {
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

// showLogin shows the login page. A GET is redirected to /login, because the browser keeps the URL's fragment through
// that redirect, the form and the redirect back. A posted form gets the page in place, because a redirect would turn
// the POST into a GET and lose its action.
func showLogin(w http.ResponseWriter, r *http.Request, status int, why string) {
	page := views.Login{Problem: why, Next: destination(r)}
	switch {
	case isPageForm(r) && len(r.PostForm) == 0:
		page.Dropped = true
	case isPageForm(r):
		page.Held = maps.Clone(r.PostForm)
		page.Held.Del("token")
		page.Held.Del("stay")
	case r.URL.Path != "/login" && strings.Contains(r.Header.Get("Accept"), "text/html"):
		http.Redirect(w, r, "/login?next="+url.QueryEscape(page.Next), http.StatusSeeOther)
		return
	}
	render(w, r, status, views.LoginPage(page))
}

// deny answers a browser with the login page, and an API client with a JSON error.
func deny(w http.ResponseWriter, r *http.Request, status int, why string) {
	if !isAPIPath(r.URL.Path) {
		showLogin(w, r, status, why)
		return
	}
	text := cmp.Or(why, "This server wants its token. Send it as: Authorization: Bearer TOKEN")
	w.Header().Set("WWW-Authenticate", "Bearer")
	// One shape that suits our own clients, OpenAI's and Anthropic's.
	detail := object{"type": "authentication_error", "code": "unauthorized", "text": text, "message": text}
	writeJSON(w, status, object{"type": "error", "error": detail})
}
