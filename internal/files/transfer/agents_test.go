package transfer_test

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

// line returns one of Claude Code's, with the given members.
func line(id, parent, members string) string {
	link := "null"
	if parent != "" {
		link = `"` + parent + `"`
	}
	return fmt.Sprintf(`{"sessionId":"s","uuid":%q,"parentUuid":%s,%s}`+"\n", id, link, members)
}

func asked(text string) string {
	return `"type":"user","message":{"role":"user","content":"` + text + `"}`
}

func replied(id, block string) string {
	return `"type":"assistant","message":{"id":"` + id + `","role":"assistant","content":[` + block + `]}`
}

func words(text string) string { return `{"type":"text","text":"` + text + `"}` }

func use(name string) string {
	return fmt.Sprintf(`{"type":"tool_use","id":%[1]q,"name":%[1]q,"input":{}}`, name)
}

func result(name string) string {
	return `"type":"user","message":{"role":"user","content":[{"type":"tool_result","tool_use_id":"` + name +
		`","content":"ok"}]}`
}

func queued(operation, members string) string {
	return `{"type":"queue-operation","sessionId":"s","operation":"` + operation + `"` + members + "}\n"
}

var (
	opening = line("1", "", asked("Colour?")) + line("2", "1", replied("m1", words("Which?")))
	rewound = opening + line("3", "2", asked("Red.")) + line("4", "3", replied("m2", words("It is red."))) +
		line("5", "2", asked("Green.")) + line("6", "5", replied("m3", words("It is green.")))
	calling = line("1", "", asked("Paint.")) + line("2", "1", replied("m1", use("mix"))) + line("3", "2", result("mix"))
)

func TestClaudeCodeBranches(t *testing.T) {
	const start = "user: Colour? | assistant: Which?"
	checkReadings(t, []reading{{
		name: "a rewind is a branch", file: rewound,
		want: start + " | user: Green. | assistant: It is green. || user: Red. | assistant: It is red.",
	}, {
		name: "a rewind to the start", file: opening + line("3", "", asked("Shape?")),
		want: "user: Shape? || " + start,
	}, {
		name: "parallel calls are no branches",
		file: line("1", "", asked("Paint.")) + line("2", "1", replied("m1", words("Yes."))) +
			line("3", "2", replied("m1", use("mix"))) + line("4", "3", replied("m1", use("stir"))) +
			line("5", "4", result("stir")) + line("6", "5", replied("m1", use("dry"))) + line("7", "6", result("dry")) +
			line("8", "3", result("mix")) + line("9", "8", replied("m2", words("Done."))),
		want: "user: Paint. | assistant: Yes. mix{} stir{} dry{} | stir: ok | dry: ok | mix: ok | assistant: Done.",
	}, {
		name: "two replies stay two", file: opening + line("3", "2", replied("m2", words("Well?"))),
		want: start + " | assistant: Well?",
	}, {
		name: "a compaction and a lost line do not cut the thread",
		file: opening + line("3", "", `"type":"system","logicalParentUuid":"2"`) +
			line("4", "3", `"isCompactSummary":true,`+asked("So far…")) + line("6", "5", asked("Red.")),
		want: start + " | user: Red.", leftOut: "1 summary, 1 bookkeeping record",
	}, {
		name: "lines without parents follow each other",
		file: line("1", "", asked("Colour?")) + line("2", "", replied("m1", words("Which?"))) + line("3", "", asked("Red.")),
		want: start + " | user: Red.",
	}, {
		name: "what is not the conversation",
		file: opening + opening + line("3", "2", `"isMeta":true,`+asked("Caveat")) + `{"type":"novelty"}` + "\n" +
			line("4", "3", `"isApiErrorMessage":true,`+replied("m2", words("Overloaded"))),
		want:    start,
		leftOut: "2 repeated messages, 1 error notice, 1 text that the program added for its model, 1 bookkeeping record",
	}})
}

func TestClaudeCodeKeepsWhatWasTypedDuringACall(t *testing.T) {
	const call = "user: Paint. | assistant: mix{} | mix: ok"
	done := line("9", "4", replied("m2", words("Done.")))
	attached := func(members string) string { return `"type":"attachment","attachment":{` + members + `}` }
	checkReadings(t, []reading{{
		name: "as an attachment",
		file: queued("enqueue", `,"content":"Matt."`) + calling + queued("remove", `,"content":"Matt."`) +
			line("4", "3", attached(`"type":"queued_command","prompt":"Matt."`)) + done,
		want: call + " | user: Matt. | assistant: Done.", leftOut: "2 bookkeeping records",
	}, {
		name: "in the queue alone", file: queued("enqueue", `,"content":"Matt."`) + calling + queued("remove", "") + done,
		want: call + " | user: Matt. | assistant: Done.", leftOut: "2 bookkeeping records",
	}, {
		name: "nowhere, or never sent", file: calling + queued("remove", "") + done + queued("enqueue", `,"content":"Hm"`),
		want:    call + " | assistant: Done.",
		leftOut: "1 message that the export does not hold, 1 message that was never sent, 2 bookkeeping records",
	}, {
		name: "a task's notice is not the user's",
		file: calling + line("4", "3", attached(`"type":"queued_command","commandMode":"task-notification","prompt":"Dry."`)),
		want: call + " | notice: Dry.",
	}, {
		name: "a file that was named",
		file: line("1", "", asked("See @a.txt")) +
			line("2", "1", attached(`"type":"file","displayPath":"a.txt","content":{"file":{"content":"Red."}}`)),
		want: "attachment: [Attached file: a.txt] Red. | user: See @a.txt",
	}})
}

