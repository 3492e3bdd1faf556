package prompt

import (
	"cmp"
	"context"
	_ "embed" // the summariser's prompt
	"errors"
	"slices"
	"strconv"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/window"
)

//go:embed summary.txt
var summaryPrompt string

// summariser writes the summary of one compaction.
type summariser struct {
	builder    *Builder
	job        Job
	view       *window.View
	cut        window.Cut
	background bool
	anew       bool   // it starts from the original messages
	focus      string // what the user wants it to dwell on
	usage      chat.Usage

	engine *engine.Client // and its model, that write the summary
	model  chat.Model
}

// unusable is the reason why an answer is no summary.
type unusable string

func (u unusable) Error() string { return string(u) }

const errNoFit = unusable("the summary request did not fit the window")

// compact gives c its summary, or a digest if no usable summary comes. It fails only if it is told to give up.
func (s *summariser) compact(ctx context.Context, c *chat.Compaction) error {
	summary, err := s.summarise(ctx)
	switch {
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case errors.Is(err, engine.ErrYielded):
		return err
	case errors.As(err, new(unusable)):
		c.Digest = err.Error()
	case err != nil:
		c.Digest = "the engine failed twice at the summary (" + chat.Line(err.Error(), 160) + ")"
	}
	if c.Summary = summary; c.Digest != "" {
		c.Summary = s.digest(s.previous(), s.taken())
	}
	if s.usage != (chat.Usage{}) {
		c.Usage = &s.usage
	}
	return nil
}

// summarise asks on top of the cached prompt if that fits, and otherwise in pieces.
func (s *summariser) summarise(ctx context.Context) (string, error) {
	if s.cut.SummaryTokens < window.MinSummary {
		return "", unusable("there was no room for a summary")
	}
	if err := s.choose(ctx); err != nil {
		return "", err
	} else if s.engine != s.builder.engine(s.job) || s.anew {
		return s.inPieces(ctx) // no cached prompt would serve
	}
	taken, read := s.view.Summarised(s.cut)
	for _, end := range []int{read, taken} {
		summary, err := s.ask(ctx, func(instruction string) engine.Request {
			return engine.Request{Messages: s.view.Asking(end, instruction), Tools: s.view.Tools()}
		})
		if !errors.Is(err, errNoFit) {
			return summary, err
		}
	}
	return s.inPieces(ctx)
}

func (s *summariser) choose(ctx context.Context) (err error) {
	if s.engine, s.model = s.builder.engine(s.job), s.view.Model; s.builder.Summaries != nil {
		s.engine = s.builder.Summaries
		s.model, err = s.engine.Model(ctx, "")
	}
	return err
}

// instruction returns the words that ask for a summary.
func (s *summariser) instruction(words int) string {
	fill := strings.NewReplacer("{words}", strconv.Itoa(words), "{language}", language(s.view))
	text := strings.TrimSpace(fill.Replace(cmp.Or(strings.TrimSpace(s.view.Policy.SummaryPrompt), summaryPrompt)))
	if s.focus != "" {
		text = "Give most room to this: " + s.focus + "\n" + text
	}
	return text
}

// taken returns the messages that the compaction takes out of the view.
func (s *summariser) taken() []window.Item {
	taken, _ := s.view.Summarised(s.cut)
	var items []window.Item
	for _, kept := range []*window.Item{s.view.Brief, s.view.Request} {
		if kept != nil && kept.Seq != s.cut.Request && kept.Seq != s.cut.Brief {
			items = append(items, *kept)
		}
	}
	return slices.DeleteFunc(append(items, s.view.Items[:taken]...), func(item window.Item) bool { return item.Original.Role == chat.Note })
}

func (s *summariser) previous() string {
	if s.view.Compaction == nil {
		return ""
	}
	return s.view.Compaction.Compaction.Summary
}

// ask sends the request that build makes, and one more, for fewer words, if the first brings no usable summary.
func (s *summariser) ask(ctx context.Context, build func(instruction string) engine.Request) (summary string, err error) {
	words := min(s.view.Policy.SummaryWords, s.cut.SummaryTokens/2)
	for _, words := range []int{words, words / 2} {
		summary, err = s.try(ctx, build(s.instruction(words)))
		if err == nil || ctx.Err() != nil || errors.Is(err, errNoFit) || errors.Is(err, engine.ErrYielded) {
			break
		}
	}
	return summary, err
}

func (s *summariser) try(ctx context.Context, request engine.Request) (string, error) {
	client, model := s.engine, s.model
	request.Model, request.Options = model.Name, s.options(request.Tools != nil)
	if s.estimate(request) > 2*model.Window {
		return "", errNoFit
	}
	size, err := client.Count(ctx, request)
	if err != nil {
		return "", err
	}
	if size += s.cut.SummaryTokens + request.Media()*model.PerMedia; size > model.Window {
		return "", errNoFit
	}
	reply, err := client.Complete(ctx, engine.Call{Request: request, Size: size, Background: s.background, Emit: s.progress, Owner: s.job.ID})
	if overflow := engine.Overflow(err); overflow != nil {
		client.Narrow(model, overflow.Window)
		return "", errNoFit
	} else if err != nil {
		return "", err
	}
	client.Time(model, reply.Usage)
	s.usage.Add(reply.Usage)
	return s.check(reply)
}

func (s *summariser) estimate(request engine.Request) (tokens int) {
	for _, m := range request.Messages {
		tokens += s.view.Count(m.Text)
	}
	return tokens
}

// options keeps of the job's options only the template's, which shape the cached prompt.
func (s *summariser) options(tools bool) engine.Options {
	options := shaping(s.job, engine.Options{"enable_thinking": false}).With(engine.Options{"max_tokens": s.cut.SummaryTokens, "temperature": 0.3, "repeat_penalty": 1.1})
	if s.view.Policy.CacheShift {
		options["n_cache_reuse"] = shiftedRun
	}
	if tools {
		options["tool_choice"] = "none"
	}
	return options
}

func (s *summariser) progress(d engine.Delta) {
	if d.Progress != nil {
		s.job.Log.Tell(News{Delta: &engine.Delta{Progress: d.Progress}})
	}
}

// check returns the summary in reply, within its bounds, or says why there is none.
func (s *summariser) check(reply chat.Message) (string, error) {
	text := withoutMarkup(reply.Text)
	switch {
	case len(reply.Calls) > 0 || looksLikeCall(text):
		return "", unusable("the model called a tool instead of summarising")
	case reply.Ending == chat.Cut:
		return "", unusable("the model's summary ran past its limit")
	case text == "" && reply.Reasoning != "":
		return "", unusable("the model gave reasoning but no summary")
	case text == "":
		return "", unusable("the model gave an empty summary")
	case s.view.Count(text) > 2*s.view.Policy.SummaryTokens:
		return "", unusable("the model's summary was far too long")
	}
	return s.bound(text), nil
}

// bound cuts text to the policy's characters and the plan's tokens, at a sentence where it can.
func (s *summariser) bound(text string) string {
	runes := []rune(text)
	kept := s.view.Fit(string(runes[:min(len(runes), s.view.Policy.SummaryChars)]), s.cut.SummaryTokens)
	return wholeSentences(text, len(kept))
}
