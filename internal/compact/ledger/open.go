package ledger

import (
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/toolcall"
)

// What was left open before a cut: calls that failed, and questions that got no answer.
const (
	maxOpen        = 3   // of each; older ones have usually been overtaken
	callLength     = 90  // characters: enough for a command or a path
	questionLength = 120 // characters: a sentence
	failureBytes   = 80  // bytes at either end of a result, where a tool says that it failed
)

// failure matches how tools that set no flag say that they failed.
var failure = regexp.MustCompile(`(?i)^\s*(error|traceback)\b|(exit(ed with)?|return) ?(code|status)\W{0,3}[1-9]`)

// Failed reports whether a result, which may be nil, says that its call failed.
func Failed(result *chat.Message) bool {
	if result == nil {
		return false
	}
	ends := chat.Head(result.Text, failureBytes) + "\n" + chat.Tail(result.Text, failureBytes)
	return result.Failed || failure.MatchString(ends)
}

// failures returns the last few calls before the cut that failed and have not been made again, the newest first.
func (l Ledger) failures() (lines []string) {
	results := map[string]*chat.Message{} // by the id of their call
	madeLater := map[string]bool{}
	for e := range chat.NewestMessages(l.Path) {
		if len(lines) >= maxOpen {
			break
		}
		if e.Message.IsResult() {
			results[e.Message.CallID] = e.Message
		}
		if !e.IsReply() {
			continue
		}
		for _, call := range toolcall.Calls(e.Message) {
			text := call.Name + " " + chat.Excerpt(call.Arguments, callLength)
			if e.Seq < l.Cut && !madeLater[text] && Failed(results[call.ID]) {
				lines = append(lines, text)
			}
			madeLater[text] = true
		}
		clear(results)
	}
	return lines
}

// How a request for permission starts, and the first word of an answer to one.
var (
	asking = []string{
		"may i ", "shall i ", "should i ", "can i ", "do you want me ", "would you like me ", "is it ok",
		"puis-je ", "dois-je ", "voulez-vous ",
		"soll ich ", "darf ich ",
	}
	answering = []string{
		"yes", "yeah", "yep", "no", "nope", "ok", "okay", "sure", "go", "do", "don't", "please", "fine",
		"oui", "non",
		"ja", "nein",
	}
)

// unanswered returns, the newest first, the model's requests for permission before the cut that got no yes or no.
func (l Ledger) unanswered() (questions []string) {
	answered := false // by the user's next message
	for e := range chat.NewestMessages(l.Path) {
		if len(questions) == maxOpen {
			break
		}
		if e.IsRequest() {
			answered = isAnswer(e.Message.Text)
		}
		if !e.IsReply() || e.Seq >= l.Cut || answered {
			continue
		}
		if question, asks := permissionAsked(e.Message.Text); asks {
			questions = append(questions, question)
		}
	}
	return questions
}

func isAnswer(text string) bool {
	first, _, _ := strings.Cut(strings.ToLower(chat.Line(text, questionLength)), " ")
	return slices.Contains(answering, strings.Trim(first, ".,!:"))
}

// permissionAsked returns the last sentence of a reply, and reports whether it asks for permission.
func permissionAsked(reply string) (question string, asks bool) {
	reply = strings.TrimSpace(reply)
	if !strings.HasSuffix(reply, "?") {
		return "", false
	}
	sentences := chat.Sentences(reply[strings.LastIndexByte(reply, '\n')+1:])
	question = chat.Excerpt(sentences[len(sentences)-1], questionLength)
	lower := strings.ToLower(question)
	return question, slices.ContainsFunc(asking, func(cue string) bool { return strings.HasPrefix(lower, cue) })
}
