// Package attachment turns the files that a user attaches into messages.
package attachment

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/ledongthuc/pdf"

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
		return nil, chat.Errorf(chat.CodeTooLarge, "A message may have %d attachments, and this has %d. Send them in parts.", MaxFiles, len(files))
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

// Message returns the message for a file with the given text.
func Message(name, text string) chat.Message {
	return chat.Message{Role: chat.User, Tool: chat.Attachment, Text: "[Attached file: " + chat.Line(name, 120) + "]\n" + text}
}

func (f File) message(vision bool) (chat.Message, error) {
	var text string
	var media []json.RawMessage
	var err error
	switch kind := http.DetectContentType(f.Data); {
	case kind == "application/pdf":
		text, err = pdfText(f.Data)
	case slices.Contains(Pictures, kind) && bytes.IndexByte(f.Data, 0) >= 0 && !vision:
		err = errors.New("this model takes no pictures; start the engine with a vision model and its --mmproj")
	case slices.Contains(Pictures, kind) && bytes.IndexByte(f.Data, 0) >= 0:
		text, media = chat.MediaMark, []json.RawMessage{openai.Picture("data:" + kind + ";base64," + base64.StdEncoding.EncodeToString(f.Data))}
	default:
		if text, err = plain.Text(f.Data); err != nil {
			err = errors.New("it is no text, PDF, PNG, JPEG, GIF or BMP; save it as one of those")
		}
	}
	m := Message(f.Name, text)
	m.Media = media
	return m, err
}

func pdfText(data []byte) (_ string, err error) {
	defer func() {
		if recover() != nil { // the library panics on a damaged file
			err = errors.New("the PDF is damaged; print it to a new one")
		}
	}()
	document, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return "", fmt.Errorf("the PDF is damaged or has a password (%w); print it to a new one", err)
	}
	var all strings.Builder
	for i := 1; i <= document.NumPage(); i++ {
		if document.NumPage() > MaxPages || all.Len() > MaxText {
			return "", fmt.Errorf("a PDF may have %d pages and %d MB of text; split it", MaxPages, MaxText>>20)
		}
		if text := strings.TrimSpace(pageText(document.Page(i))); text != "" {
			fmt.Fprintf(&all, "[Page %d]\n%s\n", i, text)
		}
	}
	if all.Len() == 0 {
		return "", errors.New("the PDF has no text, as a scan has none; run OCR on it, or attach its pages as pictures")
	}
	return strings.ToValidUTF8(all.String(), ""), nil
}

// pageText puts a page's glyphs in lines, with a space wherever the page leaves a gap.
func pageText(page pdf.Page) string {
	var text strings.Builder
	var last pdf.Text
	for _, glyph := range page.Content().Text {
		if gap := max(glyph.FontSize, 1) / 5; math.Abs(glyph.Y-last.Y) > 2*gap {
			text.WriteByte('\n')
		} else if last.W > 0 && glyph.X > last.X+last.W+gap && last.S != " " && glyph.S != " " {
			text.WriteByte(' ')
		}
		text.WriteString(strings.Trim(glyph.S, "\n\ufffd"))
		last = glyph
	}
	return text.String()
}
