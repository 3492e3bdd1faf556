package web

import (
	"io"
	"net/http"
	"strings"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/files/attachment"
	"precis/internal/live/frame"
)

// previewEncoding tells a client how the file in the request's body would be read if it were attached, so that the
// user can choose another encoding first. It stores nothing.
func previewEncoding(w http.ResponseWriter, r *http.Request) error {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, frame.MaxSize))
	if err != nil {
		return frame.ErrTooLarge
	}
	query := r.URL.Query()
	reading, err := attachment.File{Name: query.Get("name"), Data: data, Encoding: query.Get("encoding")}.Decode()
	if err != nil {
		return chat.Errorf(chat.CodeBadRequest, "The file cannot be read as text: %v.", err)
	}
	writeJSON(w, http.StatusOK, object{"encoding": reading.ReadAs, "sample": nonASCIISample(reading.Text)})
	return nil
}

// nonASCIISample returns the text around the first character that depends on the encoding.
func nonASCIISample(text string) string {
	const before, length = 12, 80 // characters
	first := strings.IndexFunc(text, func(r rune) bool { return r >= utf8.RuneSelf })
	if first < 0 {
		return ""
	}
	lineStart := strings.LastIndexByte(text[:first], '\n') + 1
	if first-lineStart > before {
		return "…" + chat.Line(text[first-before:], length)
	}
	return chat.Line(text[lineStart:], length)
}
