package reading

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// Refusal is why the engine would not answer one question. It may well answer the next.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// ErrNoFit says that a question and its answer are too large for the window.
const ErrNoFit = Refusal("it did not fit the window")

func isQuestionsFault(err error) bool { return errors.As(err, new(Refusal)) }

// Reader goes through the text of the latest request's reading, part by part.
//
// For a rewrite, what the model writes for each part is the next stretch of the reply. Otherwise it takes notes on each
// part, from which it then writes one reply. Notes that are too long for that are read in turn, in another round.
//
// Each part is stored as soon as it is done, so a new Reader goes on where one has stopped. A part whose answer is cut
// short, or is far too short for a rewrite, is tried again in halves. If that does not help, the reply names it.
type Reader struct {
	View  *window.View
	Ask   Ask
	Store func(context.Context, chat.Entry) error
	// Say is given the reply of a rewrite, a stretch at a time and from its start. An error from it ends the reading.
	Say func(text string) error
	// Progress is told of each part before it is read.
	Progress func(Progress)
	// MayAnswer says that the notes may be the reply: nobody waits for a tool call or for JSON.
	MayAnswer bool

	reading *chat.Reading
	stored  []chat.Part // by an earlier Reader, and not yet gone over by this one
	failed  []chat.Part
	tokens  int // in a part
}

// Progress is how far a round has come.
type Progress struct {
	Part, Parts int // the second is an estimate
	Done, Left  int // bytes: those that this Reader has had read, and those still to come
}

// Outcome is what a reading has come to.
type Outcome struct {
	Answered bool        // Say has been given the whole reply; otherwise the notes are stored
	Failed   []chat.Part // the parts of which the notes lack something
}

// Read finishes the reading.
func (r *Reader) Read(ctx context.Context) (Outcome, error) {
	v := r.View
	progress := chat.ProgressOf(v.Path)
	r.reading, r.stored = progress.Reading, progress.Parts
	r.tokens = partTokens(v, r.reading.Need)
	texts := sourcesOf(v, r.reading)
	if r.tokens < minPart {
		return Outcome{}, chat.Errorf(chat.CodeTooLarge, "A window of %s leaves too little room to read in parts. "+
			"Start the engine with a larger one.", chat.Plural(v.Model.Window, "token"))
	}
	for round := 0; ; round++ {
		parts, err := r.readRound(ctx, round, texts)
		if err != nil || r.reading.Need == chat.NeedRewrite {
			return Outcome{Answered: true}, err
		}
		notes := notesOn(v, texts, parts)
		if v.Count(notes) <= v.DocumentBudget() {
			notes = cmp.Or(strings.TrimSpace(notes+Apology(r.failed...)), "No part has anything on the request.")
			return Outcome{Failed: r.failed}, r.Store(ctx, chat.Entry{Kind: chat.KindNotes, Notes: notes})
		}
		if round > 0 && 2*len(notes) > texts.bytes() {
			return r.endWithLongNotes(ctx, notes)
		}
		texts = sources{}.with("the notes", notes, chat.Span{End: len(notes)})
	}
}

// endWithLongNotes ends a reading whose notes do not shrink, as a long list does not. They are the answer, unless that
// must be the model's own; it then gets as much of them as fits, and it and the user are told so.
func (r *Reader) endWithLongNotes(ctx context.Context, notes string) (Outcome, error) {
	if r.MayAnswer {
		return Outcome{Answered: true}, r.Say(Apology(r.failed...) + strings.TrimSpace(notes))
	}
	cut := chat.Part{Where: "the notes on the text", Failure: "they do not fit the window"}
	failed := append(slices.Clip(r.failed), cut)
	apology := "\n" + strings.TrimSpace(Apology(failed...))
	notes = r.View.Fit(notes, r.View.DocumentBudget()-r.View.Count(apology)) + apology
	return Outcome{Failed: failed}, r.Store(ctx, chat.Entry{Kind: chat.KindNotes, Notes: notes})
}

// Apology returns the lines that name those of some parts that have failed.
func Apology(parts ...chat.Part) (lines string) {
	for _, part := range parts {
		if part.Failed() {
			lines += "[Not read in full: " + part.Where + ", since " + part.Failure + ".]\n\n"
		}
	}
	return lines
}

