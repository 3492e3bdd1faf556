package window

// Most chat templates render neither a result's error flag nor a speaker's name, so a view says them in words.
// Each label follows from its message and those before it alone, and so never changes once it is cached.

import (
	"strings"

	"precis/internal/chat"
)

const (
	speakerOpening = "[Message from " // a small model copies a label such as "[Speaker: Ann]" into its reply
	voiceOpening   = "[Speaker of the replies "
)

// label puts before m's text what only its other fields say. The log has it as original.
func (v *View) label(m, original *chat.Message) {
	m.Text = SpeakerLabel(m) + m.Text
	if m.Failed && !v.Model.API.FlagsErrors {
		m.Failed = false
		if saysSo := !v.Setup.Proxied && hasErrorLine(original.Text); !saysSo {
			m.Text = asFailure(m.Text)
		}
	}
}

// asFailure returns the text of a result that failed. It is a plain sentence, since a small model reads past a label in
// brackets. Imitating it gains nothing: a result could only claim its own failure.
func asFailure(text string) string {
	if strings.TrimSpace(text) == "" {
		return "The call failed."
	}
	return "The call failed with this error: " + text
}

// hasErrorLine reports whether a result has the line with which the chat's own tools fail.
func hasErrorLine(text string) bool {
	const opening = "Error: "
	return strings.HasPrefix(text, opening) || strings.Contains(text, "\n"+opening)
}

// SpeakerLabel returns what names the speaker before m's text, or "" if that would tell nothing.
// A reply gets none, since a model would start its own with one; see shaper.noteNewVoice.
func SpeakerLabel(m *chat.Message) string {
	if m.Role != chat.User && m.Role != chat.System {
		return ""
	}
	name := speakerName(m)
	if name == "" || m.Text == "" || strings.HasPrefix(m.Text, m.Name+":") {
		return ""
	}
	return nameLabel(name)
}

func nameLabel(name string) string { return speakerOpening + name + "]\n" }

var withoutBrackets = strings.NewReplacer("[", "(", "]", ")")

// speakerName returns m's name in a form that cannot end its label, or "" if it only repeats the role.
func speakerName(m *chat.Message) string {
	const longest = 64 // characters, which is what OpenAI's API allows
	if m.Name == "" || strings.EqualFold(m.Name, string(m.Role)) {
		return ""
	}
	return withoutBrackets.Replace(chat.Line(m.Name, longest))
}

// noteNewVoice says before a reply that its speaker is not that of the last. One name alone is the model's own.
func (s *shaper) noteNewVoice(reply *chat.Message) {
	name := speakerName(reply)
	if name == "" || name == s.voice {
		return
	}
	if s.voice != "" {
		s.addNote(voiceOpening + "above: " + s.voice + ". From here on: " + name + "]")
	}
	s.voice = name
}

// noteSpeaker notes who speaks in m, a request. One without a name must not pass for more of the named one before it.
func (s *shaper) noteSpeaker(m *chat.Message) {
	name := speakerName(m)
	if last := s.last(); name == "" && s.speaker != "" && m.Text != "" && last != nil && last.Role == chat.User {
		m.Text = nameLabel(string(chat.User)) + m.Text
	}
	s.speaker = name
}
