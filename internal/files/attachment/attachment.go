// Package attachment turns the files that a user attaches into messages.
package attachment

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"image"
	_ "image/gif" // these three let DecodeConfig read their sizes
	_ "image/jpeg"
	_ "image/png"
	"net/http"
	"path"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/files/document"
	"precis/internal/wire/openai"
)

// MaxFiles is the most attachments in one message. The size of a frame bounds their bytes.
const MaxFiles = 20

// Pictures are the types of picture that the engine reads.
var Pictures = []string{"image/png", "image/jpeg", "image/gif", "image/bmp"}

// File is a file as a client sends it. Its format is detected from its content, except that HTML goes by its name.
type File struct {
	Name string `json:"name"`
	Data []byte `json:"data"`
	// Encoding is used if the file is text that is not Unicode. Without it, the encoding is guessed.
	Encoding string `json:"encoding,omitempty"`
}

// Read returns a message for each file. Pictures need a model with vision.
func Read(ctx context.Context, files []File, vision bool) (messages []chat.Message, err error) {
	if len(files) > MaxFiles {
		return nil, chat.Errorf(chat.CodeTooLarge,
			"A message may have %d attachments, and this has %d. Send them in parts.", MaxFiles, len(files))
	}
	var refusals []string
	for _, file := range files {
		m, err := file.message(ctx, vision)
		if err != nil {
			refusals = append(refusals, fmt.Sprintf("%s cannot be attached: %v.", chat.Line(file.Name, 80), err))
		}
		messages = append(messages, m)
	}
	if refusals != nil {
		return nil, chat.Errorf(chat.CodeBadRequest, "%s", strings.Join(refusals, " "))
	}
	return messages, nil
}

// ReadTexts is Read for files that are to be searched, which a picture cannot be.
func ReadTexts(ctx context.Context, files []File) ([]chat.Message, error) {
	for _, file := range files {
		if len(file.Data) == 0 {
			return nil, chat.Errorf(chat.CodeBadRequest, "%s is empty. Choose another file.", chat.Line(file.Name, 80))
		}
		if file.isPicture() {
			return nil, chat.Errorf(chat.CodeBadRequest,
				"%s is a picture, and only text can be searched. Attach it in a chat.", chat.Line(file.Name, 80))
		}
	}
	return Read(ctx, files, false)
}

func (f File) isPicture() bool {
	isBinary := bytes.IndexByte(f.Data, 0) >= 0 // a text may start as a picture does, with "BM"
	return isBinary && slices.Contains(Pictures, http.DetectContentType(f.Data))
}

// What Anthropic's API takes of one picture.
const (
	maxEncodedPicture = 10 << 20 // bytes of base64
	maxPictureSide    = 8000     // pixels
)

// CheckFor refuses a picture that the model's provider would reject, while the user can still send another.
func CheckFor(model chat.Model, files []File) error {
	for _, file := range files {
		if !model.API.LimitsPictures || !file.isPicture() {
			continue
		}
		size, _, _ := image.DecodeConfig(bytes.NewReader(file.Data)) // a damaged one is left for the service to refuse
		isTooLarge := base64.StdEncoding.EncodedLen(len(file.Data)) > maxEncodedPicture
		if isTooLarge || max(size.Width, size.Height) > maxPictureSide || http.DetectContentType(file.Data) == "image/bmp" {
			return chat.Errorf(chat.CodeBadRequest, "%s cannot be attached: the service takes no BMP, and no picture over "+
				"7.8 MB or 8,000 pixels on a side; save it as a smaller JPEG, or in parts.", chat.Line(file.Name, 80))
		}
	}
	return nil
}

func (f File) message(ctx context.Context, vision bool) (chat.Message, error) {
	if f.isPicture() {
		return f.picture(http.DetectContentType(f.Data), vision)
	}
	reading, err := document.Read(ctx, f.document(vision))
	if errors.Is(err, document.ErrUnknown) {
		err = fmt.Errorf("%w or, if it is a picture, as PNG, JPEG, GIF or BMP", err)
	}
	if len(reading.Text) > document.MaxText { // plain text, which has not been through a reader
		err = fmt.Errorf("it has more than the limit of %d MB of text; split it", document.MaxText>>20)
	}
	m := chat.AttachedAs(f.Name, reading.ReadAs, reading.Text)
	for _, page := range reading.Pictures {
		m.Media = append(m.Media, imagePart("image/jpeg", page))
	}
	return m, err
}

// Decode returns f as text, without converting it from any format. Its ReadAs is what Read would report.
func (f File) Decode() (document.Reading, error) { return document.Decode(f.document(false)) }

func (f File) document(vision bool) document.File {
	return document.File{Content: f.Data, Encoding: f.Encoding, Markup: f.markup(), Vision: vision}
}

// markup goes by the file's name, since templates, components and pasted code also start with HTML tags.
func (f File) markup() document.Markup {
	switch strings.ToLower(path.Ext(f.Name)) {
	case ".html", ".htm", ".xhtml":
		return document.WholePage
	case ".xls", ".doc": // what many sites offer under these names
		if strings.HasPrefix(http.DetectContentType(f.Data), "text/html") {
			return document.WholePage
		}
	}
	return document.AsSource
}

func (f File) picture(mediaType string, vision bool) (chat.Message, error) {
	if !vision {
		return chat.Message{},
			errors.New("this model takes no pictures; start the engine with a vision model and its --mmproj")
	}
	m := chat.Attached(f.Name, chat.MediaMark)
	m.Media = []json.RawMessage{imagePart(mediaType, f.Data)}
	return m, nil
}

func imagePart(mediaType string, content []byte) json.RawMessage {
	return openai.Picture("data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(content))
}
