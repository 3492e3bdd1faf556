package findings_test

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/compact/findings"
	"precis/internal/lab"
)

func TestFindingsAreTheLinesThatBearOnTheTask(t *testing.T) {
	filler := strings.Repeat("Nothing much happened on that day, or on the next. ", 12)
	var rows strings.Builder
	for i := range 40 {
		fmt.Fprintf(&rows, "Ship %d is overdue\n", i)
	}
	task := findings.NewTask("Which ships are overdue, and who are their captains?")
	for name, c := range map[string]struct{ result, want string }{
		"labelled lines": {
			filler + "\nShip: Petrel\nState: on time\nCaptain: Ashgrove\n",
			"Ship: Petrel|State: on time|Captain: Ashgrove",
		},
		"a sentence amid prose": {filler + "The Petrel is 3.5 days overdue.", "The Petrel is 3.5 days overdue."},
		"JSON on one line": {
			`{"built":1974,"ship":"Petrel","log":"` + filler + `","overdue":true}`,
			`"ship":"Petrel"|"log":"Nothing much happened on that day, or on the next.|"overdue":true}`,
		},
		"each line once": {
			strings.Repeat("A ship passed by.\nThe sea was calm all night.\n", 15) + "Overdue: Petrel\n",
			"A ship passed by.|Overdue: Petrel",
		},
		"all of a short list": {
			"Ships to ask about\n\nPetrel\nSkua\nTern\nFulmar\nGannet\n",
			"Ships to ask about|Petrel|Skua|Tern|Fulmar|Gannet",
		},
		"two words of a long line": {
			filler + "The captain radioed that fog off the northern cape keeps his ship at anchor.",
			"The captain radioed that fog off the northern cape keeps his ship at anchor.",
		},
		"one word of a long line": {filler + "Fog off the northern cape kept a ship at anchor.", ""},
		"no field of the next record": {
			`[{"log":"` + filler + `","overdue":true},{"name":"Skua"}]`,
			`"overdue":true}`,
		},
		"not a few of many rows": {rows.String(), ""},
		"nothing to the point":   {filler, ""},
	} {
		found := task.In(c.result)
		lab.Equal(t, name, strings.Join(found, "|"), c.want)
		lab.AtMost(t, name+": bytes", len(strings.Join(found, "")), findings.Room(c.result))
	}
}

func TestALongTaskFindsNothingByChance(t *testing.T) {
	var task strings.Builder
	for i := range 300 {
		fmt.Fprint(&task, "w", i, " ")
	}
	result := strings.Repeat("w1 other w2\n", 100)
	lab.Equal(t, "for its start", len(findings.NewTask(task.String()[:40]).In(result)), 1)
	lab.Equal(t, "for all of it", len(findings.NewTask(task.String()).In(result)), 0)
}
