package document

import (
	"bytes"
	"errors"
	"regexp"
)

type format int

const (
	plainText format = iota
	page
	pdf
	archive  // ZIP, which today's office files are
	compound // Microsoft's container from before 2007, which also wraps a newer file that has a password
)

// pdfHeader may follow a byte-order mark or blank lines, which careless servers put before it.
var pdfHeader = regexp.MustCompile(`^\x{feff}?\s*%PDF-\d`)

// pdfEnding is the last of a PDF. It tells one with other text before its header from a text about PDFs.
var pdfEnding = regexp.MustCompile(`startxref\s+\d+\s+%%EOF[\s\x00]*$`)

// pdfReach is how far from either end of a file viewers look for those two, in bytes.
const pdfReach = 1024

func isPDF(content []byte) bool {
	head, tail := content[:min(len(content), pdfReach)], content[max(len(content)-pdfReach, 0):]
	return pdfHeader.Match(content) || bytes.Contains(head, []byte("%PDF-")) && pdfEnding.Match(tail)
}

var errPassword = errors.New("it is encrypted with a password; save a copy without one")

func formatOf(file File) format {
	switch {
	case isPDF(file.Content):
		return pdf
	case bytes.HasPrefix(file.Content, []byte("PK\x03\x04")):
		return archive
	case bytes.HasPrefix(file.Content, []byte("\xd0\xcf\x11\xe0")):
		return compound
	case file.Markup != AsSource:
		return page
	}
	return plainText
}

// IsConverted reports whether Read converts the file from a binary format. Writing its text back would destroy it.
func IsConverted(content []byte) bool { return formatOf(File{Content: content}) != plainText }

func refuseCompound(content []byte) error {
	const encryptedPackage = "E\x00n\x00c\x00r\x00y\x00p\x00t\x00e\x00d\x00P\x00" // a stream's name, in UTF-16
	if bytes.Contains(content, []byte(encryptedPackage)) {
		return errPassword
	}
	return errors.New("it is in one of Microsoft's older formats, such as .doc, .xls, .ppt or .msg; " +
		"save it as .docx, .xlsx, .pptx or PDF")
}
