package eval

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"precis/internal/agent/tool"
	"precis/internal/chat"
	"precis/internal/engine"
)

const (
	// mostLooks is how often in a job the model may read a file out of turn, such as one that it has lost.
	mostLooks = 2
	// fewestFiles is the least number of padded files in any job, so no file is larger than this share of it.
	fewestFiles = 6
)

// play is one case as it runs. A job's script calls its methods. After an error they ask nothing more of the model.
//
// A wrong reply is counted, and the right one goes into the conversation in its place. So one slip does not void the
// rest, and every arm meets the same checks.
type play struct {
	Attempt
	teller
	files folder

	ctx     context.Context
	arm     arm
	replied func(chat.Message, string)
	pad     func(facts ...string) string
	calls   int
	err     error
}

func (c Case) play(ctx context.Context, arm arm, replied func(chat.Message, string)) *play {
	p := &play{teller: newTeller(c.Seed), files: folder{}, ctx: ctx, arm: arm, replied: replied}
	padder := newTeller(-c.Seed) // a source of its own, so that the facts are the same at any size
	p.pad = func(facts ...string) string { return c.filler.around(padder, c.padding, facts) }
	c.script(p)
	return p
}

// some returns so many of a list, in any order.
func (p *play) some(list []string, count int) (chosen []string) {
	for _, at := range p.Perm(len(list))[:count] {
		chosen = append(chosen, list[at])
	}
	return chosen
}

func (p *play) add(m chat.Message) {
	if p.err == nil {
		p.err = p.arm.add(p.ctx, m)
	}
}

func (p *play) user(text string) { p.add(chat.Message{Role: chat.User, Text: text}) }

func (p *play) assistant(text string) { p.add(chat.Message{Role: chat.Assistant, Text: text}) }

// run adds a reply that makes a call, and the call's result.
func (p *play) run(words string, call chat.Call) {
	p.calls++
	call.ID = fmt.Sprintf("step%05d", p.calls) // Mistral's templates want nine letters or digits
	p.add(chat.Message{Role: chat.Assistant, Text: words, Calls: []chat.Call{call}})
	result, err := p.files.run(call)
	p.add(tool.Observation(call, result, err))
}

// show makes a call in the model's name. Small models need the first ones made for them.
func (p *play) show(call chat.Call) { p.run("", call) }

// garbled is how llama-server's builds say that they cannot read what the model wrote.
var garbled = regexp.MustCompile(`The model produced output that does not match|Failed to parse input|Invalid diff`)

// next returns the model's next reply. One that the engine cannot read is the model's slip, and no reason to stop.
func (p *play) next() (chat.Message, error) {
	reply, err := p.arm.ask(p.ctx)
	if refusal, refused := errors.AsType[*engine.APIError](err); refused && garbled.MatchString(refusal.Message) {
		return chat.Message{Role: chat.Assistant, Text: "(The engine could not read the reply.)"}, nil
	}
	return reply, err
}

// ask returns the model's first reply that is right, or that is wrong and no look at a file, and counts it.
// Of several calls in a reply, only the first counts.
func (p *play) ask(check Check, isRight func(chat.Message) bool) (reply chat.Message, right bool) {
	for p.err == nil {
		if reply, p.err = p.next(); p.err != nil {
			break
		}
		check.Right = isRight(reply)
		if !check.Right && p.Looks < mostLooks && len(reply.Calls) > 0 && p.files.canRead(reply.Calls[0]) {
			p.Looks++
			p.replied(reply, "look")
			p.run(reply.Text, reply.Calls[0])
			continue
		}
		p.replied(reply, map[bool]string{true: "right", false: "WRONG"}[check.Right]+": "+check.Name)
		p.Checks = append(p.Checks, check)
		return reply, check.Right
	}
	return chat.Message{}, false
}

// call checks that the model's next call has the effect of one of right, and returns which. After a slip it is 0.
func (p *play) call(check Check, right ...chat.Call) (chosen int) {
	reply, isRight := p.ask(check, func(reply chat.Message) bool {
		chosen = slices.IndexFunc(right, func(call chat.Call) bool {
			return len(reply.Calls) > 0 && p.files.sameEffect(reply.Calls[0], call)
		})
		return chosen >= 0
	})
	if !isRight {
		p.show(right[0])
		return 0
	}
	p.run(reply.Text, reply.Calls[0])
	return chosen
}

// readOne has one of the files that are left read, and returns its name and the rest. Unless it is shown, that is a
// step, in which the model may choose any.
func (p *play) readOne(left []string, shown bool) (name string, rest []string) {
	var reads []chat.Call
	for _, name := range left {
		reads = append(reads, readTool.call(fileOf(name)))
	}
	chosen := 0
	if shown {
		p.show(reads[0])
	} else {
		chosen = p.call(Check{Name: "reads a file that is left"}, reads...)
	}
	return left[chosen], slices.Concat(left[:chosen], left[chosen+1:])
}

// answer checks a result: that the model's next reply names right, and none of the others among.
func (p *play) answer(name, right string, among []string) {
	reply, isRight := p.ask(Check{Name: name, IsResult: true}, func(reply chat.Message) bool {
		return len(reply.Calls) == 0 && slices.Equal(named(reply.Text, among), []string{right})
	})
	if !isRight {
		reply.Text = right + "."
	}
	p.assistant(reply.Text)
}

var (
	wordPattern   = regexp.MustCompile(`[\pL\pN]+`)
	thousandsMark = regexp.MustCompile(`\b(\d),(\d{3})\b`)
)

// named returns those of among that are whole words of text, in any case.
func named(text string, among []string) []string {
	words := wordPattern.FindAllString(thousandsMark.ReplaceAllString(strings.ToLower(text), "$1$2"), -1)
	return slices.DeleteFunc(slices.Clone(among), func(name string) bool {
		return !slices.Contains(words, strings.ToLower(name))
	})
}
