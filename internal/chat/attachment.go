package chat

import (
	"slices"
	"strings"
)

// An attached file's text starts with its name between these.
const (
	attachedOpening = "[Attached file: "
	attachedClosing = "]\n"
)

// FilesOnly is the request that goes with files that were sent without a word.
const FilesOnly = "See the attachment."

// Attached returns the message for a file with the given text.
func Attached(name, text string) Message {
	const nameLength = 120 // characters
	return Message{Role: User, Tool: Attachment, Text: attachedOpening + Line(name, nameLength) + attachedClosing + text}
}

// FileName returns the name of the file that m holds, if it is an attachment.
func (m *Message) FileName() (name string, ok bool) {
	rest, headed := strings.CutPrefix(m.Text, attachedOpening)
	if !headed || m.Tool != Attachment {
		return "", false
	}
	name, _, _ = strings.Cut(rest, attachedClosing)
	return name, true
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
