// Package document turns a file into text for a model: plain text, PDF, Word, Excel, PowerPoint, OpenDocument and HTML.
// Tables become Markdown tables, and what cannot be read is named where it stood.
package document

import (
	"context"
	"errors"
	"fmt"
	"time"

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

// Markup says what to make of HTML.
type Markup int

// HTML is text too, so only the caller knows whether its source or its words are wanted.
const (
	AsSource  Markup = iota
	WholePage        // the file is HTML, and all its words are wanted
	MainText         // the file is HTML, and its navigation is not wanted
)

// File is what is to be read. Its format is told from its content.
type File struct {
	Content     []byte
	ContentType string // that it was served with, for its charset
	Markup      Markup
	Vision      bool // a page without text may come back as a picture
}

// Reading is what a file says.
type Reading struct {
	Text     string
	Pictures [][]byte // JPEGs, one for each chat.MediaMark in Text
}

// ErrUnknown says that a file is in no format that can be read.
var ErrUnknown = errors.New("it is no text, PDF, Word, Excel, PowerPoint or OpenDocument file; save it as one of those")

var errTooLong = fmt.Errorf("it has more than the limit of %d MB of text; split it", MaxText>>20)

// Read returns what a file says. An error is a clause that names the cause and the next step.
func Read(ctx context.Context, file File) (Reading, error) {
	if formatOf(file) != plainText {
		return readApart(ctx, file)
	}
	text, err := decode(file)
	return Reading{Text: text}, err
}

func decode(file File) (string, error) {
	decoded, err := plain.Decode(file.Content, file.ContentType)
	if errors.Is(err, plain.ErrBinary) {
		return "", fmt.Errorf("it has zero bytes in it, so %w", ErrUnknown)
	}
	return decoded.Clean(), err
}

// readHere reads a file that is not plain text, with no cap on time or memory.
func readHere(file File) (reading Reading, err error) {
	switch formatOf(file) {
	case pdf:
		reading, err = readPDF(file)
	case archive:
		reading.Text, err = readOffice(file.Content)
	case compound:
		err = refuseCompound(file.Content)
	case page, plainText:
		reading.Text, err = readHTML(file)
	}
	if len(reading.Text) > MaxText {
		return Reading{}, errTooLong
	}
	return reading, err
}
