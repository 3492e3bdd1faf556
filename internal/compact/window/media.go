package window

import (
	"bytes"
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
)

// omit takes out of m, the message numbered seq, what its request wants left out and what the model
// cannot take. A note stands in for each picture or file, so that one of them cannot fail every later request.
func (v *View) omit(m *chat.Message, seq int) {
	omissions := v.Setup.Omit
	if seq < omissions.ReasoningBefore && m.Role == chat.Assistant {
		m.DropReasoning()
	}
	insisted := omissions.InsistFrom > 0 && seq >= omissions.InsistFrom
	if m.Media == nil || insisted {
		return
	}
	var text strings.Builder
	var kept []json.RawMessage
	rest := m.Text
	for _, part := range m.Media {
		before, after, _ := strings.Cut(rest, chat.MediaMark)
		text.WriteString(before)
		rest = after
		if seq >= omissions.MediaBefore && v.mayTake(part) {
			text.WriteString(chat.MediaMark)
			kept = append(kept, part)
		} else {
			text.WriteString("[Left out, since this model cannot take it: " + mediaName(part) + "]")
		}
	}
	m.Text = text.String() + rest
	m.Media = kept
}

// mayTake reports whether a content part is worth sending. Where that is not known, the engine is left to refuse it.
func (v *View) mayTake(part json.RawMessage) bool {
	switch {
	case isKind(part, "image_url"):
		return v.Model.Vision
	case isKind(part, "file"):
		return v.Model.Estimated // llama-server takes none
	}
	return true
}

// isKind does not parse the part, which may have megabytes and is looked at for every count.
func isKind(part json.RawMessage, kind string) bool {
	return bytes.Contains(part, []byte(`"`+kind+`"`))
}

// mediaName says what a content part is.
func mediaName(part json.RawMessage) string {
	switch {
	case isKind(part, "image_url"):
		return "a picture (image)"
	case isKind(part, "input_audio"):
		return "a sound (audio)"
	case !isKind(part, "file"):
		return "a part of the type " + textMember(part, "type")
	}
	name := cmp.Or(textMember(part, "filename"), textMember(part, "file_id"))
	kind := "a file (document)"
	if bytes.Contains(part, []byte(`"data:application/pdf`)) {
		kind = "a PDF document"
	}
	if name == "" {
		return kind
	}
	return kind + ", " + name
}

// textMember returns the first text by that name in a JSON value, at any depth, as one short line.
func textMember(value json.RawMessage, name string) string {
	const longest = 120 // characters
	_, rest, _ := bytes.Cut(value, []byte(`"`+name+`"`))
	var text string
	_ = json.NewDecoder(bytes.NewReader(bytes.TrimLeft(rest, ": \t\r\n"))).Decode(&text) // what is no text stays empty
	return chat.Excerpt(text, longest)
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
