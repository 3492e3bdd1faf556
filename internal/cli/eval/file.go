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

// maxFile is some hundred times the longest conversations of the public benchmarks.
const maxFile = 64 << 20

const fileForm = `{"messages": [{"role", "content"}, …], "probes": [{"question", "answer", "evidence": […]}, …]}`

// Read returns the story in a file of someone's conversation, with questions about it.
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
		said.WriteString(squeezed(m.Text))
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
	var oneLine bytes.Buffer // or a message at the start of a line might pass for the next of some JSON Lines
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
		if squeezed(passage.String()) != "" {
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

func squeezed(text string) string { return strings.Join(strings.Fields(text), "") }

var sentence = regexp.MustCompile(`.+?(?:[.!?]\s|[。！？]|\n|$)`)

// isIn reports whether sentences that make up half of a passage are in a squeezed text, word for word.
func isIn(passage, text string) bool {
	found := 0
	for _, s := range sentence.FindAllString(passage, -1) {
		if strings.Contains(text, squeezed(s)) {
			found += len(squeezed(s))
		}
	}
	return 2*found >= len(squeezed(passage))
}

// evidenceIn counts the passages that are in a prompt.
func (p *Probe) evidenceIn(built string) (shown Rate) {
	built = squeezed(built)
	for _, passage := range p.evidence {
		shown.add(isIn(passage, built))
	}
	return shown
}

// checkEvidence refuses a passage that was never said, since no arm could then have it in its prompt.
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

// agreesWith reports whether a reply has half of the right answer's words. Those that the question has too do not
// count, or repeating it would do.
func (p *Probe) agreesWith(reply string) bool {
	wanted := roots(p.answer)
	asked := roots(p.Question)
	if fresh := slices.DeleteFunc(slices.Clone(wanted), among(asked)); len(fresh) > 0 {
		wanted = fresh
	}
	missing := slices.DeleteFunc(slices.Clone(wanted), among(roots(reply)))
	return len(wanted) > 0 && 2*len(missing) <= len(wanted)
}

func among(all []string) func(string) bool {
	return func(root string) bool { return slices.Contains(all, root) }
}

// fillers say nothing of whether an answer is right.
var fillers = strings.Fields("a an and as at by for from he her his in is it of on or she the their they to was with")

// roots returns the start of each word, so that "dancing" agrees with "dance". A number stays whole.
func roots(text string) (all []string) {
	const letters = 4
	for word := range words.In(words.Fold(text)) {
		if slices.Contains(fillers, word) {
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
