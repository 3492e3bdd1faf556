package main

import (
	"regexp"
	"strconv"
	"testing"

	"precis/internal/lab"
)

func TestEvalFindsTheFactsWithAndWithoutEmbeddings(t *testing.T) {
	t.Parallel()
	script := lab.NewScript(t, lab.StartTiny(t, "smollm2", 4096))
	embedder := lab.StartEmbedder(t)
	output := outputOf(t, "eval", "--engine", script.URL, "--embeddings", embedder.URL, "--cases", "seen", "--arms",
		"summary,precis,precis-words")
	inPrompt := map[string]int{}
	for _, row := range regexp.MustCompile(`(?m)^(\S+) +0% \S+ +(\d+)%`).FindAllStringSubmatch(output, -1) {
		inPrompt[row[1]] = lab.Must(strconv.Atoi(row[2]))(t)
	}
	lab.Equal(t, "arms in the table", len(inPrompt), 3)
	lab.AtLeast(t, "percent of facts in the prompt", inPrompt["precis"], 95)
	lab.AtLeast(t, "the same without embeddings", inPrompt["precis-words"], 80)
	lab.Above(t, "what embeddings add", inPrompt["precis"]-inPrompt["precis-words"], 0)
	lab.Below(t, "the same with summaries alone", inPrompt["summary"], 20)
}

func TestEvalAsksAboutStepsThatWereFolded(t *testing.T) {
	t.Parallel()
	script := lab.NewScript(t, lab.StartTiny(t, "smollm2", 4096))
	script.Answer(func(lab.Request) lab.Reply { return lab.Reply{Text: "#12 bash(make) → ok"} })
	output := outputOf(t, "eval", "--engine", script.URL, "--story", "steps", "--arms", "summary,fold")
	inPrompt := map[string]int{}
	for _, row := range regexp.MustCompile(`(?m)^(\S+) +0% \S+ +(\d+)%.* 100% \S+$`).FindAllStringSubmatch(output, -1) {
		inPrompt[row[1]] = lab.Must(strconv.Atoi(row[2]))(t)
	}
	lab.Equal(t, "arms whose every answer is seen to be copied", len(inPrompt), 2)
	lab.AtLeast(t, "percent of facts in the journal", inPrompt["fold"], 85)
	lab.Below(t, "the same with summaries alone", inPrompt["summary"], 20)
}
