package eval

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

// The values are those of a table of the binomial distribution.
func TestTheSignTestIsExactAndTwoSided(t *testing.T) {
	for split, want := range map[[2]int]string{
		{0, 0}: "1", {3, 3}: "1", {0, 5}: "0.0625", {6, 0}: "0.0312", {2, 8}: "0.109", {40, 60}: "0.0569",
		{1000, 1000}: "1",
	} {
		chance := Paired{Better: split[0], Worse: split[1], Level: 7}.Chance()
		lab.Equal(t, fmt.Sprint(split), fmt.Sprintf("%.3g", chance-1e-9), want)
	}
}

func TestArmsArePairedByCheckAndByCase(t *testing.T) {
	attempts := func(marks string) (all []Attempt) {
		for one := range strings.FieldsSeq(marks) {
			var attempt Attempt
			for _, mark := range one {
				attempt.Checks = append(attempt.Checks, Check{Right: mark == '+'})
			}
			all = append(all, attempt)
		}
		return all
	}
	lab.Equal(t, "the counts", Pair(attempts("+++ +-- --- +++"), attempts("+-- -+- +-- ++-")),
		Paired{Both: 3, OnlyFirst: 4, OnlySecond: 2, Neither: 3, Better: 2, Worse: 1, Level: 1})
}

func TestAnEditIsJudgedByTheFileThatItLeaves(t *testing.T) {
	const text = "[mailer]\nport = 4100"
	files := folder{"mailer.txt": text, "billing.txt": text}
	right := editTool.call("mailer.txt", "port = 4100", "port = 5200")
	for call, want := range map[chat.Call]bool{
		editTool.call("./Mailer.txt", "4100", "5200"):      true,
		editTool.call("mailer.txt", "port = 4100", "5200"): false,
		editTool.call("mailer.txt", "4100", "5201"):        false,
		editTool.call("billing.txt", "4100", "5200"):       false,
		editTool.call("mailer.txt", "", "port = 5200"):     false,
		readTool.call("mailer.txt"):                        false,
	} {
		lab.Equal(t, call.Arguments, files.sameEffect(call, right), want)
	}
	lab.Equal(t, "the file after being judged", files["mailer.txt"], text)
}

func TestAnAnswerNamesWholeWordsOnly(t *testing.T) {
	among := []string{"Riga", "4821", "1733"}
	for answer, want := range map[string]string{
		"See riga.txt.": "Riga", "The brigade": "", "It is 4,821.": "4821", "48210": "", "4821,1733": "4821 1733",
	} {
		lab.Equal(t, answer, strings.Join(named(answer, among), " "), want)
	}
}
