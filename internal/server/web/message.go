package web

import (
	"encoding/base64"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/files/attachment"
	"precis/internal/live"
	"precis/views"
)

// messageAt returns the message that the request's path names, or nil.
func messageAt(r *http.Request, c *live.Conversation) *chat.Message {
	e := chat.Find(c.Log(), pathNumber(r, "seq"))
	if e == nil {
		return nil
	}
	return e.Message
}

// showText answers with the whole of one message, as plain text. With heading=no, a file comes without the line that
// names it.
func showText(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	m := messageAt(r, c)
	if m == nil {
		return chat.Errorf(chat.CodeNotFound, "This conversation has no such message.")
	}
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	text := m.WithCalls()
	if _, attached := m.FileName(); attached && r.FormValue("heading") == "no" {
		_, text, _ = strings.Cut(strings.ReplaceAll(text, chat.MediaMark, ""), "\n")
	}
	_, _ = io.WriteString(w, text) // the client went away
	return nil
}

// showPlace answers with a page that marks a stretch of a message, amid the text around it.
func (s *Server) showPlace(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	m := messageAt(r, c)
	start, errStart := strconv.Atoi(r.FormValue("start"))
	end, errEnd := strconv.Atoi(r.FormValue("end"))
	if m == nil || errStart != nil || errEnd != nil || start < 0 || end < start || end > len(m.Text) {
		return chat.Errorf(chat.CodeNotFound, "This conversation has no such passage.")
	}
	log := c.Log()
	place := chat.Span{Start: start, End: end}
	shell, thread := s.shell(r.Context(), m.Title()), s.thread(c, log, len(log))
	render(w, r, http.StatusOK, views.PlacePage(shell, thread, pathNumber(r, "seq"), m.Text, place))
	return nil
}

// showPicture answers with a picture that a message holds, under the type that its bytes show. It fetches nothing.
func showPicture(w http.ResponseWriter, r *http.Request, c *live.Conversation) error {
	content := mediaOf(messageAt(r, c), pathNumber(r, "index"))
	kind := http.DetectContentType(content)
	if !slices.Contains(attachment.Pictures, kind) {
		return chat.Errorf(chat.CodeNotFound, "This conversation holds no such picture.")
	}
	w.Header().Set("Content-Type", kind)
	_, _ = w.Write(content) // the client went away
	return nil
}

// mediaOf returns the bytes of one of m's pictures, or nil if the message does not itself hold such a one.
func mediaOf(m *chat.Message, index int) []byte {
	if m == nil || index < 0 || index >= len(m.Media) {
		return nil
	}
	address := gjson.GetBytes(m.Media[index], "image_url.url").Str
	_, encoded, _ := strings.Cut(address, ";base64,")
	content, err := base64.StdEncoding.DecodeString(encoded)
	if err != nil {
		return nil
	}
	return content
}
