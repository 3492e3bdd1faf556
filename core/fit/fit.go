// Package fit keeps a conversation within a model's context window, and loses none of it.
//
// Add messages to a [History] as they are said, and call [History.Fit] for what to send. It clips huge tool results,
// masks old ones, and replaces old turns by a summary, each only when it must. Between those edits every prompt
// starts with the last one, so an engine's cache holds. It is the same loop that the Précis server runs.
package fit

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/recall"
	"precis/internal/compact/summary"
	"precis/internal/compact/window"
	"precis/internal/tokenizer/token"
)

const (
	defaultWindow = 8192
	minWindow     = 256 // less cannot hold a summary's frame, a request and a reply
)

// usualTemplate is what common chat templates add around each message, call and result, rounded up.
var usualTemplate = chat.Template{Tools: true, ParallelCalls: true, PerMessage: 5, PerCall: 12, PerObservation: 9}

// ErrTooLarge is wrapped by the error of a prompt that can never fit, whose text gives the numbers.
var ErrTooLarge = errors.New("the prompt cannot fit")

// Options describe the model. The zero value works.
type Options struct {
	// Window is the model's context in tokens, of which about an eighth is kept for the reply. Zero means 8,192.
	Window int
	// Overhead is the tokens that each request has besides its messages, such as tool schemas.
	Overhead int
	// Count returns the tokens in a text; see [Tokenizer]. Nil means an estimate that needs no vocabulary.
	// Results are remembered, so it must not change after the first call to Fit or Recall.
	Count func(text string) int
	// Summarise sends messages to a model and returns its reply of at most maxTokens. The messages fit the window,
	// and already ask for the summary, or after it for the user's messages to be sorted into rules, facts and the rest.
	// If it is nil, or fails twice, excerpts of the messages stand in.
	Summarise func(ctx context.Context, messages []Message, maxTokens int) (string, error)
}

// History is everything that was said in a conversation, with what has been done to make it fit.
// The zero value is empty and ready. It is not safe for concurrent use, and must not be copied once used.
type History struct {
	Options Options

	state state
	count func(string) int
	index recall.Index
	last  []Message // of the last prompt
}

// Prompt is what to send to the model.
type Prompt struct {
	// Messages suit the strictest chat template: one system message at most, first; user and assistant in turn;
	// and every call followed by its result.
	Messages []Message
	// Tokens is their size with the Overhead. The template's own tokens are estimated.
	Tokens int
	// Edited says that the prompt does not start with the last one, as after a mask or a summary.
	Edited bool
	// SummaryFailure, if not empty, says why this call put excerpts in place of a summary.
	SummaryFailure string
}

// Add appends messages, or none of them if one is not valid. A system message that comes first is the system prompt.
func (h *History) Add(messages ...Message) error {
	known := []Role{System, User, Assistant, Tool}
	for i, m := range messages {
		if !slices.Contains(known, m.Role) {
			return fmt.Errorf("fit: message %d has the role %q; use system, user, assistant or tool", i+1, m.Role)
		}
	}
	for _, m := range messages {
		if m.Role == System && h.state.System == "" && len(h.state.Log) == 0 {
			h.state.System = valid(m.Text)
			continue
		}
		said := m.toChat()
		if m.Role == Tool {
			said.Tool = h.toolOf(m.CallID)
		}
		h.state.Log = chat.Append(h.state.Log, chat.Said(said))
	}
	return nil
}

// toolOf returns the name of the tool that the last reply called under an id, or "".
func (h *History) toolOf(callID string) string {
	for _, e := range slices.Backward(h.state.Log) {
		if !e.IsReply() {
			continue
		}
		for _, call := range e.Message.Calls {
			if call.ID == callID {
				return call.Name
			}
		}
		break
	}
	return ""
}