// readRound goes through some texts, and returns their parts. Those of a rewrite it says as they come.
func (r *Reader) readRound(ctx context.Context, round int, texts sources) ([]chat.Part, error) {
	var parts []chat.Part
	done := 0
	for offset, number := 0, 1; offset < texts.bytes(); number++ {
		var part chat.Part
		if len(r.stored) > 0 && r.stored[0].Round == round && r.stored[0].Start == offset && r.stored[0].Len() > 0 {
			part, r.stored = r.stored[0], r.stored[1:]
		} else {
			r.Progress(r.progressAt(texts, offset, number, done))
			var err error
			if part, err = r.readPart(ctx, texts, offset); err != nil {
				return nil, err
			}
			part.Round = round
			if err := r.Store(ctx, chat.Entry{Kind: chat.KindPart, Part: &part}); err != nil {
				return nil, err
			}
			done += part.Len()
		}
		offset = part.End
		parts = append(parts, part)
		if part.Failed() {
			r.failed = append(r.failed, part)
		}
		if r.reading.Need != chat.NeedRewrite {
			continue
		}
		if err := r.Say(part.Text + Apology(part)); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

func (r *Reader) partFrom(s *source, start, tokens int) chat.Span {
	part := s.partFrom(r.View, start, tokens)
	if bySection(r.View, r.reading.Need) {
		return s.toNextSection(r.View, part, minSection)
	}
	return part
}

func (r *Reader) progressAt(texts sources, offset, number, done int) Progress {
	s, start := texts.at(offset)
	size := r.partFrom(s, start, r.tokens).Len()
	usual := max((offset+size)/number, 1)
	left := texts.bytes() - offset
	return Progress{Part: number, Parts: number + (left-size+usual-1)/usual, Done: done, Left: left}
}

// readPart has the model go through the part that starts at one of the round's bytes.
func (r *Reader) readPart(ctx context.Context, texts sources, offset int) (chat.Part, error) {
	s, start := texts.at(offset)
	tokens := r.tokens
	for halvings := 0; ; halvings++ {
		span := r.partFrom(s, start, tokens)
		question := r.question(s, span)
		answer, err := r.Ask(ctx, question)
		if err != nil && !isQuestionsFault(err) {
			return chat.Part{}, err
		}
		part := chat.Part{Span: chat.Span{Start: offset, End: offset + span.Len()}, Where: s.where(span)}
		part.Text, part.Failure = r.check(span.In(s.text), answer, err)
		if !part.Failed() {
			r.tokens = min(r.tokens, max(tokens, r.tokens/2)) // what was too much here is likely to be so again
			part.Nothing, err = r.foundNothing(ctx, question, answer.Text)
			return part, err
		}
		tokens = r.View.Count(span.In(s.text)) / 2
		if halvings == maxHalvings || tokens < minPart {
			return part, nil
		}
	}
}

// foundNothing asks the model whether its note on a section is only that the section has nothing.
func (r *Reader) foundNothing(ctx context.Context, question Question, note string) (bool, error) {
	if !bySection(r.View, r.reading.Need) {
		return false, nil
	}
	question.Turns = append(question.Turns,
		chat.Message{Role: chat.Assistant, Text: r.View.RequestText(note, nil)},
		chat.Message{Role: chat.User, Text: verdictOrder})
	question.Tokens = verdictTokens
	verdict, err := askForWord(ctx, r.Ask, question)
	return verdict == "no", err
}

// check returns what can be used of the answer about a text, and why that is not all that was wanted.
func (r *Reader) check(text string, answer chat.Message, refusal error) (usable, failure string) {
	usable = strings.TrimSpace(window.AsWritten(answer.Text))
	rewrites := r.reading.Need == chat.NeedRewrite
	switch {
	case refusal != nil:
		return "", refusal.Error()
	case usable == "":
		failure = "the model wrote nothing"
	case answer.Ending == chat.Cut:
		failure = "the model's answer was cut short"
	case rewrites && r.View.Count(usable)*rewriteShrinkage < r.View.Count(text):
		failure = "the model left most of it out"
	}
	if rewrites && usable != "" { // the break between two parts is the original's
		usable += text[len(strings.TrimRightFunc(text, unicode.IsSpace)):]
	}
	return usable, failure
}

// CheckCost refuses a reading that a paid service would bill for more than the policy allows.
func CheckCost(v *window.View, r *chat.Reading) error {
	if !v.Model.Paid || !r.InParts() {
		return nil
	}
	tokens := 0
	for _, s := range sourcesOf(v, r) {
		tokens += v.Count(s.text)
	}
	if tokens <= v.Policy.PaidReading {
		return nil
	}
	return chat.Errorf(chat.CodeTooLarge,
		"This request needs all of a text of about %s, and a paid service is given at most %s to read in parts. "+
			"Raise the setting paid-reading, or ask about one thing in it.",
		chat.Plural(tokens, "token"), chat.Number(v.Policy.PaidReading))
}
