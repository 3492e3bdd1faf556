package web

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"net/http"
	"strings"
	"time"

	"precis/views"
)

const (
	cookieName = "precis"
	cookieLife = 90 * 24 * time.Hour
)

// proof is what a browser keeps in place of the token. Its fixed length lets it be compared in constant time.
// It takes the secret to make one, or guesses could be sent as cookies, which are not counted.
func (g *Guard) proof(token string) string {
	mac := hmac.New(sha256.New, []byte(g.Secret))
	_, _ = mac.Write([]byte(token)) // a hash takes everything
	return hex.EncodeToString(mac.Sum(nil))
}

func (g *Guard) proves(given string) bool { return hmac.Equal([]byte(given), []byte(g.proof(g.Token))) }

// admit reports whether r may go on. If not, it has answered.
func (g *Guard) admit(w http.ResponseWriter, r *http.Request) bool {
	login := r.URL.Path == "/login" && r.Method == http.MethodPost
	if cookie, err := r.Cookie(cookieName); err == nil && g.proves(cookie.Value) && !login {
		return true
	}
	_, given, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if given = cmp.Or(r.Header.Get("X-Api-Key"), given); login {
		r.Body = http.MaxBytesReader(w, r.Body, 8<<10)
		given = r.PostFormValue("token")
	}
	if given = strings.TrimSpace(given); given == "" {
		deny(w, r, http.StatusUnauthorized, "")
		return false
	}
	switch right, allowed := g.attempts.try(g.client(r), func() bool { return g.proves(g.proof(given)) }); {
	case !allowed:
		w.Header().Set("Retry-After", "60")
		deny(w, r, http.StatusTooManyRequests, "Too many wrong tokens. Try again in a minute.")
	case !right:
		deny(w, r, http.StatusUnauthorized, "That is not the token.")
	case login:
		g.logIn(w, r)
	default:
		return true
	}
	return false
}

func (g *Guard) logIn(w http.ResponseWriter, r *http.Request) {
	secure := r.Header.Get("X-Forwarded-Proto") == "https" || strings.HasPrefix(r.Header.Get("Origin"), "https:")
	http.SetCookie(w, &http.Cookie{Name: cookieName, Value: g.proof(g.Token), Path: "/", MaxAge: int(cookieLife.Seconds()), HttpOnly: true, Secure: secure, SameSite: http.SameSiteLaxMode})
	next := r.PostFormValue("next")
	if !strings.HasPrefix(next, "/c/") && !strings.HasPrefix(next, "/history") || strings.Contains(next, "..") {
		next = "/"
	}
	http.Redirect(w, r, next, http.StatusSeeOther)
}

func deny(w http.ResponseWriter, r *http.Request, status int, why string) {
	if path := r.URL.Path; !strings.HasPrefix(path, "/api/") && !strings.HasPrefix(path, "/v1/") && path != "/metrics" {
		render(w, r, status, views.LoginPage(why, cmp.Or(r.PostForm.Get("next"), r.URL.RequestURI())))
		return
	}
	text := cmp.Or(why, "This server wants its token. Send it as: Authorization: Bearer TOKEN")
	w.Header().Set("WWW-Authenticate", "Bearer")
	// One shape that suits our own clients, OpenAI's and Anthropic's.
	writeJSON(w, status, object{"type": "error", "error": object{"type": "authentication_error", "code": "unauthorized", "text": text, "message": text}})
}
