package eval

import (
	_ "embed" // the cases
	"fmt"
	"slices"
	"strings"

	"precis/internal/chat"
	"precis/internal/wire"
)

//go:embed steps.txt
var stepCases string

const (
	task     = "The nightly build is broken. Look round the project, try what you can, and get it to pass."
	lastWord = "The nightly build passes now."

	// The lines of a result. Together, the steps are a few times what a small window holds.
	plantedLines = 6
	readLines    = 18
	// readsBetween is how many steps that only read a file lie among the planted ones.
	readsBetween = 12
	// readsAfter push the last planted step out of view.
	readsAfter = 8
)

// The columns of a line of steps.txt, after those that cases.txt has too.
const (
	wordsColumn = iota + valueColumn + 1
	commandColumn
	endingColumn
	askedColumn
	stepSubjectsColumn
)

// Work makes the story of a seed in which an agent works alone: one task, and a long tool loop.
func Work(seed int) Story {
	t := newTeller(seed)
	story := Story{Loop: true}
	var steps []Turn
	for row := range rows(stepCases) {
		for subject := range strings.SplitSeq(row[stepSubjectsColumn], ", ") {
			probe := t.stepProbe(row, subject)
			story.Probes = append(story.Probes, probe)
			steps = append(steps, Turn{Messages: probe.plants[0]})
		}
	}
	steps = append(steps, t.reads(readsBetween)...)
	t.Shuffle(len(steps), func(a, b int) { steps[a], steps[b] = steps[b], steps[a] })
	opening := Turn{Messages: []chat.Message{{Role: chat.User, Text: task}}}
	closing := Turn{Messages: []chat.Message{{Role: chat.Assistant, Text: lastWord}}}
	story.Chapters = [][]Turn{slices.Concat([]Turn{opening}, steps, t.reads(readsAfter), []Turn{closing})}
	return story
}

func (t teller) stepProbe(row []string, subject string) Probe {
	p := Probe{Set: row[setColumn], Kind: row[kindColumn], subject: subject, value: t.value(row[valueColumn])}
	p.inLoop = true
	fill := strings.NewReplacer("{s}", subject, "{v}", p.value, `\n`, "\n").Replace
	p.Question = fill(row[askedColumn])
	result := strings.Join(append(t.logLines(plantedLines), fill(row[endingColumn])), "\n")
	p.plants = [][]chat.Message{step(fill(row[wordsColumn]), fill(row[commandColumn]), result)}
	return p
}

// reads returns steps that only read a file.
func (t teller) reads(count int) (steps []Turn) {
	for range count {
		topic := t.pick(topics)
		words := fmt.Sprintf("Let me read the notes on the %s.", topic)
		command := fmt.Sprintf("cat notes/%s-%s.txt", topic, t.pick(chores))
		steps = append(steps, Turn{Messages: step(words, command, strings.Join(t.logLines(readLines), "\n"))})
	}
	return steps
}

func step(words, command, result string) []chat.Message {
	call := chat.Call{ID: "call", Name: "bash", Arguments: string(wire.Encode(wire.Object{"command": command}))}
	return []chat.Message{
		{Role: chat.Assistant, Text: words, Calls: []chat.Call{call}},
		{Role: chat.Tool, CallID: call.ID, Tool: call.Name, Text: result},
	}
}
