// Package attachment turns the files that a user attaches into messages.
package attachment

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"precis/internal/chat"
	"precis/internal/plain"
	"precis/internal/wire/openai"
)

// The limits of attachments. The size of a frame bounds their bytes.
const (
	MaxFiles = 20
	MaxPages = 2000
	MaxText  = 16 << 20 // bytes from one PDF
)

// Pictures are the types of picture that the engine reads.
var Pictures = []string{"image/png", "image/jpeg", "image/gif", "image/bmp"}

// File is a file as a client sends it. Its kind is told from its content, never from its name.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
}

// Read returns a message for each file. Pictures need a model with vision.
func Read(files []File, vision bool) (messages []chat.Message, err error) {
	if len(files) > MaxFiles {
		return nil, chat.Errorf(chat.CodeTooLarge,
			"A message may have %d attachments, and this has %d. Send them in parts.", MaxFiles, len(files))
	}
	for _, file := range files {
		m, err := file.message(vision)
		if err != nil {
			return nil, chat.Errorf(chat.CodeBadRequest, "%s cannot be attached: %v.", chat.Line(file.Name, 80), err)
		}
		messages = append(messages, m)
	}
	return messages, nil
}

func (f File) message(vision bool) (chat.Message, error) {
	kind := http.DetectContentType(f.Data)
	isBinary := bytes.IndexByte(f.Data, 0) >= 0 // a text may start as a picture does, with "BM"
	switch {
	case kind == "application/pdf":
		text, err := pdfText(f.Data)
		return chat.Attached(f.Name, text), err
	case isBinary && slices.Contains(Pictures, kind):
		return f.picture(kind, vision)
	}
	text, err := plain.Text(f.Data)
	if err != nil {
		return chat.Message{}, errors.New("it is no text, PDF, PNG, JPEG, GIF or BMP; save it as one of those")
	}
	return chat.Attached(f.Name, text), nil
}

func (f File) picture(kind string, vision bool) (chat.Message, error) {
	if !vision {
		return chat.Message{},
			errors.New("this model takes no pictures; start the engine with a vision model and its --mmproj")
	}
	m := chat.Attached(f.Name, chat.MediaMark)
	m.Media = []json.RawMessage{openai.Picture("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(f.Data))}
	return m, nil
}
