package main

import (
	"fmt"
	"path/filepath"
	"slices"

	"precis/internal/chat"
	"precis/internal/cli/eval"
)

var armMeanings = map[string]string{
	evidenceArm:   "The labelled evidence alone",
	truncationArm: "The oldest turns dropped",
	precisArm:     "Through Précis",
}

var summaryMeanings = map[string]string{
	byExcerpts: "No model wrote the summary: Précis listed excerpts, as it does when a model gives none.",
	byModel:    "The model wrote the summary.",
}

// report counts the questions that every arm has answered, and lists all replies in a file of their own.
func (e *exam) report(r *report, conversations []conversation) error {
	arms := e.asked
	whole := slices.DeleteFunc(slices.Clone(e.answered), func(q answered) bool { return len(q.replies) < len(arms) })
	timeless := slices.DeleteFunc(slices.Clone(whole), func(q answered) bool { return q.category == ofTime })
	r.printf("%d of %s, each asked on a branch of its own.", len(whole), describe("LoCoMo", conversations))
	r.printf("The model is %s, in a window of %s, at temperature 0 and with %d tokens for a reply.",
		e.model.name, chat.Number(e.model.window), answerTokens)
	r.printf("%s\n%s\n", summaryMeanings[e.summary], gradingRule)
	if len(whole) > 0 {
		reportArms(r, arms, whole, timeless)
		reportPairs(r, arms, whole, timeless)
	}
	var warnings []string
	for _, q := range whole {
		warnings = append(warnings, q.replies[precisArm].Warnings...)
	}
	r.warn(warnings)
	const file = "answers-replies.md"
	r.printf("That rule is rough, so read the replies in %s.\n", file)
	return writeWhole(filepath.Join(e.out, file), []byte(listReplies(e.answered)))
}

func reportArms(r *report, arms []string, whole, timeless []answered) {
	rows := [][]string{{"", "Right (95% interval)", "Without the questions of time", "Tokens in a prompt"}}
	for _, name := range slices.Backward(arms) {
		var tokens int64
		for _, q := range whole {
			tokens += q.replies[name].Prompt
		}
		mean := chat.Number(int(tokens) / len(whole))
		rows = append(rows, []string{armMeanings[name], rightIn(name, whole), rightIn(name, timeless), mean})
	}
	r.table(rows)
	r.printf("The evidence comes with the date of each turn. The conversation has one only where a session opens.\n")
}

func rightIn(arm string, questions []answered) string {
	rate := eval.Rate{Of: len(questions)}
	for _, q := range questions {
		if q.isRightIn(arm) {
			rate.Good++
		}
	}
	return fmt.Sprintf("%d of %d: %v", rate.Good, rate.Of, rate)
}

func (q answered) isRightIn(arm string) bool { return q.isRight(q.replies[arm].Text) }

func reportPairs(r *report, arms []string, whole, timeless []answered) {
	if len(arms) == 1 || !slices.Contains(arms, precisArm) {
		return
	}
	rows := [][]string{{"Précis beside", "Both right", "Only Précis", "Only the other", "Neither", "Exact sign test"}}
	for _, other := range arms[:len(arms)-1] {
		rows = append(rows,
			pairRow(armMeanings[other], pair(whole, other)),
			pairRow("The same, without the questions of time", pair(timeless, other)))
	}
	r.table(rows)
}

// pair compares Précis with another arm. Each question is a case with one check.
func pair(questions []answered, other string) eval.Paired {
	attempts := func(arm string) (all []eval.Attempt) {
		for _, q := range questions {
			all = append(all, eval.Attempt{Checks: []eval.Check{{Right: q.isRightIn(arm)}}})
		}
		return all
	}
	return eval.Pair(attempts(precisArm), attempts(other))
}

func pairRow(name string, p eval.Paired) []string {
	row := []string{name}
	for _, count := range []int{p.Both, p.OnlyFirst, p.OnlySecond, p.Neither} {
		row = append(row, fmt.Sprint(count))
	}
	return append(row, verdict(p))
}

func verdict(p eval.Paired) string {
	const significant = 0.05
	if p.Chance() < significant {
		return fmt.Sprintf("p = %.2g: unlikely to be chance", p.Chance())
	}
	return fmt.Sprintf("p = %.2g: could be chance", p.Chance())
}

func listReplies(questions []answered) string {
	var r report
	for _, q := range questions {
		r.printf("### %s\n", q.text)
		r.printf("Conversation %s, category %d. Labelled answer: %q\n", q.conversation, q.category, q.answer)
		for _, name := range answerArms {
			if got, asked := q.replies[name]; asked {
				r.printf("    %-10s  %-5s  %q", name, map[bool]string{true: "right", false: "wrong"}[q.isRightIn(name)], got.Text)
			}
		}
		r.printf("")
	}
	return r.String()
}
