package chat

import (
	"slices"
	"strings"
)

// The first line of an attachment has its name and, if it is not Unicode, the encoding that it was read as:
//
//	[Attached file: prices.csv; not UTF-8, read as windows-1252]
const (
	attachedOpening = "[Attached file: "
	attachedReadAs  = "; not UTF-8, read as "
	attachedClosing = "]\n"
)

// FilesOnly is the request that goes with files that were sent without a word.
const FilesOnly = "See the attachment."

// Attached returns the message for a file with the given text.
func Attached(name, text string) Message { return AttachedAs(name, "", text) }

// AttachedAs is Attached for a file that was read in an assumed encoding, which the model is told unless it is "".
func AttachedAs(name, encoding, text string) Message {
	const nameLength = 120 // characters
	heading := Line(name, nameLength)
	if encoding != "" {
		heading += attachedReadAs + encoding
	}
	return Message{Role: User, Tool: Attachment, Text: attachedOpening + heading + attachedClosing + text}
}

// FileName returns the name of the file that m holds, if it is an attachment.
func (m *Message) FileName() (name string, ok bool) {
	name, _, ok = m.fileHeading()
	return name, ok
}

// Title names the text that m holds: by its file, by its tool, or as pasted.
func (m *Message) Title() string {
	if name, attached := m.FileName(); attached {
		return name
	}
	if m.IsObservation() {
		return "the result of " + m.Speaker()
	}
	return "the pasted text"
}

// FileEncoding returns the encoding that an attachment was read as, or "" if it is Unicode or m is no attachment.
func (m *Message) FileEncoding() string {
	_, encoding, _ := m.fileHeading()
	return encoding
}

func (m *Message) fileHeading() (name, encoding string, ok bool) {
	rest, hasHeading := strings.CutPrefix(m.Text, attachedOpening)
	if !hasHeading || m.Tool != Attachment {
		return "", "", false
	}
	heading, _, _ := strings.Cut(rest, attachedClosing)
	name, encoding, _ = strings.Cut(heading, attachedReadAs)
	return name, encoding, true
}

// Attachments returns the files that were sent with the request numbered seq, in their order.
func Attachments(path []Entry, seq int) (files []Entry) {
	at, _ := slices.BinarySearchFunc(path, seq, func(e Entry, seq int) int { return e.Seq - seq })
	for _, e := range slices.Backward(path[:at]) {
		if e.Kind != KindMessage {
			continue
		}
		if e.Message.Tool != Attachment {
			break
		}
		files = append(files, e)
	}
	slices.Reverse(files)
	return files
}
