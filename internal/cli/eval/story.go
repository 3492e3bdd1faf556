// Package eval tests what a model remembers of a long conversation under each way of making room.
package eval

import (
	"cmp"
	_ "embed" // the cases
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"

	"precis/internal/chat"
)

//go:embed cases.txt
var cases string

// Probe is a planted fact with its question.
type Probe struct {
	Set, Kind string
	Synonym   bool // the question has another word for its subject
	Question  string

	subject, value, outdated string
	answer                   string   // in place of those three, if it comes from a file
	evidence                 []string // the passages that give it
	inLoop                   bool
	plants                   [][]chat.Message // the turn that plants it, and then the one that corrects it
}

// Turn is a request with all that answers it.
type Turn struct {
	Messages []chat.Message
	Pinned   bool // the user pins the request
}

// Story is a conversation in chapters, after each of which it is compacted.
type Story struct {
	Loop     bool // it is one tool loop instead, in which room is made as it is needed
	Given    bool // it comes from a file, and room is made as it is needed too
	Chapters [][]Turn
	Probes   []Probe
}

// Compactions is the number of chapters.
const Compactions = 10

var (
	names = strings.Fields(`
		Biscuit Comet Juniper Marble Nutmeg Pebble Quartz Saffron Thistle Velvet Walnut Zephyr Acorn Bramble
		Cobalt Dune Ember Falcon Ginger Harvest Indigo Jasmine Kestrel Lotus Meadow Nectar Onyx Poppy Raven
		Sparrow Topaz Willow
	`)
	towns = strings.Fields(`
		Lisbon Krakow Bergen Seville Ghent Turin Galway Utrecht Leipzig Tampere Salzburg Bordeaux Dundee Malmo
		Verona Tallinn Porto Basel Bilbao Riga Graz Cardiff Aarhus Brno Dijon Zagreb
	`)

	topics = strings.Fields(`
		garden kitchen office library timetable newsletter website workshop holiday meeting budget server order
		trip project town shop
	`)
	chores  = strings.Fields(`tidy plan review simplify rearrange document photograph measure`)
	matters = []string{
		"the weather", "the time it takes", "what others expect", "the cost of materials",
		"the light", "the paperwork", "how many people come", "the name we give it",
	}
	advice = []string{
		"Start with the part of the %s that bothers you most, and leave %s for later.",
		"It helps to write down what the %s is for before you think about %s.",
		"Many people overthink the %s, when the real question is %s.",
		"Give the %s an hour a week, and keep an eye on %s.",
		"I would ask someone who knows the %s well, especially about %s.",
		"A short list will do for the %s, so long as it covers %s.",
	}
)

type teller struct {
	*rand.Rand
	used map[string]bool
}

func newTeller(seed int) teller {
	return teller{Rand: rand.New(rand.NewPCG(uint64(seed), 1)), used: map[string]bool{}}
}

func (t teller) pick(from []string) string { return from[t.IntN(len(from))] }

// value returns one that no other probe has, and that is no part of another.
func (t teller) value(sort string) string {
	for {
		v := fmt.Sprint(1000 + t.IntN(9000))
		if list := map[string][]string{"name": names, "town": towns}[sort]; list != nil {
			v = t.pick(list)
		}
		if t.used[v] {
			continue
		}
		t.used[v] = true
		if sort == "code" {
			return fmt.Sprintf("%c%c%s", 'A'+t.IntN(26), 'A'+t.IntN(26), v)
		}
		return v
	}
}

func exchange(request, reply string) []chat.Message {
	return []chat.Message{{Role: chat.User, Text: request}, {Role: chat.Assistant, Text: reply}}
}

func (t teller) smallTalk() []chat.Message {
	topic := t.pick(topics)
	reply := ""
	for range 3 + t.IntN(3) {
		reply += fmt.Sprintf(t.pick(advice), topic, t.pick(matters)) + " "
	}
	request := fmt.Sprintf("How would you %s the %s, given %s?", t.pick(chores), topic, t.pick(matters))
	return exchange(request, strings.TrimSpace(reply))
}

