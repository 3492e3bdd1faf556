package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"precis/internal/lab"
)

func (b *tab) logIn(token string) *tab {
	b.t.Helper()
	return b.await(`$("#token")`).leaving(func() *tab { return b.set("#token", token).use("#token") })
}

func TestALinkSurvivesTheLoginAndALogoutEndsIt(t *testing.T) {
	s := withoutEngine(t, "--token", testToken)
	s.url = strings.Replace(s.url, "127.0.0.1", "localhost", 1)
	chatLink := "/c/" + s.remember(pasts(1)...)[0] + "?at=2#e2"
	b := s.visit("/import").lapse() // the servers of other tests have cookies of their own
	for _, link := range []string{"/import", "/history?q=a..b+%26", chatLink} {
		b.goTo(s.url+link).logIn("wrong").sees(".trouble", "not the token").logIn(testToken)
		lab.Equal(t, "after the login", b.place(), link)
		b.follow("#logout").sees("#login", "token")
		lab.Equal(t, "cookies after the logout", len(lab.Must(b.Cookies(nil))(t)), 0)
	}

	b.set("[name=stay]", false).logIn(testToken)
	lab.Equal(t, "the cookie ends with the browser", lab.Must(b.Cookies(nil))(t)[0].Session, true)
	lab.Equal(t, "/login, once logged in", b.goTo(s.url+"/login").place(), "/")
	second := s.visit(chatLink).sees("#thread", "About Chat 0").shoot("logged-in")
	second.leaving(func() *tab {
		lab.Must(b.Activate())(t)
		return b.follow("#logout")
	})
	lab.Contains(t, second.place(), "/login?next=")
}

func TestWithoutATokenThereIsNoLogin(t *testing.T) {
	t.Parallel()
	page := withoutEngine(t).get("/login")
	lab.Contains(t, page, `id="composer"`)
	lab.Lacks(t, page, "Log out")
}

func TestTheCardOfAWriteShowsItsDifference(t *testing.T) {
	const before = "# Tides\n\nHigh water at 08:45.\nLow water at <b>14:50</b>.\n"
	after := strings.Replace(before, "08:45", "09:10", 1)
	path := write(t, "tides.md", before)
	s := scripted(t, 4096, "--workspace", filepath.Dir(path))
	s.replies(calling("write_file", "%s", encoded(object{"path": "tides.md", "content": after})), lab.Reply{Text: "Done."})
	b := s.visit("/").ready().write("Correct the tide.").press(input.Enter)
	b.sees(".approval", "This overwrites tides.md").sees(".changes del", "08:45").sees(".changes ins", "09:10")
	b.reload().sees(".changes span", "<b>14:50</b>").accessible("rewrite")
	lab.Equal(t, "the file before the answer", string(lab.Must(os.ReadFile(path))(t)), before)
	b.click(".approval .primary").sees("#thread", "Done.")
	lab.Equal(t, "the file", string(lab.Must(os.ReadFile(path))(t)), after)
}
