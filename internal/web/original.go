package web

import (
	"encoding/base64"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/attachment"
	"precis/internal/chat"
	"precis/internal/live"
	"precis/views"
)

// numbered returns a number in the request's path, or 0, which no entry has.
func numbered(r *http.Request, name string) int {
	n, _ := strconv.Atoi(r.PathValue(name))
	return n
}

// showText answers with the whole of one message, as plain text.
func showText(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	e := chat.Find(c.Log(), numbered(r, "seq"))
	if e == nil || e.Message == nil {
		return chat.Errorf(chat.CodeNotFound, "This conversation has no such message.")
	}
	text := e.Message.Text
	for _, call := range e.Message.Calls {
		text += "\n\n" + call.Name + " " + call.Arguments
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = io.WriteString(w, text) // the client went away
	return nil
}

// showPicture answers with a picture that a message holds, under the type that its bytes show. It fetches nothing.
func showPicture(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	if e, i := chat.Find(c.Log(), numbered(r, "seq")), numbered(r, "index"); e != nil && e.Message != nil && 0 <= i && i < len(e.Message.Media) {
		_, encoded, _ := strings.Cut(gjson.GetBytes(e.Message.Media[i], "image_url.url").Str, ";base64,")
		if picture, err := base64.StdEncoding.DecodeString(encoded); err == nil && slices.Contains(attachment.Pictures, http.DetectContentType(picture)) {
			w.Header().Set("Content-Type", http.DetectContentType(picture))
			_, _ = w.Write(picture) // the client went away
			return nil
		}
	}
	return chat.Errorf(chat.CodeNotFound, "This conversation holds no such picture.")
}

func (s *Server) showLoss(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	loss, err := s.loss(r.Context(), c, numbered(r, "seq"))
	switch {
	case err != nil:
	case strings.HasPrefix(r.URL.Path, "/api/"):
		writeJSON(w, http.StatusOK, loss)
	default:
		render(w, r, http.StatusOK, views.LossPage(s.shell(r.Context(), "Loss report"), views.NewThread(c.ID, c.Log(), len(c.Log()), s.Agent.Job(c).Policy), loss))
	}
	return err
}