// logLines returns lines that no probe asks about.
func (t teller) logLines(count int) (lines []string) {
	for range count {
		lines = append(lines, fmt.Sprintf("%s: %s, still to %s", t.pick(topics), t.pick(matters), t.pick(chores)))
	}
	return lines
}

// reading is a turn in which a tool returns a file with line in it.
func (t teller) reading(line string) []chat.Message {
	lines := t.logLines(5)
	file := t.pick(topics) + ".log"
	lines = slices.Insert(lines, t.IntN(len(lines)), line)
	return []chat.Message{
		{Role: chat.User, Text: "Please look through " + file + "."},
		{Role: chat.Assistant, Calls: []chat.Call{{ID: "call", Name: "read_file", Arguments: `{"path":"` + file + `"}`}}},
		{Role: chat.Tool, CallID: "call", Tool: "read_file", Text: strings.Join(lines, "\n")},
		{Role: chat.Assistant, Text: "I have read it, and nothing in it is urgent."},
	}
}

// The columns of a line of cases.txt.
const (
	setColumn = iota
	kindColumn
	valueColumn
	plantColumn
	questionColumn
	subjectsColumn
	correctionColumn
)

// rows yields the columns of each line of a table that is no comment.
func rows(table string) iter.Seq[[]string] {
	return func(yield func([]string) bool) {
		for line := range strings.Lines(table) {
			if !strings.HasPrefix(line, "#") && !yield(strings.Split(strings.TrimSpace(line), " | ")) {
				return
			}
		}
	}
}

func (t teller) probes(row []string) (probes []Probe) {
	for subject := range strings.SplitSeq(row[subjectsColumn], ", ") {
		said, asked, synonym := strings.Cut(subject, "/")
		p := Probe{
			Set:      row[setColumn],
			Kind:     row[kindColumn],
			Synonym:  synonym,
			Question: strings.ReplaceAll(row[questionColumn], "{s}", cmp.Or(asked, said)),
			subject:  said,
			value:    t.value(row[valueColumn]),
		}
		fill := func(text string) string { return strings.NewReplacer("{s}", said, "{v}", p.value).Replace(text) }
		switch p.Kind {
		case "open":
			p.plants = append(p.plants, exchange("Is there anything else to see to?", fill(row[plantColumn])))
		case "result":
			p.plants = append(p.plants, t.reading(fill(row[plantColumn])))
		default:
			p.plants = append(p.plants, exchange(fill(row[plantColumn]), "Understood."))
		}
		if p.Kind == "correction" {
			p.outdated = p.value
			p.value = t.value(row[valueColumn])
			p.plants = append(p.plants, exchange(fill(row[correctionColumn]), "Understood."))
		}
		probes = append(probes, p)
	}
	return probes
}

// Tell makes the story of a seed. Each chapter has about so many tokens.
func Tell(seed, tokens int, count func(string) int) Story {
	t := newTeller(seed)
	story := Story{Chapters: make([][]Turn, Compactions)}
	for row := range rows(cases) {
		story.Probes = append(story.Probes, t.probes(row)...)
	}
	for i, at := range t.Perm(len(story.Probes)) {
		p := story.Probes[i]
		chapter := at % (Compactions - 1) // the last chapter only pushes the others out of view
		if len(p.plants) > 1 {
			chapter %= Compactions - 2
			later := chapter + 1 + t.IntN(Compactions-2-chapter)
			story.Chapters[later] = append(story.Chapters[later], Turn{Messages: p.plants[1]})
		}
		story.Chapters[chapter] = append(story.Chapters[chapter], Turn{p.plants[0], p.Kind == "pin"})
	}
	for i, turns := range story.Chapters {
		for size(turns, count) < tokens {
			turns = append(turns, Turn{Messages: t.smallTalk()})
		}
		t.Shuffle(len(turns), func(a, b int) { turns[a], turns[b] = turns[b], turns[a] })
		story.Chapters[i] = turns
	}
	return story
}

func size(turns []Turn, count func(string) int) (tokens int) {
	const perMessage = 5
	for _, turn := range turns {
		for _, m := range turn.Messages {
			tokens += count(m.Text) + perMessage
		}
	}
	return tokens
}
