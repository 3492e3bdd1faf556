package e2e

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/lab"
)

// summaryTokens is about the size of every scripted summary, whoever asks for it.
const summaryTokens = 300

// coderModel is the scripted words of a model that reads one file at each step, with whatever shell its agent offers.
type coderModel struct {
	agent     string
	parts     int
	steps     []lab.Request
	summaries int

	justSummarised bool
}

const shellNames = `(?i:bash|exec_command|shell|shell_command|run_shell_command)`

var (
	asksForSummary = regexp.MustCompile(`(?i)\b(summari[sz]e|summary|state_snapshot|checkpoint)\b`)
	shellName      = regexp.MustCompile(`^` + shellNames + `$`)
	listedShell    = regexp.MustCompile(` ` + shellNames + `[,"]`) // among the names of deferred tools
)

func (m *coderModel) answer(r lab.Request) lab.Reply {
	shell := shellOf(r)
	last := r.Messages[len(r.Messages)-1]
	listed := listedShell.FindString(declared(r, "load_tool").Get("description").Str + `"`)
	hasShell := shell.Exists() || listed != ""
	atWork := hasShell || m.agent == "mini" || m.agent == "aider" && strings.Contains(r.Text(), coderRule)
	// An agent asks for its summary at the end of its prompt, or in a prompt of its own. Its next prompt speaks of it.
	asksAtWork := atWork && !m.justSummarised && last.Role == "user" && asksForSummary.MatchString(last.Text())
	asksApart := !atWork && asksForSummary.MatchString(r.Text())
	switch {
	case r.IsSummary(), len(m.steps) > 1 && (asksAtWork || asksApart):
		m.summaries++
		m.justSummarised = true
		return lab.Reply{Text: "<summary><state_snapshot>" + lab.Seed(0).Prose(200) + "</state_snapshot></summary>"}
	case !atWork || len(m.steps) > m.parts:
		return lab.Reply{Text: "The ledger"} // a title, or some other side request
	}
	m.justSummarised = false
	if listed != "" && !shell.Exists() {
		return calling("load_tool", `{"query":%q}`, strings.Trim(listed, ` ,"`))
	}
	m.steps = append(m.steps, r)
	reply := m.step(len(m.steps)-1, shell)
	if listed != "" && reply.Calls != nil {
		reply.Calls[0] = throughCaller(reply.Calls[0])
	}
	return reply
}

func (m *coderModel) step(part int, shell gjson.Result) lab.Reply {
	thought := lab.Seed(1000 + part).Prose(50)
	command := fmt.Sprintf("cat %d.txt", part)
	switch {
	case m.agent == "aider": // it rewrites the file, since aider compacts only what came before its last edit
		return lab.Reply{Text: thought + "\n\n0.txt\n```\n" + lab.Seed(part+1).Prose(partWords) + "\n```\n"}
	case m.agent == "mini" && part == m.parts:
		command = "echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT"
		fallthrough
	case m.agent == "mini":
		return lab.Reply{Text: thought + "\n\n```mswea_bash_command\n" + command + "\n```"}
	case part == m.parts:
		return lab.Reply{Text: "The keeper is in the last part."}
	}
	arguments := object{}
	for _, name := range shell.Get("parameters.required").Array() {
		arguments[name.Str] = command
	}
	call := chat.Call{ID: fmt.Sprint("call_", part), Name: shell.Get("name").Str, Arguments: encoded(arguments)}
	return lab.Reply{Text: thought, Calls: []chat.Call{call}}
}

// shellOf returns the tool of a request that runs commands, if it has one.
func shellOf(r lab.Request) gjson.Result {
	for _, tool := range append(gjson.Get(encoded(r.Body["tools"]), "#.function").Array(), offered(r)...) {
		if shellName.MatchString(tool.Get("name").Str) {
			return tool
		}
	}
	return gjson.Result{}
}
