package reading

import (
	"context"
	"strings"
	"unicode"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// Two kinds that mean more than a need.
const (
	comparison = "comparison" // it needs every document
	noRequest  = "text"       // it is a stretch of the document itself
)

// needs gives the need of each kind of request. A small model names a kind far more surely than it judges a need.
var needs = map[string]chat.Need{
	"chat":         chat.NeedNothing,
	"lookup":       chat.NeedPassages,
	"task":         chat.NeedPassages,
	"summary":      chat.NeedNotes,
	"list":         chat.NeedSearch,
	"count":        chat.NeedSearch,
	"review":       chat.NeedNotes,
	comparison:     chat.NeedNotes,
	"translation":  chat.NeedRewrite,
	"proofreading": chat.NeedRewrite,
	"rewrite":      chat.NeedRewrite,
}

const kindPrompt = "[Note from the chat program] The user has a long document. Name the kind of each request in one " +
	"word: lookup (of one fact or place), task, summary, list (of all of a kind), count, comparison, review, " +
	"translation, proofreading, rewrite, chat, or text (no request). Do not carry it out.\n\n"

// examples are put as turns. In one message, or under a schema, SmolLM3 3B gets two or three times as many wrong.
var examples = [][2]string{
	{"Who signed the lease?", "lookup"},
	{"Which people does it name?", "list"},
	{"We met in May. All went well.", noRequest},
	{"Why does it crash?", "lookup"},
	{"Put it into Spanish.", "translation"},
	{"How many orders are there?", "count"},
	{"Change the save button.", "task"},
	{"Hazme un resumen.", "summary"},
}

const (
	kindTokens  = 6   // hold any of the words
	judgedBytes = 300 // at each end of a request, that the model is shown
)

// kindOf returns the word with which the model names the kind of a request.
func kindOf(ctx context.Context, v *window.View, ask Ask, request string) (string, error) {
	var turns []chat.Message
	for _, example := range examples {
		turns = append(turns, quoted(example[0]), chat.Message{Role: chat.Assistant, Text: example[1]})
	}
	turns = append(turns, quoted(v.RequestText(chat.OneLine(chat.Ends(request, judgedBytes)), nil)))
	turns[0].Text = kindPrompt + turns[0].Text
	return askForWord(ctx, ask, Question{Turns: turns, Tokens: kindTokens, OnTop: true})
}

// askForWord returns the first word of the model's answer, in lower case, or "" if the engine refuses the question.
func askForWord(ctx context.Context, ask Ask, question Question) (string, error) {
	answer, err := ask(ctx, question)
	if isQuestionsFault(err) {
		return "", nil
	}
	for word := range strings.FieldsFuncSeq(answer.Text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		return strings.ToLower(word), err
	}
	return "", err
}

func quoted(request string) chat.Message {
	return chat.Message{Role: chat.User, Text: `"` + request + `"`}
}
