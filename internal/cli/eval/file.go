package eval

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/files/transfer"
	"precis/internal/text/plain"
	"precis/internal/text/words"
)

// maxFile is about a hundred times the size of the longest conversations in the public benchmarks.
const maxFile = 64 << 20

const fileForm = `{"messages": [{"role", "content"}, …], "probes": [{"question", "answer", "evidence": […]}, …]}`

// Read parses a file that has a user's own conversation and questions about it.
func Read(file io.Reader) (Story, error) {
	content, err := io.ReadAll(io.LimitReader(plain.Reader(file), maxFile+1))
	if err != nil {
		return Story{}, err
	}
	if len(content) > maxFile {
		return Story{}, fmt.Errorf("it is over %d MiB; split it into several files", maxFile>>20)
	}
	messages, err := readMessages(content)
	if err != nil {
		return Story{}, fmt.Errorf("%w; the form is %s", err, fileForm)
	}
	story := Story{Given: true, Chapters: [][]Turn{turnsOf(messages)}}
	var said strings.Builder
	for _, m := range messages {
		said.WriteString(withoutSpaces(m.Text))
	}
	for i, value := range gjson.GetBytes(content, "probes").Array() {
		probe, err := readProbe(value, messages)
		if err == nil {
			err = probe.checkEvidence(said.String())
		}
		if err != nil {
			return Story{}, fmt.Errorf("probe %d: %w", i+1, err)
		}
		story.Probes = append(story.Probes, probe)
	}
	if len(story.Probes) == 0 {
		return Story{}, errors.New("it has no probes; the form is " + fileForm)
	}
	return story, nil
}

func readMessages(content []byte) (messages []chat.Message, err error) {
	if syntax, bad := errors.AsType[*json.SyntaxError](json.Unmarshal(content, new(json.RawMessage))); bad {
		line := bytes.Count(content[:syntax.Offset], []byte("\n")) + 1
		return nil, fmt.Errorf("it is no valid JSON (line %d: %w)", line, syntax)
	}
	var oneLine bytes.Buffer // or an unindented message might be taken for a line of JSON Lines
	if err := json.Compact(&oneLine, content); err != nil {
		return nil, err
	}
	conversations := 0
	err = transfer.Read(&oneLine, func(c *transfer.Conversation, skipped error) error {
		if skipped == nil {
			conversations++
			_, messages = c.Active()
		}
		return skipped
	})
	if err == nil && conversations != 1 {
		err = fmt.Errorf("it has %d conversations, and not one", conversations)
	}
	return messages, err
}

func turnsOf(messages []chat.Message) (turns []Turn) {
	for _, m := range messages {
		if m.IsRequest() || turns == nil {
			turns = append(turns, Turn{})
		}
		last := &turns[len(turns)-1]
		last.Messages = append(last.Messages, m)
	}
	return turns
}

func readProbe(value gjson.Result, messages []chat.Message) (Probe, error) {
	p := Probe{
		Kind:     strings.TrimSpace(value.Get("category").String()),
		Question: strings.TrimSpace(value.Get("question").String()),
		answer:   strings.TrimSpace(value.Get("answer").String()),
	}
	for _, passage := range value.Get("evidence").Array() {
		if withoutSpaces(passage.String()) != "" {
			p.evidence = append(p.evidence, passage.String())
		}
	}
	switch {
	case p.Question == "":
		return p, errors.New(`it needs a "question"`)
	case p.answer == "":
		return p, errors.New(`it needs the right "answer"`)
	case len(p.evidence) == 0:
		return p, errors.New(`it needs "evidence": the passages of the conversation that give the answer`)
	}
	var sources []string
	for _, m := range messages {
		if slices.ContainsFunc(p.evidence, func(passage string) bool { return strings.Contains(m.Text, passage) }) {
			sources = append(sources, m.Text)
		}
	}
	if sources == nil {
		sources = p.evidence
	}
	p.plants = append(p.plants, exchange(strings.Join(sources, "\n"), "Understood."))
	return p, nil
}

func withoutSpaces(text string) string { return strings.Join(strings.Fields(text), "") }

var sentence = regexp.MustCompile(`.+?(?:[.!?]\s|[。！？]|\n|$)`)

// isIn reports whether at least half of a passage, by whole sentences, is in text, which must be without white space.
func isIn(passage, text string) bool {
	found := 0
	for _, s := range sentence.FindAllString(passage, -1) {
		if strings.Contains(text, withoutSpaces(s)) {
			found += len(withoutSpaces(s))
		}
	}
	return 2*found >= len(withoutSpaces(passage))
}

// evidenceIn counts the passages that are in a prompt.
func (p *Probe) evidenceIn(built string) (shown Rate) {
	built = withoutSpaces(built)
	for _, passage := range p.evidence {
		shown.add(isIn(passage, built))
	}
	return shown
}

// checkEvidence refuses a passage that is not in the conversation, since no prompt could then contain it.
func (p *Probe) checkEvidence(said string) error {
	const shownBytes = 60
	for _, passage := range p.evidence {
		if !isIn(passage, said) {
			return fmt.Errorf(`its evidence %q is in no message's "content"; copy it word for word`,
				chat.Line(passage, shownBytes))
		}
	}
	return nil
}

// agreesWith reports whether a reply has half of the right answer's words. Words of the question do not count, or
// repeating the question would pass.
func (p *Probe) agreesWith(reply string) bool {
	wanted := stems(p.answer)
	asked := stems(p.Question)
	if fresh := slices.DeleteFunc(slices.Clone(wanted), among(asked)); len(fresh) > 0 {
		wanted = fresh
	}
	missing := slices.DeleteFunc(slices.Clone(wanted), among(stems(reply)))
	return len(wanted) > 0 && 2*len(missing) <= len(wanted)
}

func among(all []string) func(string) bool {
	return func(stem string) bool { return slices.Contains(all, stem) }
}

// stopWords are ignored when answers are compared.
var stopWords = strings.Fields("a an and as at by for from he her his in is it of on or she the their they to was with")

// stems returns the first letters of each word, so that "dancing" matches "dance". A number stays whole.
func stems(text string) (all []string) {
	const letters = 4
	for word := range words.In(words.Fold(text)) {
		if slices.Contains(stopWords, word) {
			continue
		}
		if runes := []rune(word); len(runes) > letters && !strings.ContainsAny(word, "0123456789") {
			word = string(runes[:letters])
		}
		all = append(all, word)
	}
	slices.Sort(all)
	return slices.Compact(all)
}
