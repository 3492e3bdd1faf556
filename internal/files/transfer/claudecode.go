package transfer

import (
	"cmp"

	"github.com/tidwall/gjson"
)

// fromClaudeCode reads a session's file, or a sub-agent's. Older versions keep both in one.
func fromClaudeCode(lines []gjson.Result, found Found) error {
	main, subAgents := claudeCodeThreads(lines)
	session := ""
	for _, line := range lines {
		session = cmp.Or(session, line.Get("sessionId").Str)
	}
	if len(main) > 0 {
		if err := found(claudeCodeTree(session, main).conversation()); err != nil {
			return err
		}
	}
	for _, thread := range subAgents {
		t := claudeCodeTree(session, thread)
		t.id += "/" + cmp.Or(thread[0].Get("agentId").Str, thread[0].Get("uuid").Str)
		t.subAgent = true
		if err := found(t.conversation()); err != nil {
			return err
		}
	}
	return nil
}

// claudeCodeThreads sorts lines into the run's own and those of each sub-agent.
func claudeCodeThreads(lines []gjson.Result) (main []gjson.Result, subAgents [][]gjson.Result) {
	threads := map[string]int{} // by the id of an agent or of a line
	hasRun := false
	for _, line := range lines {
		if !line.Get("isSidechain").Bool() {
			main = append(main, line)
			hasRun = hasRun || line.Get("uuid").Exists()
			continue
		}
		agent := line.Get("agentId").Str
		thread, known := threads[cmp.Or(agent, line.Get("parentUuid").Str)]
		if !known {
			thread = len(subAgents)
			subAgents = append(subAgents, nil)
		}
		if key := cmp.Or(agent, line.Get("uuid").Str); key != "" {
			threads[key] = thread
		}
		subAgents[thread] = append(subAgents[thread], line)
	}
	if !hasRun && subAgents != nil { // the file is a sub-agent's, and so is its bookkeeping
		subAgents[0] = append(subAgents[0], main...)
		return nil, subAgents
	}
	return main, subAgents
}

func claudeCodeTree(session string, lines []gjson.Result) *tree {
	t := &tree{id: session, title: claudeCodeTitle(lines)}
	if session != "" {
		t.session = "claude-code:" + session
	}
	thread := newClaudeThread(t, lines)
	for _, line := range lines {
		thread.read(line)
	}
	t.leftOut.add(unsentMessage, thread.queue.unsent())
	t.leftOut.add(missingMessage, thread.queue.wordless)
	return t
}

// claudeCodeTitle returns the latest title that the user gave, or else the latest that a model wrote.
func claudeCodeTitle(lines []gjson.Result) string {
	var given, written string
	for _, line := range lines {
		given = cmp.Or(line.Get("customTitle").Str, given)
		written = cmp.Or(line.Get("aiTitle").Str, line.Get("summary").Str, written)
	}
	return cmp.Or(given, written)
}
