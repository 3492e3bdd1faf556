package web

import (
	"encoding/json"
	"net/http"
	"strconv"

	"github.com/a-h/templ"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/server/bodies"
	"precis/views"
)

type object = map[string]any

// handler is an http.HandlerFunc that returns its error, for page or api to render.
type handler func(http.ResponseWriter, *http.Request) error

// ifAdmitted runs the handler, unless there is no room for the request's body.
func (handle handler) ifAdmitted(w http.ResponseWriter, r *http.Request) error {
	if err := bodies.Refusal(r); err != nil {
		return err
	}
	return handle(w, r)
}

// withConversation opens the conversation in the URL's path for the duration of a request.
func (s *Server) withConversation(handle func(http.ResponseWriter, *http.Request, *live.Conversation) error) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		c, err := s.Hub.Open(r.Context(), r.PathValue("id"))
		if err != nil {
			return err
		}
		defer c.Release()
		return handle(w, r, c)
	}
}

// page adapts a handler so that its error is rendered as HTML.
func (s *Server) page(handle handler) http.Handler {
	return compressed(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := handle.ifAdmitted(w, r); err != nil {
			known := s.explain(err)
			status := Status(known)
			render(w, r, status, views.Problem(s.shell(r.Context(), http.StatusText(status)), known.Text))
		}
	}))
}

// api adapts a handler so that its error is rendered as JSON.
func (s *Server) api(handle handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if err := handle.ifAdmitted(w, r); err != nil {
			known := s.explain(err)
			writeJSON(w, Status(known), object{"error": object{"code": known.Code, "text": known.Text}})
		}
	})
}

// explain converts err to one that can be shown to the client, and logs it if it is internal.
func (s *Server) explain(err error) *chat.Error {
	known := chat.Explain(err)
	if known.Code == chat.CodeInternal || known.Code == chat.CodeStorage {
		s.Logger.Error("a request failed", "error", err)
	}
	return known
}

// Status returns the HTTP status for an error.
func Status(err *chat.Error) int {
	switch err.Code {
	case chat.CodeBadRequest:
		return http.StatusBadRequest
	case chat.CodeNotAllowed:
		return http.StatusForbidden
	case chat.CodeNotFound:
		return http.StatusNotFound
	case chat.CodeBusy:
		return http.StatusConflict
	case chat.CodeTooLarge:
		return http.StatusRequestEntityTooLarge
	case chat.CodeNotReady:
		return http.StatusServiceUnavailable
	case chat.CodeEngine:
		return http.StatusBadGateway
	}
	return http.StatusInternalServerError
}

func render(w http.ResponseWriter, r *http.Request, status int, page templ.Component) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = page.Render(r.Context(), w) // the client went away
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client went away
}

// queryCount returns a query parameter as a number, or 0 if it is missing, negative or not a number.
func queryCount(r *http.Request, name string) int {
	n, err := strconv.ParseInt(r.URL.Query().Get(name), 10, 32)
	if err != nil {
		return 0
	}
	return max(int(n), 0)
}

// pathNumber returns a number in the request's path, or 0, which no entry has.
func pathNumber(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.PathValue(name))
	return n
}

// orEmpty replaces a nil slice by an empty one, so that its JSON is [] and not null.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
