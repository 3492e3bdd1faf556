package e2e

import (
	"net/http"
	"net/url"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestThePagesWorkWithoutJavaScript(t *testing.T) {
	t.Parallel()
	const markup = "<script>alert(1)</script> ![x](http://site.test/a.png) [y](javascript:alert(1))"
	s := scripted(t, 2048).replies(lab.Reply{Text: markup})
	s.open("") // the vocabulary has been read
	lab.Contains(t, s.get("/"), `id="composer"`, `id="gauge"`, `role="meter"`, `aria-valuemax="2048"`)
	response, _ := s.submit("/c/", url.Values{"type": {"send"}, "text": {"<b>Hi</b>"}})
	path := response.Request.URL.Path
	lab.Eventually(t, "the reply is on the page", func() bool {
		return strings.Contains(s.get(path), "&lt;script&gt;alert(1)")
	})
	lab.Lacks(t, s.get(path), "<b>Hi", "<script>alert", "<img", `href="javascript`)
	lab.Contains(t, s.get("/history"), path, "&lt;b&gt;Hi")
	lab.Contains(t, s.get(path+"?view=model"), `data-form="verbatim"`, "system prompt")
	lab.Equal(t, "an unknown conversation", s.status("GET", "/c/nobody", ""), http.StatusNotFound)
}
