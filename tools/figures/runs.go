package main

import (
	"context"
	"encoding/json"
	"fmt"
	"iter"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// recording is a coding agent's run, as an agent with a tool for its shell would send it.
type recording struct {
	name     string
	source   source
	messages []chat.Message
}

var shellTool = json.RawMessage(`[{"type":"function","function":{"name":"bash",` +
	`"description":"Runs a command in the shell.",` +
	`"parameters":{"type":"object","properties":{"command":{"type":"string"}},"required":["command"]}}}]`)

// recordings returns the runs that --runs chooses.
func (s *setup) recordings(ctx context.Context) (all []recording, _ error) {
	var known []string
	for _, file := range s.sources.runs {
		name := strings.TrimSuffix(path.Base(file.Path), trajectorySuffix)
		known = append(known, name)
		if len(s.runs) > 0 && !slices.ContainsFunc(s.runs, func(part string) bool { return strings.Contains(name, part) }) {
			continue
		}
		content, err := s.read(ctx, file)
		if err != nil {
			return nil, err
		}
		all = append(all, recording{name: name, source: file, messages: readTrajectory(content)})
	}
	if all == nil {
		return nil, checkAmong(known, "run", s.runs...)
	}
	return all, nil
}

var shellBlock = regexp.MustCompile("(?s)```bash\\s*\n(.*?)\n```")

// readTrajectory turns a reply's shell block into a call, and the next message into its result. The agent runs
// nothing for a reply with several blocks, or none, so that stays text and its complaint a user's message.
func readTrajectory(content []byte) (messages []chat.Message) {
	var awaited string
	for i, recorded := range gjson.GetBytes(content, "messages").Array() {
		m := chat.Message{Role: chat.Role(recorded.Get("role").Str), Text: recorded.Get("content").Str}
		if awaited != "" {
			m.Role, m.CallID, awaited = chat.Tool, awaited, ""
		}
		if blocks := shellBlock.FindAllStringSubmatch(m.Text, -1); m.Role == chat.Assistant && len(blocks) == 1 {
			awaited = fmt.Sprint("call_", i)
			m.Text = strings.TrimSpace(strings.Replace(m.Text, blocks[0][0], "", 1))
			m.Calls = []chat.Call{{ID: awaited, Name: "bash", Arguments: shellArguments(blocks[0][1])}}
		}
		messages = append(messages, m)
	}
	return messages
}

// shellArguments leaves signs such as & as they are, as a model does.
func shellArguments(command string) string {
	var arguments strings.Builder
	encoder := json.NewEncoder(&arguments)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(object{"command": command}) // it is a string
	return strings.TrimSpace(arguments.String())
}

// steps yields the history of each request, and the reply that it got.
func (r recording) steps() iter.Seq2[[]chat.Message, chat.Message] {
	return func(yield func([]chat.Message, chat.Message) bool) {
		for i, m := range r.messages {
			if m.Role == chat.Assistant && !yield(r.messages[:i:i], m) {
				return
			}
		}
	}
}

// sight is how much of what an agent's calls needed was in its prompts.
type sight struct{ Needed, InView int }

const sightRule = "*In view* is the share of the paths, names and figures which the next call used, and had met " +
	"before, that were in the prompt."

// A literal is a word that cannot be guessed: six characters or more, with a digit, dot, slash or underscore inside.
var (
	longWord    = regexp.MustCompile(`\w[\w./-]{4,}\w`)
	literalSign = regexp.MustCompile(`[\d./_]\w`)
)

// see counts the literals of a reply's command that are in its history, and those of them that a prompt has.
func (s *sight) see(history []chat.Message, reply chat.Message, prompt string) {
	literals := longWord.FindAllString(commandOf(reply), -1)
	slices.Sort(literals)
	for _, literal := range slices.Compact(literals) {
		has := func(m chat.Message) bool { return strings.Contains(m.WithCalls(), literal) }
		if literalSign.MatchString(literal) && slices.ContainsFunc(history, has) {
			s.Needed++
			if strings.Contains(prompt, literal) {
				s.InView++
			}
		}
	}
}

func commandOf(reply chat.Message) string {
	if reply.Calls == nil {
		return ""
	}
	return gjson.Get(reply.Calls[0].Arguments, "command").Str
}

func (s *sight) add(more sight) {
	s.Needed += more.Needed
	s.InView += more.InView
}

func (s sight) share() string {
	if s.Needed == 0 {
		return "-"
	}
	return fmt.Sprintf("%.3f", ratio(s.InView, s.Needed))
}

func ratio(a, b int) float64 { return float64(a) / float64(b) }
