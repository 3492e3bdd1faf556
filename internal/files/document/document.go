// Package document turns a file into text for a model: plain text, PDF, Word, Excel, PowerPoint, OpenDocument and HTML.
// Tables become Markdown tables, and what cannot be read is named where it stood.
package document

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/net/html/charset"

	"precis/internal/text/plain"
)

// The limits of one document.
const (
	MaxPages    = 2000
	MaxPictures = 10        // pages that are passed on as pictures
	MaxText     = 16 << 20  // bytes
	MaxUnpacked = 200 << 20 // bytes in the parts of an office file
	MaxMemory   = 1 << 30   // bytes
	MaxTime     = time.Minute
)

// Markup says how HTML is read.
type Markup int

// HTML is also plain text, so only the caller knows whether it wants the source or the rendered words.
const (
	AsSource  Markup = iota
	WholePage        // the file is HTML, and all its words are wanted
	MainText         // the file is HTML, and its navigation is not wanted
)

// File is the input of Read. Its format is detected from its content.
type File struct {
	Content     []byte
	ContentType string // the HTTP header, which may name a charset
	Encoding    string // the one that the user or the model named, for text that is not Unicode
	Markup      Markup
	Vision      bool // a page without text may come back as a picture
}

// Reading is the result of Read.
type Reading struct {
	Text     string
	Pictures [][]byte // JPEGs, one for each chat.MediaMark in Text
	ReadAs   string   // the encoding that was assumed, or "" if the file is Unicode or its server named one
}

// ErrUnknown says that a file is in no format that can be read.
var ErrUnknown = errors.New("it is no text, PDF, Word, Excel, PowerPoint or OpenDocument file; save it as one of those")

var errTooLong = fmt.Errorf("it has more than the limit of %d MB of text; split it", MaxText>>20)

// Read returns a file's text. An error is worded as a clause about the file, with the cause and the next step.
func Read(ctx context.Context, file File) (Reading, error) {
	if formatOf(file) != plainText {
		return readInSubprocess(ctx, file)
	}
	return Decode(file)
}

// Decode returns a file's bytes as text, whatever its format. A server's charset and a page's meta tag count as they
// do in a browser.
func Decode(file File) (Reading, error) {
	_, declared, certain := charset.DetermineEncoding(file.Content, file.ContentType)
	if file.Encoding == "" && (certain || file.Markup != AsSource) {
		file.Encoding = declared
	}
	decoded, err := plain.Decode(file.Content, file.Encoding)
	if errors.Is(err, plain.ErrBinary) {
		return Reading{}, fmt.Errorf("it has null bytes in it, so %w", ErrUnknown)
	}
	if certain {
		decoded.ReadAs = ""
	}
	return Reading{Text: decoded.Clean(), ReadAs: decoded.ReadAs}, err
}

// readInProcess reads a file that is not plain text, with no limit on time or memory.
func readInProcess(file File) (reading Reading, err error) {
	switch formatOf(file) {
	case pdf:
		reading, err = readPDF(file)
	case archive:
		reading.Text, err = readOffice(file.Content)
	case compound:
		err = refuseCompound(file.Content)
	case page, plainText:
		reading, err = readHTML(file)
	}
	if len(reading.Text) > MaxText {
		return Reading{}, errTooLong
	}
	return reading, err
}
