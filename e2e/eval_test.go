package e2e

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"precis/internal/lab"
)

func TestEvalFindsTheFactsWithAndWithoutEmbeddings(t *testing.T) {
	t.Parallel()
	script := lab.NewScript(t, lab.StartTiny(t, lab.Pruned, 4096))
	script.Sort(lab.Sorts{"From now on": "rule", "Never let": "rule"})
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
	script := lab.NewScript(t, lab.StartTiny(t, lab.Pruned, 4096))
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

const ownStory = `{"messages": [
{"role": "user", "content": "The boat is called Möwe."}, {"role": "assistant", "content": "Noted."},
{"role": "user", "content": %q}, {"role": "assistant", "content": "I see."},
{"role": "user", "content": %q}, {"role": "assistant", "content": "I see."},
{"role": "user", "content": %q}, {"role": "assistant", "content": "I see."}],
"probes": [{"question": "What is the boat called?", "answer": "Möwe", "evidence": ["The boat is called Möwe."]}]}`

func TestEvalAsksAboutAFileHoweverItWasSaved(t *testing.T) {
	t.Parallel()
	script := lab.NewScript(t, lab.StartTiny(t, lab.Pruned, 2048))
	script.Answer(func(r lab.Request) lab.Reply {
		if strings.Contains(r.Text(), "Möwe") && !r.IsSummary() {
			return lab.Reply{Text: "It is the MÖWE."}
		}
		return lab.Reply{Text: "The boat is called something."}
	})
	r := lab.Seed(1)
	story := fmt.Sprintf(ownStory, r.Prose(700), r.Prose(700), r.Prose(700))
	wide := lab.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(story))(t)
	for _, content := range []string{story, "\uFEFF\r\n" + strings.ReplaceAll(story, "\n", "\r\n"), wide} {
		table := outputOf(t, "eval", "--engine", script.URL, "--arms", "truncation,precis", write(t, "own.json", content))
		rows := regexp.MustCompile(`(?m)^(\S+) +(\d+)% \S+ +(\d+)%`).FindAllStringSubmatch(table, -1)
		lab.Equal(t, "rows", len(rows), 2)
		lab.Equal(t, "right, and in the prompt", fmt.Sprint(rows[0][1:], rows[1][1:]), "[truncation 0 0] [precis 100 100]")
	}
}

func TestEvalNamesWhatIsWrongWithAFile(t *testing.T) {
	t.Parallel()
	const messages = `{"messages": [{"role": "user", "content": "Hello."}]`
	for content, want := range map[string]string{
		"":             "the form is",
		messages:       "the form is",
		messages + "}": "it has no probes",
		messages + `, "probes": [{"question": "Why?"}]}`:              `probe 1: it needs the right "answer"`,
		messages + `, "probes": [{"question": "Why?", "answer": 7}]}`: `probe 1: it needs "evidence"`,

		messages + ",\n\"probes\": [],}": "line 2",
		messages + `, "probes": [{"question": "Why?", "answer": 7, "evidence": ["Hi."]}]}`: `"Hi." is in no message`,
	} {
		lab.Contains(t, failureOf(t, "eval", write(t, "own.json", content)), "own.json", want)
	}
}
