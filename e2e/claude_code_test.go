package e2e

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

// TestClaudeCodePaysLessOnItsOwnAccount runs the real Claude Code at one task, alone and then under "precis launch".
func TestClaudeCodePaysLessOnItsOwnAccount(t *testing.T) {
	t.Parallel()
	parts := 3 // enough to show that it works; "./task agents" runs the task whose bill the manual gives
	if os.Getenv("PRECIS_AGENTS") != "" {
		parts = 120
	}
	path, env := lab.Coder(t, "claude")
	dir := files(t, parts, partWords)
	run := func(through bool) *lab.Claude {
		claude := lab.NewClaude(t)
		step := 0
		claude.Answer(func(r lab.ClaudeRequest) lab.ClaudeReply {
			if step == parts || !r.Body.Get("tools.0").Exists() {
				return lab.ClaudeReply{Text: "The ledger is read."}
			}
			call := lab.Call{Name: "Bash", Arguments: fmt.Sprintf(`{"command":"cat %d.txt"}`, step)}
			step++
			return lab.ClaudeReply{Thought: "On to the next part.", Calls: []lab.Call{call}}
		})
		args := []string{"--allowedTools", "Bash", "--print", coderTask}
		command := program(slices.Concat([]string{"launch", "--listen", newServer(t).args[1], "--data", t.TempDir(),
			"--embeddings", "off", "--engine", claude.URL, "--client-keys", "claude"}, args)...)
		if !through {
			command.Path, command.Args = path, append([]string{path}, args...)
		}
		command.Env = slices.Concat(command.Env, env, secluded(t, t.TempDir()),
			[]string{"PWD=" + dir, "ANTHROPIC_BASE_URL=" + claude.URL, "CLAUDE_CODE_OAUTH_TOKEN=" + lab.ClaudeLogin})
		command.Dir = dir
		said, err := command.CombinedOutput()
		lab.True(t, err == nil && step == parts, "it took %d steps: %v: %s", step, err, chat.Tail(string(said), 2000))
		lab.Contains(t, string(said), "The ledger is read.")
		return claude
	}
	alone, through := run(false), run(true)
	t.Logf("%d steps cost %.3f alone, and %.3f through Précis; refused: %q", parts, alone.Bill(), through.Bill(),
		refusalsOf(through))
	const otherHome = 1.002 // its prompt names its folders
	lab.True(t, through.Bill() <= otherHome*alone.Bill(), "it cost more through Précis")
	lab.True(t, len(refusalsOf(through)) <= 1, "only the first edit may be refused")
	last := lastOf(through)
	lab.Equal(t, "the login", last.Header.Get("Authorization"), "Bearer "+lab.ClaudeLogin)
	lab.Equal(t, "the model", last.Body.Get("model").Str, lastOf(alone).Body.Get("model").Str)
	lab.True(t, strings.HasPrefix(last.Body.Get("system.1.text").Str, "You are"), "its system prompt lost its blocks")
}
