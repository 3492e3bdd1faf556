package transfer

import (
	"strings"

	"precis/internal/chat"
)

// Omission is a kind of thing that an import leaves out. Its value is its name in the report's JSON.
type Omission string

// The kinds of omission. The manual says what each holds.
const (
	hiddenMessage      Omission = "hidden_messages"
	emptyMessage       Omission = "empty_messages"
	repeatedMessage    Omission = "repeated_messages"
	loopedMessage      Omission = "looped_messages"
	unsentMessage      Omission = "unsent_messages"
	missingMessage     Omission = "missing_messages"
	missingStart       Omission = "missing_starts"
	missingFile        Omission = "missing_files"
	unknownPart        Omission = "unknown_parts"
	encryptedReasoning Omission = "encrypted_reasoning"
	summary            Omission = "summaries"
	errorNotice        Omission = "error_notices"
	citation           Omission = "citations"
	toolDefinition     Omission = "tool_definitions"
	addedContext       Omission = "added_context"
	bookkeeping        Omission = "bookkeeping"
	otherFile          Omission = "other_files"
)

// wordings has the omissions in the order of a report, with what matters most to a reader first.
var wordings = []struct {
	kind      Omission
	one, many string
}{
	{unknownPart, "part of an unknown kind", "parts of an unknown kind"},
	{missingMessage, "message that the export does not hold", "messages that the export does not hold"},
	{missingStart, "start of a fork, which is in its parent's file", "starts of forks, which are in their parents' files"},
	{missingFile, "file that the export does not hold", "files that the export does not hold"},
	{loopedMessage, "message that follows itself", "messages that follow themselves"},
	{unsentMessage, "message that was never sent", "messages that were never sent"},
	{hiddenMessage, "hidden message", "hidden messages"},
	{emptyMessage, "empty message", "empty messages"},
	{repeatedMessage, "repeated message", "repeated messages"},
	{encryptedReasoning, "piece of encrypted reasoning", "pieces of encrypted reasoning"},
	{summary, "summary", "summaries"},
	{errorNotice, "error notice", "error notices"},
	{citation, "citation", "citations"},
	{toolDefinition, "tool definition", "tool definitions"},
	{addedContext, "text that the program added for its model", "texts that the program added for its model"},
	{bookkeeping, "bookkeeping record", "bookkeeping records"},
	{otherFile, "file that is no export", "files that are no exports"},
}

// LeftOut counts what an import left out. It holds no zeros, and is nil if nothing was.
type LeftOut map[Omission]int

func (l *LeftOut) add(kind Omission, count int) {
	if count == 0 {
		return
	}
	if *l == nil {
		*l = LeftOut{}
	}
	(*l)[kind] += count
}

func (l *LeftOut) addAll(more LeftOut) {
	for kind, count := range more {
		l.add(kind, count)
	}
}

// String lists the counts in words, such as "2 hidden messages, 1 summary".
func (l LeftOut) String() string {
	var counts []string
	for _, wording := range wordings {
		if count := l[wording.kind]; count == 1 {
			counts = append(counts, "1 "+wording.one)
		} else if count > 1 {
			counts = append(counts, chat.Number(count)+" "+wording.many)
		}
	}
	return strings.Join(counts, ", ")
}
