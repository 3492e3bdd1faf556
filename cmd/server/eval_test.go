package main

import (
	"regexp"
	"strconv"
	"testing"

	"precis/internal/lab"
)

func TestEvalFindsTheFactsWithAndWithoutEmbeddings(t *testing.T) {
	t.Parallel()
	script, embedder := lab.NewScript(t, lab.StartTiny(t, "smollm2", 4096)), lab.StartEmbedder(t)
	output := string(lab.Must(program("eval", "--engine", script.URL, "--embeddings", embedder.URL, "--cases", "seen", "--arms", "summary,precis,precis-words").Output())(t))
	inPrompt := map[string]int{}
	for _, row := range regexp.MustCompile(`(?m)^(\S+) +0% \S+ +(\d+)%`).FindAllStringSubmatch(output, -1) {
		inPrompt[row[1]] = lab.Must(strconv.Atoi(row[2]))(t)
	}
	lab.True(t, inPrompt["precis"] >= 95 && inPrompt["precis-words"] >= 80 && inPrompt["precis-words"] < inPrompt["precis"] && inPrompt["summary"] < 20, "%s", output)
}
