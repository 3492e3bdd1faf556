package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestAFormIsHeldThroughALoginUpToALimit(t *testing.T) {
	for length, want := range map[int]bool{maxLoginForm - len("text="): true, maxLoginForm: false} {
		text := strings.Repeat("a", length)
		request := httptest.NewRequest(http.MethodPost, "http://localhost/c/", strings.NewReader("text="+text))
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		answer := httptest.NewRecorder()
		guarded("right").ServeHTTP(answer, request)
		lab.Equal(t, "held", strings.Contains(answer.Body.String(), text[:length/2]), want)
	}
}
