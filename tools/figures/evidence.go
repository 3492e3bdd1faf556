package main

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/lab"
)

const evidenceWindow = 8192

// heldOut are the conversations of LoCoMo that recall was not tuned on.
var heldOut = []string{"44", "47", "48", "49", "50"}

// found is how much of some questions' evidence reached their prompts. Each number is a sum over the questions.
type found struct {
	Questions        int
	Precis           float64 // shares of a question's evidence
	Prompt, Computed int     // tokens
	// The same shares for each of the searches: for its hits alone, and with the newest turns too.
	Hits, WithNewest [len(searches)]float64
	Warnings         []string
}

func measureLoCoMo(ctx context.Context, s *setup, r *report) error {
	const every = 5
	conversations, err := s.locomo(ctx, orElse(s.conversations, heldOut))
	if err != nil {
		return err
	}
	if s.questions == 0 {
		for i := range conversations {
			conversations[i].keepEvery(every)
		}
	}
	return s.reportEvidence(ctx, r, "LoCoMo", s.sources.locomo, conversations)
}

func (c *conversation) keepEvery(step int) {
	var kept []question
	for some := range slices.Chunk(c.questions, step) {
		kept = append(kept, some[0])
	}
	c.questions = kept
}

func measureMemora(ctx context.Context, s *setup, r *report) error {
	conversations, err := s.memora(ctx, s.conversations)
	if err != nil {
		return err
	}
	r.printf("A model wrote these chats. Their questions are worded much like those that recall was tuned on.\n")
	return s.reportEvidence(ctx, r, "Memora", s.sources.memora, conversations)
}

func (s *setup) reportEvidence(ctx context.Context, r *report, set string, data any, all []conversation) error {
	if s.questions > 0 {
		spread(all, s.questions)
	}
	causes, err := s.scriptedCauses()
	if err != nil {
		return err
	}
	window := cmp.Or(s.window, evidenceWindow)
	var sum found
	defer func() { sum.report(r, describe(set, all), window) }()
	for _, c := range all {
		place := resultOf[found](s, strings.ToLower(set), causes, data, c.name, len(c.questions), s.questions, window)
		f, err := place.get(func() (found, error) {
			s.progress.Printf("The evidence in %s", c.name)
			return s.findEvidence(ctx, c, window)
		})
		if err != nil {
			return fmt.Errorf("conversation %s: %w", c.name, err)
		}
		sum.add(f)
	}
	return nil
}

func (s *setup) findEvidence(ctx context.Context, c conversation, window int) (f found, _ error) {
	var scope cleanups
	defer scope.run()
	p, err := s.startScripted(ctx, &scope, window)
	if err != nil {
		return f, err
	}
	reply := lab.Reply{Text: acknowledgement.Text}
	history := append(c.messages(), chat.Message{Role: chat.User, Text: "That is all for now."})
	if _, err := p.ask(ctx, chatRequest(history, stepTokens), reply); err != nil {
		return f, err
	}
	history = append(history, acknowledgement)
	if err := p.settle(ctx); err != nil {
		return f, err
	}
	index, err := newIndex(c.turns, func(text string) (int, error) { return p.engine.CountText(ctx, "", text) })
	if err != nil {
		return f, err
	}
	for _, q := range c.questions {
		asked := append(slices.Clip(history), chat.Message{Role: chat.User, Text: q.text})
		prompt, err := p.ask(ctx, chatRequest(asked, stepTokens), reply)
		if err != nil {
			return f, err
		}
		f.count(q, prompt, index)
	}
	f.Warnings = p.warnings()
	return f, nil
}

func (f *found) count(q question, prompt lab.Request, x *index) {
	f.Questions++
	f.Precis += q.evidenceIn(prompt.Text())
	f.Prompt += prompt.Prompt
	f.Computed += prompt.Computed
	for i, way := range searches {
		f.Hits[i] += q.evidenceIn(x.prompt(way, q.text, 0))
		f.WithNewest[i] += q.evidenceIn(x.prompt(way, q.text, prompt.Prompt-hitTokens))
	}
}

var sentenceEnd = regexp.MustCompile(`([.!?])\s+`)

// evidenceIn returns the share of the labelled turns that a prompt has. One counts if sentences that make half of it
// are there, word for word.
func (q question) evidenceIn(prompt string) float64 {
	prompt = squeezed(prompt)
	shown := 0
	for _, t := range q.evidence {
		there := 0
		for sentence := range strings.Lines(sentenceEnd.ReplaceAllString(t.text, "$1\n")) {
			if strings.Contains(prompt, squeezed(sentence)) {
				there += len(squeezed(sentence))
			}
		}
		if 2*there >= len(squeezed(t.text)) {
			shown++
		}
	}
	return ratio(shown, len(q.evidence))
}

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

func (f *found) add(more found) {
	f.Questions += more.Questions
	f.Precis += more.Precis
	f.Prompt += more.Prompt
	f.Computed += more.Computed
	for i := range searches {
		f.Hits[i] += more.Hits[i]
		f.WithNewest[i] += more.WithNewest[i]
	}
	f.Warnings = append(f.Warnings, more.Warnings...)
}

func (f found) report(r *report, chosen string, window int) {
	if f.Questions == 0 {
		return
	}
	mean := func(sum float64) string { return fmt.Sprintf("%.3f", sum/float64(f.Questions)) }
	r.printf("%d of %s, each on a branch of its own, in a window of %s.", f.Questions, chosen, chat.Number(window))
	r.printf("%s\nThe figure is the share of a question's labelled turns that were in the prompt.", scriptedNote)
	r.printf("Through Précis a prompt had %s tokens on average, of which the engine read %s anew.\n",
		chat.Number(f.Prompt/f.Questions), chat.Number(f.Computed/f.Questions))
	rows := [][]string{
		{"", "In a prompt of that size, with the newest turns", "In " + chat.Number(hitTokens) + " tokens of hits alone"},
		{"Précis", mean(f.Precis), ""},
	}
	for i, way := range searches {
		rows = append(rows, []string{way.name, mean(f.WithNewest[i]), mean(f.Hits[i])})
	}
	r.table(rows)
	r.warn(f.Warnings)
}
