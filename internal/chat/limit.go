package chat

import "strings"

// MaxSetup is the size in bytes of the largest system prompt with its tools: about a million tokens.
// They are counted by the engine, which takes a second for each megabyte.
const MaxSetup = 4 << 20

// CheckSize refuses a setup past MaxSetup.
func (s *Setup) CheckSize() error {
	if len(s.System)+len(s.Tools) > MaxSetup {
		return Errorf(CodeTooLarge,
			"The system prompt and tools may have %d MB together. Shorten the system prompt, or offer fewer tools.",
			MaxSetup>>20)
	}
	return nil
}

// MoreValues reports whether a JSON text holds more than most values, at any depth. A decoder allocates a hundred bytes
// for a value of two, so a limit on size alone does not bound its memory.
func MoreValues(text string, most int) bool {
	if strings.Count(text, ",")+strings.Count(text, "[")+strings.Count(text, "{") <= most {
		return false
	}
	values := 0
	quoted := false
	for i := 0; i < len(text) && values <= most; i++ {
		c := text[i]
		startsValue := c == ',' || c == '[' || c == '{'
		switch {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case !quoted && startsValue:
			values++
		}
	}
	return values > most
}
