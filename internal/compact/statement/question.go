package statement

import (
	"context"
	"encoding/json"
	"errors"
	"slices"

	"precis/internal/chat"
)

// Question is a request to the model about the user's words.
type Question struct {
	Messages []chat.Message  // an instruction with worked examples, and then what is asked about
	Schema   json.RawMessage // of the reply, for an engine that can hold a model to one; nil for a few free words
	Tokens   int             // the most that the reply may take
}

// Ask returns the text of the model's reply to a question.
type Ask func(context.Context, Question) (string, error)

// ErrBadAnswer says that a reply answered nothing of its question.
var ErrBadAnswer = errors.New("the model did not sort the user's messages")

// maxItemBytes is the most bytes of a passage that the model reads.
const maxItemBytes = 600

// shown returns a passage on one line, so that no part of it can pass for another.
func shown(item string) string { return chat.OneLine(chat.Ends(item, maxItemBytes/2)) }

// fewShot asks about one item at a time, after examples that are turns of their own. All its requests start alike, so
// the engine reads the examples once.
type fewShot struct {
	instruction string
	examples    []string // items, each followed by its answer
}

// shortAnswer is the tokens of a few words.
const shortAnswer = 12

// ask returns the model's answer about an item, on one line.
func (f fewShot) ask(ctx context.Context, ask Ask, item string) (string, error) {
	question := Question{Tokens: shortAnswer}
	for i, text := range append(slices.Clone(f.examples), item) {
		role := chat.User
		if i%2 == 1 {
			role = chat.Assistant
		}
		question.Messages = append(question.Messages, chat.Message{Role: role, Text: text})
	}
	question.Messages[0].Text = f.instruction + "\n\n" + question.Messages[0].Text
	reply, err := ask(ctx, question)
	return chat.OneLine(reply), err
}

// with returns f with one more example.
func (f fewShot) with(item, answer string) fewShot {
	f.examples = append(slices.Clone(f.examples), item, answer)
	return f
}