// Fit returns the prompt for the model's next reply. Earlier passages that the newest message touches on, and that
// have left the prompt, are quoted near its end. After an error the history can be added to. A user's message that
// can never fit is taken out of it again, so that a shorter one can follow.
func (h *History) Fit(ctx context.Context) (Prompt, error) {
	view, err := h.view()
	if err != nil {
		return Prompt{}, err
	}
	frame := 2 * usualTemplate.PerMessage // around the system prompt, and to open the reply
	fixed := window.Load{Tools: h.Options.Overhead, System: h.count(h.state.System) + frame}
	if refusal := h.takeBack(view, fixed.Fixed()); refusal != nil {
		return Prompt{}, fmt.Errorf("fit: %w: %s", ErrTooLarge, refusal.Text)
	}
	var prompt Prompt
	l := ladder.Ladder{
		Fixed:     fixed.Fixed(),
		Count:     ladder.Estimating(fixed, 1),
		Summarise: h.summarise,
		Recall:    func(_ context.Context, view *window.View) []chat.Passage { return h.index.Unasked(view) },
		Store: func(_ context.Context, e chat.Entry) ([]chat.Entry, error) {
			h.state.Log = chat.Append(h.state.Log, e)
			if e.Compaction != nil {
				prompt.SummaryFailure = e.Compaction.Digest
			}
			return h.state.Log, nil
		},
		Decided: func(d ladder.Decision) {
			if d.Plan.Changes() && !d.Arrival { // a clip on arrival changes nothing that was sent
				prompt.Edited = true
			}
		},
		RejectedAt: h.state.RejectedAt,
	}
	fitted, err := l.Prepare(ctx, view)
	h.state.RejectedAt = l.RejectedAt
	if refusal, ok := errors.AsType[*chat.Error](err); ok && refusal.Code == chat.CodeTooLarge {
		return Prompt{}, fmt.Errorf("fit: %w: %s", ErrTooLarge, refusal.Text)
	}
	if err != nil {
		return Prompt{}, err
	}
	prompt.Messages = fromChat(fitted.View.Messages())
	prompt.Tokens = fitted.Load.Used
	extends := len(h.last) <= len(prompt.Messages) && slices.EqualFunc(h.last, prompt.Messages[:len(h.last)], same)
	prompt.Edited = prompt.Edited || !extends
	h.last = slices.Clone(prompt.Messages)
	return prompt, nil
}

func same(a, b Message) bool {
	return a.Role == b.Role && a.Text == b.Text && a.CallID == b.CallID && slices.Equal(a.Calls, b.Calls)
}

// takeBack removes the newest message if it is a request that can never fit, and returns why. The server would answer
// from a part of it, but a library has no way to tell its user so.
func (h *History) takeBack(view *window.View, fixed int) *chat.Error {
	last := chat.LastMessage(h.state.Log)
	if last == nil || !last.IsRequest() {
		return nil
	}
	tokens := view.SizeWithoutFiles(view.Request()).Unscaled()
	if tokens <= view.LargestRequest(fixed) {
		return nil
	}
	h.state.Log = chat.Append(h.state.Log, chat.Entry{Kind: chat.KindUndo, Target: last.Seq})
	return view.TooLarge(tokens, fixed)
}

func (h *History) view() (*window.View, error) {
	size := cmp.Or(h.Options.Window, defaultWindow)
	if size < minWindow {
		return nil, fmt.Errorf("fit: Window is %d; use at least %d tokens", size, minWindow)
	}
	if h.Options.Overhead < 0 {
		return nil, fmt.Errorf("fit: Overhead is %d; use 0 or more", h.Options.Overhead)
	}
	model := chat.Model{Window: size, Template: usualTemplate}
	if h.count == nil {
		count := h.Options.Count
		if count == nil {
			count = token.Usual().Count
		}
		h.count = token.AsSent(count, model.Template.Defuse)
	}
	rules := window.Rules{Model: model, Policy: window.Default(), Count: h.count}
	rules.Setup.System = h.state.System
	return window.Replay(h.state.Log, rules), nil
}

func (h *History) summarise(ctx context.Context, task ladder.Task) (ladder.Summary, error) {
	if h.Options.Summarise == nil {
		return ladder.Summary{Failure: "there is no Summarise function"}, nil
	}
	ask := func(ctx context.Context, request summary.Request) (chat.Message, error) {
		if h.size(request.Messages)+request.Tokens > task.View.Model.Window {
			return chat.Message{}, summary.ErrNoFit
		}
		text, err := h.Options.Summarise(ctx, fromChat(request.Messages), request.Tokens)
		return chat.Message{Role: chat.Assistant, Text: valid(text)}, err
	}
	writer := summary.Writer{Task: task, Model: task.View.Model, Cached: true, Ask: ask}
	return writer.Write(ctx)
}

// size returns the tokens in a request with these messages.
func (h *History) size(messages []chat.Message) int {
	var log []chat.Entry
	for _, m := range messages {
		log = chat.Append(log, chat.Said(m))
	}
	view := window.Replay(log, window.Rules{Model: chat.Model{Template: usualTemplate}, Count: h.count})
	return view.Size().Unscaled() + usualTemplate.PerMessage + h.Options.Overhead
}

// RecallTool is the schema, in OpenAI's shape, of a tool named "recall", with which a model opens a masked, clipped
// or summarised message by its number, or searches them. Answer its calls with [History.Recall].
const RecallTool = recall.Schema

// Recall answers a call to [RecallTool], whose arguments are such as {"number": 7} or {"query": "port"}.
// An error's text is meant for the model too.
func (h *History) Recall(arguments string) (string, error) {
	view, err := h.view()
	if err != nil {
		return "", err
	}
	return h.index.Answer(view, arguments)
}
