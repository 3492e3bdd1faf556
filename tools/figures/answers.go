package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
)

// The arms of the figure, in the order in which they are asked. Other figures have the last one too.
const (
	evidenceArm   = "evidence"
	truncationArm = "truncation"
	precisArm     = "precis"
)

var answerArms = []string{evidenceArm, truncationArm, precisArm}

// Neither recall nor any prompt was tuned on these.
var answerConversations = []string{"49", "50"}

const (
	answerQuestions = 100
	answerWindow    = 4096
	answerTokens    = 48 // a small model says the question again before its answer
	questionTokens  = 64 // room for the longest question
)

// Every arm has this system prompt, and this exchange just before its question.
var (
	answerSystem = chat.Message{Role: chat.System, Text: "You answer questions about a conversation between two people."}
	answerCue    = []chat.Message{
		{Role: chat.User, Text: "Now I will ask about what was said. Give only the answer, in a few words."},
		{Role: chat.Assistant, Text: "Understood."},
	}
)

// reply is what the model said to one question in one arm. It is graded when it is reported.
type reply struct {
	Question, Text string
	Prompt         int64 // tokens
	Seconds        float64
	Warnings       []string `json:",omitempty"`
}

// answered is a question with its reply in each arm that has been asked.
type answered struct {
	question
	conversation string
	replies      map[string]reply
}

// exam puts questions to a real model.
type exam struct {
	*setup
	model    realModel
	asked    []string // the arms
	answered []answered
}

func measureAnswers(ctx context.Context, s *setup, r *report) error {
	conversations, err := s.locomo(ctx, orElse(s.conversations, answerConversations))
	if err != nil {
		return err
	}
	spread(conversations, cmp.Or(s.questions, answerQuestions))
	var scope cleanups
	defer scope.run()
	e := exam{setup: s}
	if e.asked, err = s.armsAmong(answerArms); err != nil {
		return err
	}
	if e.model, err = s.startModel(ctx, &scope, cmp.Or(s.window, answerWindow)); err != nil {
		return err
	}
	for _, c := range conversations {
		if err = e.examine(ctx, c); err != nil {
			break
		}
	}
	return errors.Join(err, e.report(r, conversations))
}

// examine asks all of a conversation's questions in one arm before the next, so that the engine reads each arm's
// history once. The slow arm comes last, where each of its replies completes a question.
func (e *exam) examine(ctx context.Context, c conversation) error {
	first := len(e.answered)
	for _, q := range mixed(c.questions) {
		e.answered = append(e.answered, answered{question: q, conversation: c.name, replies: map[string]reply{}})
	}
	for _, name := range e.asked {
		if err := e.examineArm(ctx, name, c, e.answered[first:]); err != nil {
			return fmt.Errorf("conversation %s, arm %s: %w", c.name, name, err)
		}
	}
	return nil
}

// arm is a way of showing the model a conversation.
type arm struct {
	history func(question) []chat.Message
	causes  []any // what a reply depends on, besides the model and the request
	ask     func(object) (reply, error)
}

func (e *exam) examineArm(ctx context.Context, name string, c conversation, questions []answered) error {
	var scope cleanups
	defer scope.run()
	a, err := e.arm(ctx, &scope, name, c)
	if err != nil {
		return err
	}
	for i, q := range questions {
		request := answerRequest(append(cued(a.history(q.question)), chat.Message{Role: chat.User, Text: q.text}))
		got, err := resultOf[reply](e.setup, "answers", e.model.causes, a.causes, request).get(func() (reply, error) {
			got, err := a.ask(request)
			got.Question = q.text
			if err == nil {
				e.progress.Printf("%s %s %d/%d, %.0f s: %q", c.name, name, i+1, len(questions), got.Seconds, got.Text)
			}
			return got, err
		})
		if err != nil {
			return err
		}
		q.replies[name] = got
	}
	return nil
}

