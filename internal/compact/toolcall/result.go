package toolcall

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"precis/internal/chat"
)

const (
	lookBack  = 12  // messages that show how a client's results look
	streak    = 3   // replies in a row that end in a command: a loop, even if no prompt teaches it
	manyLines = 12  // more than a person types in answer to a command
	lineBytes = 200 // bytes of a line that show whether it is a sentence
)

// NameResults makes an observation of each user message among added that a program wrote in answer to the reply
// before it. The entries are about to follow path. When in doubt a message stays the person's: a wrong guess that way
// costs room, and the other way it costs their words.
func NameResults(setup *chat.Setup, path, added []chat.Entry) {
	if len(setup.Tools) > len("[]") {
		return // such a client has a role for results
	}
	r := reader{system: setup.System, task: firstRequest(path, added)}
	for _, e := range path[max(len(path)-2*lookBack, 0):] {
		r.remember(&e)
	}
	for _, e := range added {
		if e.IsRequest() {
			e.Message.Tool = r.toolOf(e.Message.Text)
		}
		r.remember(&e)
	}
}

func firstRequest(paths ...[]chat.Entry) string {
	for _, path := range paths {
		if i := slices.IndexFunc(path, func(e chat.Entry) bool { return e.IsRequest() }); i >= 0 {
			return path[i].Message.Text
		}
	}
	return ""
}

// reader follows a conversation.
type reader struct {
	system, task string
	recent       []*chat.Message
}

func (r *reader) remember(e *chat.Entry) {
	if e.Kind == chat.KindMessage && e.Message.Role != chat.System {
		r.recent = append(r.recent[max(len(r.recent)-lookBack+1, 0):], e.Message)
	}
}

// toolOf returns the name of the action that the next user message answers, or "" if it is a person's.
func (r *reader) toolOf(text string) string {
	usesCalls := slices.ContainsFunc(r.recent, func(m *chat.Message) bool { return len(m.Calls) > 0 })
	if len(r.recent) == 0 || usesCalls || r.recent[len(r.recent)-1].Role != chat.Assistant {
		return ""
	}
	written, found := In(r.recent[len(r.recent)-1].Text)
	if !found || addressesUser(written.Name) || !r.answers(written, strings.TrimSpace(text)) {
		return ""
	}
	return strings.Clone(written.Name)
}

// addressesUser reports whether an action's name says that it hands the turn to the person.
func addressesUser(name string) bool {
	return nameHas(name, "ask", "question", "completion", "finish", "final", "answer", "respond", "response", "attachment")
}

// answers weighs how sure it is that a program runs the actions against how much text looks like a program's.
func (r *reader) answers(written Written, text string) bool {
	promptTeachesIt := strings.Contains(r.system, written.mark) || !written.plain && strings.Contains(r.task, written.mark)
	switch {
	case promptTeachesIt && written.plain:
		return isData(text) || looksLikeOutput(text) && !isQuestion(text)
	case promptTeachesIt:
		long := strings.Count(text, "\n") >= manyLines && !isQuestion(text)
		return looksLikeOutput(text) || !looksLikeProse(text) || long || r.hadBareResults()
	case written.plain:
		return false
	}
	return isData(text) || r.inLoop() && !looksLikeProse(text)
}

// hadBareResults reports whether the client puts no frame around its results, so that any text may be one.
func (r *reader) hadBareResults() bool {
	bare := 0
	for _, m := range r.recent {
		if m.IsResult() && !looksLikeOutput(strings.TrimSpace(m.Text)) {
			bare++
		}
	}
	return bare >= streak
}

// inLoop reports whether there has been a result lately, or the last few replies all ended in a command.
func (r *reader) inLoop() bool {
	commands := 0
	for _, m := range slices.Backward(r.recent) {
		if m.Role != chat.Assistant {
			continue
		}
		if written, found := In(m.Text); !found || written.plain {
			break
		}
		commands++
	}
	return commands >= streak || slices.ContainsFunc(r.recent, (*chat.Message).IsResult)
}

// isData reports whether text is nothing but JSON or elements, or is empty.
func isData(text string) bool {
	switch {
	case text == "":
		return true
	case text[0] == '<':
		return strings.HasSuffix(text, ">") && strings.Contains(text, "</")
	}
	return (text[0] == '{' || text[0] == '[') && json.Valid([]byte(text))
}

// outputOpening matches how a program opens a result: with a tag, a bracket, or a label of a word or two.
var outputOpening = regexp.MustCompile(`^(<\w|\[|\{|\w+( \w+)?:(\n| *\d| *$)|(?i:observation|output|result)s?:)`)

func looksLikeOutput(text string) bool {
	return text == "" || outputOpening.MatchString(chat.Head(text, lineBytes))
}

func isQuestion(text string) bool {
	return strings.HasSuffix(text, "?") || strings.HasSuffix(text, "？")
}

// looksLikeProse reports whether text starts with a line that is mostly plain words, or ends in a question.
func looksLikeProse(text string) bool {
	if looksLikeOutput(text) {
		return isQuestion(text)
	}
	first, _, _ := strings.Cut(chat.Head(text, lineBytes), "\n")
	words := strings.Fields(first)
	plain := 0
	for _, word := range words {
		if !strings.ContainsFunc(strings.TrimRight(word, ".,;:!?)"), isSymbol) {
			plain++
		}
	}
	return 2*plain > len(words) || isQuestion(text)
}

func isSymbol(r rune) bool {
	return r <= unicode.MaxASCII && !unicode.IsLetter(r) && r != '\'' && r != '-'
}