func item(members string) string { return `{"type":"response_item","payload":{` + members + "}}\n" }

func codexSaid(role, text string) string {
	return item(`"type":"message","role":"` + role + `","content":[{"type":"input_text","text":"` + text + `"}]`)
}

func TestCodex(t *testing.T) {
	const header = `{"type":"session_meta","payload":{"id":"s"}}` + "\n"
	checkReadings(t, []reading{{
		name: "a rollback is a branch",
		file: header + codexSaid("user", "Colour?") + codexSaid("assistant", "Which?") + codexSaid("user", "Red.") +
			`{"type":"event_msg","payload":{"type":"thread_rolled_back","num_turns":1}}` + codexSaid("user", "Green."),
		want: "user: Colour? | assistant: Which? | user: Green. || user: Red.",
	}, {
		name: "what Codex adds is not the user's",
		file: header + codexSaid("developer", "Rules") + codexSaid("user", "<environment_context>") +
			codexSaid("user", "Paint.") + `{"type":"event_msg","payload":{"type":"user_message","message":"Paint."}}` +
			item(`"type":"reasoning","summary":[{"text":"Hm."}],"encrypted_content":"x"`) + codexSaid("assistant", "Yes.") +
			item(`"type":"custom_tool_call","call_id":"c","name":"mix","input":"red"`) + item(`"type":"hologram"`) +
			item(`"type":"custom_tool_call_output","call_id":"c","output":"ok"`) + `{"type":"compacted","payload":{}}`,
		want: `user: Paint. | assistant: (Hm.) Yes. mix{"input":"red"} | mix: ok`,
		leftOut: "1 part of an unknown kind, 1 piece of encrypted reasoning, 1 summary, " +
			"2 texts that the program added for its model, 1 bookkeeping record",
	}, {
		name: "a fork",
		file: `{"type":"session_meta","payload":{"id":"f","history_base":{"thread_id":"s"}}}` + header +
			codexSaid("user", "Blue.") + header + codexSaid("assistant", "Yes."),
		want:    "user: Blue. | assistant: Yes.",
		leftOut: "1 start of a fork, which is in its parent's file, 2 bookkeeping records",
	}})
	lines, _, _ := read(t, header+codexSaid("user", "Red.")+strings.Replace(header, `"s"`, `"t"`, 1)+
		codexSaid("user", "Blue."))
	lab.Equal(t, "two files in one", lines, "user:Red.\nuser:Blue.")
}

func TestPi(t *testing.T) {
	const header = `{"type":"session","id":"s","cwd":"/"}` + "\n"
	checkReadings(t, []reading{{
		name: "a tree",
		file: header + `{"type":"message","id":"1","parentId":null,"message":{"role":"system","toolsAdded":[{}]}}
{"type":"message","id":"2","parentId":"1","message":{"role":"user","content":[{"type":"text","text":"Colour?"},
	{"type":"image","data":"AA==","mimeType":"image/png"}]}}
{"type":"message","id":"3","parentId":"2","message":{"role":"assistant","stopReason":"aborted",
	"content":[{"type":"thinking","thinking":"Hm."},{"type":"text","text":"Re"}]}}
{"type":"branch_summary","id":"4","parentId":"2","summary":"Red was tried."}
{"type":"custom_message","id":"5","parentId":"4","content":"Psst","display":false}
{"type":"message","id":"6","parentId":"5","message":{"role":"bashExecution","command":"ls","output":"green"}}`,
		want:    "user: Colour?<picture> | bash: $ ls green || assistant: (Hm.) Re stopped",
		leftOut: "1 hidden message, 1 summary, 1 tool definition, 1 text that the program added for its model",
	}, {
		name: "the first version, without parents",
		file: header + `{"type":"message","message":{"role":"user","content":"Colour?"}}
{"type":"model_change"}
{"type":"message","message":{"role":"assistant","content":[{"type":"text","text":"Red."}]}}`,
		want: "user: Colour? | assistant: Red.", leftOut: "1 bookkeeping record",
	}})
}

func TestSubAgentsBelongToTheirRun(t *testing.T) {
	aside := func(members string) string {
		return line("a", "", members+`"isSidechain":true,`+asked("Look.")) +
			line("b", "a", members+`"isSidechain":true,`+replied("m9", words("Found.")))
	}
	const spawned = `{"type":"session_meta","payload":{"id":"h","parent_thread_id":"s","source":{"subagent":{}}}}`
	for name, files := range map[string][]string{
		"in a file of its own": {"s.jsonl", opening, "s/subagents/agent-h.jsonl", aside(`"agentId":"h",`)},
		"in the run's file":    {"s.jsonl", opening + aside("")},
		"of Codex": {
			"h.jsonl", spawned + codexSaid("user", "Look.") + codexSaid("assistant", "Found."),
			"s.jsonl", samples["Codex"][0],
		},
	} {
		database := newStore(t)
		report := imported(t, database, folderOf(t, files...))
		lab.Equal(t, name+": conversations", len(report.Imported), 2)
		lab.Equal(t, name+": skipped", len(report.Skipped), 0)
		var tiers []string
		for _, c := range report.Imported {
			about := lab.Must(database.Conversation(t.Context(), c.ID))(t)
			tiers = append(tiers, fmt.Sprintf("%q with %d under it;", about.Tier, about.Under))
			lab.Equal(t, name+": reported as a sub-agent", c.SubAgent, about.Tier == chat.SubAgent)
		}
		lab.Contains(t, strings.Join(tiers, ""), `"" with 1 under it;`, `"sub-agent" with 0`)
	}
}
