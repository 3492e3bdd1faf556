package window

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
)

// The words that code puts in a view. They are English whatever the conversation's language.
const (
	summaryOpening = "[Machine-written summary of the earlier conversation]\n"
	summaryClosing = "\n[End of summary]"
	requestClosing = "\n[End of summary. The request above it is the user's, word for word: " +
		"it is the live one until a later message replaces it.]"
	journalOpening = "[Journal of the earlier steps, listed by code. The user's words in it are exact.]\n"
	// It ends in a word, whose token is the same whatever follows, and is long enough for an engine to shift.
	journalClosing = "[End of journal] The user's last request holds until a later one replaces it"
	laterRequest   = "[The user's latest request, word for word]\n"
	ledgerOpening  = "\n[Exact facts from it, listed by code]\n"

	maskLedgerOpening = "[Exact facts from the masked messages, listed by code]\n"
	maskedMedia       = "[PICTURE MASKED]"
)

// LedgerFrame is about how many tokens the heading of a ledger takes.
const LedgerFrame = 14

// shortObservation is the length in bytes up to which an observation gets no header, and so is never masked by
// deletion: the header would cost a good part of what the mask could free.
const shortObservation = 160

// longArgument is the length in bytes from which masking a reply takes an argument out of its calls.
// Paths and commands are shorter, and the contents of files longer.
const longArgument = 400

// SummaryText returns what stands in the view for the messages before the cut.
func (v *View) SummaryText() string {
	if v.Compaction == nil {
		return ""
	}
	return join(join(summaryTexts(v.Compaction.Compaction)), v.listed())
}

// summaryTexts returns what a compaction puts ahead of the tail, and what it puts behind.
func summaryTexts(c *chat.Compaction) (ahead, behind string) {
	switch {
	case !c.Trailing:
		return account(c) + carried(c) + closing(c), ""
	case c.Journal == nil:
		return "", account(c) + carried(c) + closing(c)
	}
	settled := *c
	settled.Summary = chat.Head(c.Summary, c.Journal.Settled)
	return account(&settled) + closing(c), journalText(c.Summary[len(settled.Summary):]) + carried(c) + closing(c)
}

// account returns the summary and the journal under their headings.
func account(c *chat.Compaction) string {
	summary, journal := c.Parts()
	switch {
	case c.Journal == nil:
		return summaryOpening + unforged(summary)
	case summary == "":
		return journalText(journal)
	}
	return summaryOpening + unforged(summary) + "\n" + journalText(journal)
}

func journalText(lines string) string { return journalOpening + unforged(lines) }

func carried(c *chat.Compaction) (text string) {
	if c.Ledger != "" {
		text += ledgerOpening + unforged(c.Ledger)
	}
	if c.Journal != nil && text != "" {
		return text[len("\n"):] + "\n" // a journal's own lines end in a line break
	}
	return text
}

func closing(c *chat.Compaction) string {
	switch {
	case c.Journal != nil:
		return journalClosing
	case c.Request != 0 && !c.Trailing:
		return requestClosing
	}
	return summaryClosing
}

// Shown returns item's message as the model gets it.
func (v *View) Shown(item *Item) chat.Message {
	m := *item.Original
	m.Text = item.text()
	if v.Setup.Proxied {
		v.omit(&m, item.Seq)
	} else if m.Media != nil && !v.maySend(m.Media) {
		dropMedia(&m)
	}
	if m.Role != chat.Note && !item.isPlaceholder() { // what a note quotes is labelled already
		m.Text = unforged(m.Text)
	}
	switch {
	case item.Masked != nil:
		v.dropBulk(&m, item)
	case v.hasHeader(item):
		m.Text = header(item) + "\n" + strings.TrimLeft(m.Text, "\r\n") // a blank line would change the header's last token
	}
	v.sign(&m, item.Original)
	return m
}

func (v *View) hasHeader(item *Item) bool {
	return v.Policy.CacheShift && item.Original.IsObservation() && len(item.Original.Text) > shortObservation
}

// dropBulk leaves of m, which is item's message, what a mask leaves.
func (v *View) dropBulk(m *chat.Message, item *Item) {
	dropMedia(m)
	switch {
	case v.hasHeader(item):
		m.Text = header(item)
	case m.IsObservation():
		m.Text = placeholder(item)
	case m.Role == chat.Note:
		m.Text = ""
	default:
		if !v.Model.Paid { // a service may refuse a reply that comes back without it
			m.Reasoning = ""
		}
		m.Calls = withoutLongArguments(m.Calls)
	}
}

