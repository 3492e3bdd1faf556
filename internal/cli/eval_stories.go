package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/cli/eval"
	"precis/internal/compact/window"
	"precis/internal/text/plain"
)

// storyKind is a kind of evaluation: how its stories are generated, its arms, and its extra columns in the table.
type storyKind struct {
	generate func(seed int, empty *window.View) []eval.Story
	arms     []string
	legend   string
	columns  []column
}

type column struct {
	name string
	rate func(eval.Score) eval.Rate
}

var (
	rightColumn    = column{"right", func(s eval.Score) eval.Rate { return s.Right }}
	inPromptColumn = column{"in prompt", func(s eval.Score) eval.Rate { return s.InPrompt }}
	copiedColumn   = column{"copied", func(s eval.Score) eval.Rate { return s.Copied }}
)

// rightOf is the column of right answers to one kind of probe.
func rightOf(kind string) column {
	const maxNameLength = 14
	name := plain.Harmless(chat.Line(kind, maxNameLength))
	return column{name, func(s eval.Score) eval.Rate { return s.Kinds[kind] }}
}

var storyKinds = map[string]storyKind{
	"talk": {
		generate: func(seed int, empty *window.View) []eval.Story {
			chapter := empty.Model.Window * 2 / 5 // enough for a compaction to be worth making, and under the threshold
			return []eval.Story{eval.Tell(seed, chapter, empty.Count)}
		},
		arms:   eval.Arms,
		legend: `Pins, synonyms and unseen split "in prompt".`,
		columns: []column{
			{"pins", func(s eval.Score) eval.Rate { return s.Pins }},
			{"synonyms", func(s eval.Score) eval.Rate { return s.Synonyms }},
			{"unseen", func(s eval.Score) eval.Rate { return s.Unseen }},
		},
	},
	"steps": {
		generate: func(seed int, _ *window.View) []eval.Story { return []eval.Story{eval.Work(seed)} },
		arms:     eval.LoopArms,
		legend:   `Tried, failed and decided split "right".`,
		columns:  []column{rightOf("tried"), rightOf("failed"), rightOf("decided")},
	},
}

func chooseStory(name string, files []string) (storyKind, error) {
	kind, known := storyKinds[strings.ToLower(name)]
	switch {
	case !known:
		return kind, fmt.Errorf("there is no story %q; use talk, steps or jobs", name)
	case len(files) == 0:
		return kind, nil
	}
	return readStories(files)
}

// readStories reads all files before a model is asked, so that a bad last file does not fail the run after an hour.
func readStories(files []string) (storyKind, error) {
	const maxCategories = 8 // more would not fit a terminal
	var stories []eval.Story
	var categories []string
	for _, path := range files {
		story, err := readStory(path)
		if err != nil {
			return storyKind{}, err
		}
		stories = append(stories, story)
		for _, probeBody := range story.Probes {
			categories = append(categories, probeBody.Kind)
		}
	}
	kind := storyKind{
		generate: func(int, *window.View) []eval.Story { return stories },
		arms:     eval.FileArms,
		legend:   `"In prompt" is the questions that had all their evidence there, and "evidence" the passages that were.`,
		columns:  []column{{"evidence", func(s eval.Score) eval.Rate { return s.Evidence }}},
	}
	slices.Sort(categories)
	categories = slices.DeleteFunc(slices.Compact(categories), func(name string) bool { return name == "" })
	if 1 < len(categories) && len(categories) <= maxCategories {
		kind.legend += ` The categories split "right".`
		for _, name := range categories {
			kind.columns = append(kind.columns, rightOf(name))
		}
	}
	return kind, nil
}

func readStory(path string) (eval.Story, error) {
	file, err := os.Open(path)
	if err != nil {
		return eval.Story{}, err
	}
	story, err := eval.Read(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return story, fmt.Errorf("%s: %w", path, err)
	}
	return story, nil
}

// parseChoices splits a comma-separated list of known names. An empty list means all of them.
func parseChoices(known []string, list, noun string) ([]string, error) {
	if list == "" {
		return known, nil
	}
	chosen := strings.Split(strings.ToLower(strings.ReplaceAll(list, " ", "")), ",")
	for _, name := range chosen {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no %s %q; use %s", noun, name, strings.Join(known, ", "))
		}
	}
	return chosen, nil
}
