package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/proto"

	"precis/internal/lab"
)

// lapse ends the login without a word to the page.
func (b *tab) lapse() *tab {
	lab.OK(b.t, proto.NetworkClearBrowserCookies{}.Call(b))
	return b
}

func TestAnActionAfterALapsedLoginIsDoneOrPlainlyNot(t *testing.T) {
	s := withoutEngine(t, "--token", testToken)
	id := s.remember(pasts(1)...)[0]
	b := s.visit("/history").logIn(testToken)
	t.Cleanup(func() { b.lapse() })

	for _, withoutScripts := range []bool{true, false} {
		lab.OK(t, proto.EmulationSetScriptExecutionDisabled{Value: withoutScripts}.Call(b))
		b.goTo(s.url + "/history").lapse().leaving(func() *tab { return b.use("[value=temporary]") })
		b.sees("#lapsed", "done once you log in")
		b.logIn("wrong").sees(".trouble", "not the token")
		lab.Lacks(t, b.js(`document.body.innerHTML`), "wrong")
		b.logIn(testToken).sees(".temporary", "not in the history")
	}

	rename := func(title string) *tab {
		b.goTo(s.url+"/c/"+id).click("#about .more > summary").set("#about [name=text]", title)
		return b.lapse().follow("[value=rename]")
	}
	const title = `"Tides" & <b>é</b>`
	rename(title).accessible("lapsed").logIn(testToken).sees("#title", title)
	rename("Never mind").follow("#lapsed a").logIn(testToken).sees("#title", title)

	b.goTo(s.url+"/import").choose("#import input", write(t, "chat.json", pasts(2)[1].export())).lapse()
	b.follow("#import button").sees("#lapsed", "that was not done").accessible("lapsed-import").logIn(testToken)
	lab.Equal(t, "after an import that was not done", b.place(), "/import")

	b.lapse().follow("#logout").logIn(testToken).sees("#sidebar", "Log out")
}

func TestAHeldFormNeedsTheToken(t *testing.T) {
	t.Parallel()
	s := withoutEngine(t, "--token", testToken)
	id := s.remember(pasts(1)...)[0]
	for _, token := range []string{"", "wrong"} {
		response, _ := s.submit("/c/"+id, url.Values{"type": {"delete"}, "token": {token}})
		lab.Equal(t, "the status for "+token, response.StatusCode, http.StatusUnauthorized)
	}
	_, page := s.submit("/c/"+id, url.Values{"type": {"send"}, "text": {strings.Repeat("long ", 100_000)}})
	lab.Contains(t, page, "that was not done")
	lab.Equal(t, "conversations", len(s.dial().ask(object{"type": "list"}).Array()), 1)
}