func (e *exam) arm(ctx context.Context, scope *cleanups, name string, c conversation) (a arm, err error) {
	history := c.messages()
	a.history = func(question) []chat.Message { return history }
	a.ask = func(request object) (reply, error) { return askAt(ctx, e.model.client.URL, request) }
	switch name {
	case evidenceArm:
		a.history = question.evidenceAlone
	case truncationArm:
		history, err = e.newestThatFit(ctx, history)
	case precisArm:
		a.causes = []any{e.product(), e.summary}
		a.ask = e.throughPrecis(ctx, scope, history)
	}
	return a, err
}

// evidenceAlone has each labelled turn with its date, without which a question of time has no answer.
func (q question) evidenceAlone() []chat.Message {
	var lines []string
	for _, t := range q.evidence {
		lines = append(lines, t.datedLine())
	}
	return []chat.Message{{Role: chat.User, Text: strings.Join(lines, "\n")}, acknowledgement}
}

// newestThatFit drops the oldest exchanges, and no more than it must to leave room for a question and its reply.
func (e *exam) newestThatFit(ctx context.Context, history []chat.Message) ([]chat.Message, error) {
	const exchangeLength = 2
	for start := len(history); start >= exchangeLength; start -= exchangeLength {
		longer := append(cued(history[start-exchangeLength:]), chat.Message{Role: chat.User, Text: "?"})
		tokens, err := e.model.client.Count(ctx, engine.Request{Messages: longer, Options: withoutThinking})
		if err != nil || tokens+questionTokens+answerTokens > e.model.window {
			return history[start:], err
		}
	}
	return nil, errors.New("the whole conversation fits the window; choose a smaller one")
}

// throughPrecis returns what asks the proxy. That is started for the first question that has no result yet.
func (e *exam) throughPrecis(ctx context.Context, scope *cleanups, history []chat.Message) func(object) (reply, error) {
	var p *proxy
	return func(request object) (got reply, err error) {
		if p == nil {
			if p, err = e.tellPrecis(ctx, scope, history); err != nil {
				return got, err
			}
		}
		got, err = askAt(ctx, p.url, request)
		got.Warnings = p.warnings()
		return got, err
	}
}

// tellPrecis starts a proxy that has made room in a history and embedded it. Its data is kept with the results, so
// that a later run goes on with the same summary.
func (e *exam) tellPrecis(ctx context.Context, scope *cleanups, history []chat.Message) (*proxy, error) {
	e.progress.Printf("Précis reads the conversation")
	var flags []string
	if e.summary == byExcerpts {
		silent := lab.NewStandIn(scope, e.model.window)
		silent.Answer(func(lab.Request) lab.Reply { return lab.Reply{} })
		flags = []string{"--summary-engine", silent.URL}
	}
	cue := cued(history)
	request := answerRequest(cue[:len(cue)-1])
	request["max_tokens"] = 2 // the reply is not used
	data := e.placeOf("answers", e.model.causes, e.product(), e.summary, request)
	p, err := e.startProxy(ctx, scope, e.model.client.URL, data, flags...)
	if err != nil {
		return nil, err
	}
	if _, err := complete(ctx, p.url, request); err != nil {
		return nil, err
	}
	return p, p.settle(ctx)
}

func cued(history []chat.Message) []chat.Message {
	return slices.Concat([]chat.Message{answerSystem}, history, answerCue)
}

var withoutThinking = engine.Options{"chat_template_kwargs": object{"enable_thinking": false}}

func answerRequest(messages []chat.Message) object {
	return withoutThinking.With(chatRequest(messages, answerTokens)).With(object{"temperature": 0})
}

func askAt(ctx context.Context, url string, request object) (reply, error) {
	started := time.Now()
	answer, err := complete(ctx, url, request)
	return reply{
		Text:    strings.TrimSpace(answer.Get("choices.0.message.content").Str),
		Prompt:  answer.Get("usage.prompt_tokens").Int(),
		Seconds: time.Since(started).Seconds(),
	}, err
}