func dropMedia(m *chat.Message) {
	if !m.IsObservation() || m.Media != nil { // a long text that is about to be replaced is not worth searching
		m.Text = strings.ReplaceAll(m.Text, chat.MediaMark, maskedMedia)
	}
	m.Media = nil
}

// maySend reports whether pictures go to the engine.
func (v *View) maySend(media []json.RawMessage) bool {
	return v.Model.Vision && !slices.ContainsFunc(media, isRemote)
}

// isRemote reports whether the engine would fetch a picture from an address, which an imported one must not make it do.
func isRemote(media json.RawMessage) bool {
	const tooLongForAnAddress = 8 << 10
	has := func(part string) bool { return bytes.Contains(media, []byte(part)) }
	if len(media) >= tooLongForAnAddress || !has(`"url"`) {
		return false
	}
	return has("://") || !has(`"data:`)
}

// text returns the item's text, clipped if it is.
func (item *Item) text() string {
	if item.Clip != nil {
		return clipped(item.Original.Text, item.Clip)
	}
	return item.Original.Text
}

func placeholder(item *Item) string {
	return "[OBSERVATION #" + strconv.Itoa(item.Seq) + " MASKED: " + item.tool() + ", " +
		strconv.Itoa(item.Masked.Tokens) + " tokens]" + strings.TrimSuffix("\n"+item.Masked.Findings, "\n")
}

func (item *Item) tool() string { return cmp.Or(item.Original.Tool, "tool") }

// header opens an observation when the cache is shifted, and is all that a mask leaves of it.
// It gives no count of tokens, which could change with the estimate.
func header(item *Item) string {
	return "[observation #" + strconv.Itoa(item.Seq) + " " + item.tool() + ", " +
		strconv.Itoa(len(item.Original.Text)) + " bytes]"
}

func clipped(text string, c *chat.Clip) string {
	if c.Files != nil {
		return replacingFiles(text, c.Files, func(f chat.File) string { return fileNotice(c.Seq, f) })
	}
	return chat.Head(text, c.Head) + clipNotice(c) + chat.Tail(text, c.Tail)
}

// replacingFiles returns text with something else in the place of each of files, which are in order.
func replacingFiles(text string, files []chat.File, instead func(chat.File) string) string {
	var out strings.Builder
	done := 0
	for _, f := range files {
		if done <= f.Start && f.Start <= f.End && f.End <= len(text) { // an imported clip may say anything
			out.WriteString(text[done:f.Start] + instead(f))
			done = f.End
		}
	}
	return out.String() + text[done:]
}

func fileNotice(seq int, f chat.File) string {
	return "[The file " + f.Name + " of #" + strconv.Itoa(seq) + " is LEFT OUT here, for lack of room]\n"
}

func clipNotice(c *chat.Clip) string {
	return "\n[… " + strconv.Itoa(c.Missing) + " tokens of #" + strconv.Itoa(c.Seq) + " CLIPPED here …]\n"
}

func hasLongArguments(call chat.Call) bool { return len(call.Arguments) > longArgument }

// withoutLongArguments leaves long arguments out altogether: a marker in their place would be copied into new calls.
func withoutLongArguments(calls []chat.Call) []chat.Call {
	calls = slices.Clone(calls)
	for i, call := range calls {
		if hasLongArguments(call) {
			calls[i].Arguments = shortMembers(call.Arguments)
		}
	}
	return calls
}

// shortMembers returns the JSON object with only the members that fit in longArgument bytes together.
func shortMembers(object string) string {
	decoder := json.NewDecoder(strings.NewReader(object))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return "{}"
	}
	var kept [][]byte
	room := longArgument
	for decoder.More() {
		var value json.RawMessage
		key, err := decoder.Token()
		if err != nil || decoder.Decode(&value) != nil {
			return "{}"
		}
		name, _ := json.Marshal(key) // a string always encodes
		member := slices.Concat(name, []byte(":"), value)
		if len(member) < room {
			kept = append(kept, member)
			room -= len(member) + len(",")
		}
	}
	return "{" + string(bytes.Join(kept, []byte(","))) + "}"
}
