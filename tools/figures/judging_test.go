package main

import (
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/cli/eval"
	"precis/internal/lab"
)

func TestGrading(t *testing.T) {
	for _, c := range []struct {
		question, answer, reply string
		right                   bool
	}{
		{"What does Ida do?", "Dancing", "She dances.", true},
		{"What does Ida do?", "Dancing", "", false},
		{"What did she buy?", "a kayak and a tent", "A tent.", true},
		{"What did she buy?", "a kayak, a stove and a tent", "A tent and a map.", false},
		{"Which of Ida's boats sank?", "Ida's red boat", "Ida's boats sank.", false},
		{"Tea or coffee?", "Tea", "She takes tea.", true},
		{"When?", "3 May, 2021", "On May 3rd, 2021.", true},
		{"When?", "3 May, 2021", "On 30 May, 2021.", false},
		{"How many?", "Two", "She has 2.", true},
		{"Has she a dog?", "No", "No, a ferret.", true},
		{"Has she a dog?", "No", "Yes.", false},
		{"Whose?", "Zoë’s", "Zoe", true},
	} {
		lab.Equal(t, c.answer+" by "+c.reply, question{text: c.question, answer: c.answer}.isRight(c.reply), c.right)
	}
}

func TestATurnIsInThePromptIfHalfOfItIs(t *testing.T) {
	q := question{evidence: []turn{{text: "Hello! I painted my kayak turquoise."}, {text: "It leaks."}}}
	lab.Equal(t, "a greeting", q.evidenceIn("Hello!"), 0)
	lab.Equal(t, "one of two", q.evidenceIn("> I painted my\nkayak turquoise."), 0.5)
	lab.Equal(t, "both", q.evidenceIn("It leaks. I painted my kayak turquoise."), 1)
}

func TestOnlyLiteralsThatWereMetCanBeOutOfView(t *testing.T) {
	history := []chat.Message{{Text: "See src/main.go, parse_all and everything in a.c"}}
	command := "cat src/main.go src/main.go new_file.go a.c\ngrep parse_all everything"
	var s sight
	s.see(history, chat.Message{Calls: []chat.Call{{Arguments: shellArguments(command)}}}, "Only parse_all is here.")
	lab.Equal(t, "the sight", s, sight{Needed: 2, InView: 1})
}

func TestEachSearchKeepsToItsRuleAndItsRoom(t *testing.T) {
	turns := []turn{
		{text: "Which boats are red?"}, {text: "The kayak.", isUsers: true}, {text: "Tea?"},
		{text: "Red, red wine.", isUsers: true}, {text: "Tea."}, {text: "Goodbye."},
	}
	const ofATurn = hitTokens / 3
	x := lab.Must(newIndex(turns, func(string) (int, error) { return ofATurn, nil }))(t)
	prompt := func(way, newest int) string {
		return strings.ReplaceAll(x.prompt(searches[way], "Which boat is red?", newest), "\n", " | ")
	}
	lab.Equal(t, "plain", prompt(0, 0), "Which boats are red? | Red, red wine.")
	lab.Equal(t, "with neighbours", prompt(1, 0), "Which boats are red? | The kayak. | Red, red wine.")
	lab.Equal(t, "the user's", prompt(2, 0), "Red, red wine.")
	lab.Equal(t, "with the newest", prompt(0, 3*ofATurn), "Goodbye. | Tea. | Red, red wine. | Which boats are red?")
}

func TestJobsArePairedByAllTheirChecks(t *testing.T) {
	job := func(steps, results int) jobResult {
		return jobResult{Marks: map[string]eval.Marks{
			eval.Whole:  {Steps: eval.Rate{Good: 2, Of: 4}, Results: eval.Rate{Good: 1, Of: 2}},
			eval.Precis: {Steps: eval.Rate{Good: steps, Of: 4}, Results: eval.Rate{Good: results, Of: 2}},
		}}
	}
	var r report
	reportJobs(&r, []jobResult{job(4, 0), job(2, 2), job(3, 0), job(0, 2)})
	lab.Contains(t, r.String(), "| precis | 9 of 16 | 4 of 8 |", "| whole | 8 of 16 | 4 of 8 | 2; 1; 1 | p = 1: could be")
}
