// Package summary gets a summary out of a model: it words the request, splits a history that is too long for one,
// and checks what comes back. It does no I/O, and is handed its way of asking.
package summary

import (
	"cmp"
	"context"
	_ "embed" // the summariser's prompt
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/ledger"
	"precis/internal/compact/statement"
	"precis/internal/compact/tuning"
	"precis/internal/compact/window"
)

//go:embed summary.txt
var builtInPrompt string

const (
	tokensPerWord = 2   // generous, so that a model that keeps to its words stays within its tokens
	farTooMany    = 2   // times a bound: past any error of our estimate, so not worth a closer look
	causeLength   = 160 // characters of an engine's error that a marker shows
)

// Request is what the model is asked.
type Request struct {
	Messages []chat.Message
	Tools    json.RawMessage // there only so that the prompt extends the cached one
	OnTop    bool            // it does extend the cached one
	Tokens   int             // the most that the reply may take
	Choice   bool            // the reply is a judgement, and no prose
	Schema   json.RawMessage // of the reply, if that is to be JSON
}

// Writer writes the summary of one compaction.
type Writer struct {
	ladder.Task
	Model chat.Model // the one that writes
	// Cached says that this model has read the view, so that asking on top of it costs little.
	Cached bool
	Again  bool   // the summary in force is written again, and its statements stay
	Focus  string // what the user wants the summary to dwell on

	// Ask returns the model's reply, or ErrNoFit if the window cannot hold it with its request.
	Ask func(context.Context, Request) (chat.Message, error)
	// GiveUp, if set, is the error from Ask that ends the task, as the end of the context does.
	GiveUp error
	// Progress, if set, is told how many bytes of a history in pieces have been read.
	Progress func(read, total int)

	usage chat.Usage
}

// unusable is the reason why an answer is no summary.
type unusable string

func (u unusable) Error() string { return string(u) }

// ErrNoFit says that a request and its summary are too large for the window.
const ErrNoFit = unusable("the summary request did not fit the window")

// ErrBrokeOff says that a request failed after it may have been billed, so that it must not be sent again.
const ErrBrokeOff = unusable("the service's answer broke off")

// ErrNoAnswer says that the model refused, or that a service billed for no words. A second try would end the same.
const ErrNoAnswer = unusable("the model declined, or thought for as long as it could and wrote nothing")

// Write returns the summary with the user's statements, or the reason why no usable one came.
// It fails only if it is told to give up.
func (w *Writer) Write(ctx context.Context) (ladder.Summary, error) {
	text, err := w.write(ctx)
	summary := ladder.Summary{Text: text}
	switch {
	case err != nil:
		summary = Failed(err)
	case !w.Again: // if this fails, the user's passages are kept unsorted
		summary.Sorted, err = statement.Sort(ctx, w.View, w.Cut, w.askAbout)
	}
	if ctx.Err() != nil {
		return ladder.Summary{}, context.Cause(ctx)
	}
	if err != nil && errors.Is(err, w.GiveUp) {
		return ladder.Summary{}, err
	}
	if w.usage != (chat.Usage{}) {
		summary.Usage = &w.usage
	}
	return summary, nil
}

// Failed returns the outcome of a task that ended in err.
func Failed(err error) ladder.Summary {
	if errors.As(err, new(unusable)) {
		return ladder.Summary{Failure: err.Error()}
	}
	return ladder.Summary{Failure: "the engine failed twice at the summary (" + chat.Line(err.Error(), causeLength) + ")"}
}

// write asks on top of the cached prompt if that fits, and otherwise in pieces.
func (w *Writer) write(ctx context.Context) (string, error) {
	if w.Cut.SummaryTokens < tuning.MinSummary {
		return "", unusable("there was no room for a summary")
	}
	w.repairLedgers()
	if !w.Cached {
		return w.inPieces(ctx)
	}
	taken, read := w.Cut.Extent(w.View)
	for _, end := range []int{read, taken} {
		text, err := w.askTwice(ctx, func(instruction string) Request {
			return Request{Messages: w.View.Asking(end, instruction), Tools: w.View.Tools(), OnTop: true}
		})
		if !errors.Is(err, ErrNoFit) {
			return text, err
		}
	}
	return w.inPieces(ctx)
}

// repairLedgers keeps from the model the pieces of numbers in stored ledgers, which it would copy into its summary.
func (w *Writer) repairLedgers() {
	from := 0
	if inForce := w.View.Compaction; inForce != nil {
		from = inForce.Compaction.Cut
	}
	if path, changed := ledger.RepairFrom(w.View.Path, from); changed {
		w.View = window.Replay(path, w.View.Rules)
	}
}

// askTwice sends the request that build makes, and one more, for fewer words, if the first brings no usable summary.
func (w *Writer) askTwice(ctx context.Context, build func(instruction string) Request) (string, error) {
	words := min(w.View.Policy.SummaryWords, w.Cut.SummaryTokens/tokensPerWord)
	text, err := w.askOnce(ctx, build(w.instruction(words)))
	isFinal := slices.ContainsFunc([]error{ErrNoFit, ErrBrokeOff, ErrNoAnswer, w.GiveUp}, func(final error) bool {
		return errors.Is(err, final)
	})
	if err == nil || ctx.Err() != nil || isFinal {
		return text, err
	}
	return w.askOnce(ctx, build(w.instruction(words/2)))
}

func (w *Writer) askOnce(ctx context.Context, request Request) (string, error) {
	estimate := 0
	for _, m := range request.Messages {
		estimate += w.View.Count(m.Text)
	}
	if estimate > farTooMany*w.Model.Window {
		return "", ErrNoFit
	}
	request.Tokens = w.Cut.SummaryTokens
	reply, err := w.Ask(ctx, request)
	if err != nil {
		return "", err
	}
	w.usage.Add(reply.Usage)
	return w.check(request, reply)
}

// instruction returns the words that ask for a summary.
func (w *Writer) instruction(words int) string {
	wording := cmp.Or(strings.TrimSpace(w.View.Policy.SummaryPrompt), builtInPrompt)
	fill := strings.NewReplacer("{words}", strconv.Itoa(words), "{language}", language(w.View.Path))
	text := strings.TrimSpace(fill.Replace(wording))
	if w.Focus != "" {
		text = "Give most room to this: " + w.Focus + "\n" + text
	}
	return text
}

// check returns the summary in the reply to a request, within its bounds, or says why there is none.
func (w *Writer) check(request Request, reply chat.Message) (string, error) {
	written := withoutMarkup(reply.Text)
	whole := written
	if reply.Ending == chat.Cut {
		whole = withoutLastSentence(written)
	}
	_, piece, _ := strings.Cut(request.Messages[len(request.Messages)-1].Text, pieceOpening)
	own := withoutRepeats(withoutTranscript(whole, piece))
	text := withoutInventions(own, w.View)
	switch {
	case reply.Ending == chat.Refused:
		return "", ErrNoAnswer
	case len(reply.Calls) > 0 || unparsedCall.MatchString(written):
		return "", unusable("the model called a tool instead of summarising")
	case text != "":
		return w.Bound(text), nil
	case own != "":
		return "", unusable("the model's summary had figures that nobody gave")
	case whole != "":
		return "", unusable("the model copied the conversation instead of summarising")
	case reply.Ending == chat.Cut:
		return "", unusable("the model's summary ran past its limit before it had a whole sentence")
	case reply.Reasoning != "":
		return "", unusable("the model gave reasoning but no summary")
	}
	return "", unusable("the model gave an empty summary")
}
