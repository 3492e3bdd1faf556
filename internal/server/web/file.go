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

// fileIn returns the file that is a request's body.
func fileIn(w http.ResponseWriter, r *http.Request) (attachment.File, error) {
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, frame.MaxSize))
	if err != nil {
		return attachment.File{}, frame.ErrTooLarge
	}
	query := r.URL.Query()
	return attachment.File{Name: query.Get("name"), Data: data, Encoding: query.Get("encoding")}, nil
}

// previewText answers with the text that the file in the request's body would give if it were attached, so that a
// client can say what will happen to it. It stores nothing.
func previewText(w http.ResponseWriter, r *http.Request) error {
	file, err := fileIn(w, r)
	if err != nil {
		return err
	}
	messages, err := attachment.Read(r.Context(), []attachment.File{file}, false)
	if err != nil {
		return err
	}
	_, text, _ := strings.Cut(messages[0].Text, "\n") // without the line that names it
	writeJSON(w, http.StatusOK, object{"text": text})
	return nil
}

// previewEncoding tells a client how the file in the request's body would be read if it were attached, so that the
// user can choose another encoding first. It stores nothing.
func previewEncoding(w http.ResponseWriter, r *http.Request) error {
	file, err := fileIn(w, r)
	if err != nil {
		return err
	}
	reading, err := file.Decode()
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
