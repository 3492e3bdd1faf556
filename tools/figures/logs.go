package main

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"sort"
	"strings"

	"precis/internal/chat"
	"precis/internal/lab"
)

// failedBuild is a log, and the lines of it that are labelled as explaining the failure.
type failedBuild struct {
	log      string
	evidence []string
}

// kept is what the model was given of one log.
type kept struct {
	Precis, Tail float64 // shares of its evidence
	Tokens       int
}

func measureLogs(ctx context.Context, s *setup, r *report) error {
	causes, err := s.scriptedCauses()
	if err != nil {
		return err
	}
	window := cmp.Or(s.window, evidenceWindow)
	r.printf("Each log is the result of a tool's call, in a window of %s.", chat.Number(window))
	r.printf("The figures are the shares of its labelled lines that the model got.")
	r.printf("The tail has as many tokens as Précis gave, and no colours or clocks.\n")
	for _, set := range s.sources.logs {
		all, err := resultOf[[]kept](s, "logs", causes, set, window).get(func() ([]kept, error) {
			return s.sendLogs(ctx, set, window)
		})
		if err != nil {
			return err
		}
		rows := [][]string{{set.Name, "Précis", "The tail", "Tokens"}}
		var sum kept
		for i, k := range all {
			rows = append(rows, k.row(path.Base(set.Folders[i].Path), 1))
			sum = kept{sum.Precis + k.Precis, sum.Tail + k.Tail, sum.Tokens + k.Tokens}
		}
		r.table(append(rows, sum.row("**Mean**", len(all))))
	}
	return nil
}

// row returns the means of a sum over so many logs.
func (k kept) row(name string, logs int) []string {
	mean := func(sum float64) string { return fmt.Sprintf("%.3f", sum/float64(logs)) }
	return []string{name, mean(k.Precis), mean(k.Tail), chat.Number(k.Tokens / logs)}
}

func (s *setup) sendLogs(ctx context.Context, set logSet, window int) (all []kept, _ error) {
	var scope cleanups
	defer scope.run()
	p, err := s.startScripted(ctx, &scope, window)
	if err != nil {
		return nil, err
	}
	for _, folder := range set.Folders {
		s.progress.Printf("The log of %s", path.Base(folder.Path))
		files, err := s.readFolder(ctx, folder, logDxFiles)
		if err != nil {
			return nil, err
		}
		k, err := readLogDx(files[0], files[1]).send(ctx, p)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", folder.Path, err)
		}
		all = append(all, k)
	}
	return all, nil
}

func (b failedBuild) send(ctx context.Context, p *scripted) (kept, error) {
	call := chat.Call{ID: "call_1", Name: "bash", Arguments: shellArguments("./ci.sh")}
	request := chatRequest([]chat.Message{
		{Role: chat.System, Text: fmt.Sprintf("Build %.8s.", digest([]byte(b.log)))}, // so that it is a run of its own
		{Role: chat.User, Text: "Run the build, and mend whatever is wrong."},
		{Role: chat.Assistant, Calls: []chat.Call{call}},
		{Role: chat.Tool, CallID: call.ID, Text: b.log},
	}, stepTokens)
	request["tools"] = shellTool
	prompt, err := p.ask(ctx, request, lab.Reply{Text: acknowledgement.Text})
	if err != nil {
		return kept{}, err
	}
	count := func(text string) (int, error) { return p.engine.CountText(ctx, "", text) }
	tokens, err := count(prompt.Last())
	if err != nil {
		return kept{}, err
	}
	tail, err := tailOf(logNoise.ReplaceAllString(b.log, ""), tokens, count)
	return kept{Precis: b.evidenceIn(prompt.Last()), Tail: b.evidenceIn(tail), Tokens: tokens}, err
}

// logNoise matches colours and clocks, which a prompt may lack.
var logNoise = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]|\d{4}-\d\d-\d\dT[\d:.]+Z`)

// tailOf returns as many of a text's last lines as there are tokens for.
func tailOf(text string, tokens int, count func(string) (int, error)) (tail string, failure error) {
	lines := slices.Collect(strings.Lines(text))
	lines = lines[max(len(lines)-tokens, 0):] // each has a token at least
	first := sort.Search(len(lines), func(i int) bool {
		n, err := count(strings.Join(lines[i:], ""))
		failure = cmp.Or(failure, err)
		return n <= tokens
	})
	return strings.Join(lines[first:], ""), failure
}

// evidenceIn returns the share of the labelled lines that a text has whole, noise and spaces aside.
func (b failedBuild) evidenceIn(text string) float64 {
	text = squeezed(logNoise.ReplaceAllString(text, ""))
	shown, labelled := 0, 0
	for _, line := range b.evidence {
		line = squeezed(logNoise.ReplaceAllString(line, ""))
		if line == "" {
			continue
		}
		labelled++
		if strings.Contains(text, line) {
			shown++
		}
	}
	return ratio(shown, labelled)
}
