package transfer_test

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/files/transfer"
	"precis/internal/lab"
)

// A reading is a file with what must be made of its one conversation.
type reading struct {
	name, file string
	want       string // see outline
	leftOut    string
}

// outline has the active branch, and after "||" the messages of the others.
func outline(c *transfer.Conversation) string {
	var active, others []string
	path := chat.Path(c.Log, len(c.Log))
	for _, e := range c.Log {
		switch {
		case e.Setup != nil:
			active = append(active, "setup: "+e.Setup.System)
		case e.Message == nil:
		case chat.Find(path, e.Seq) != nil:
			active = append(active, described(e.Message))
		default:
			others = append(others, described(e.Message))
		}
	}
	return strings.TrimSuffix(strings.Join(active, " | ")+" || "+strings.Join(others, " | "), " || ")
}

func described(m *chat.Message) string {
	words := []string{m.Speaker() + ":", m.Name}
	if m.Reasoning != "" {
		words = append(words, "("+strings.TrimSpace(m.Reasoning)+")")
	}
	words = append(words, strings.ReplaceAll(m.Text, chat.MediaMark, "<picture>"))
	for _, call := range m.Calls {
		words = append(words, call.Name+call.Arguments)
	}
	return strings.Join(strings.Fields(strings.Join(append(words, string(m.Ending)), " ")), " ")
}

func checkReadings(t *testing.T, readings []reading) {
	for _, r := range readings {
		t.Run(r.name, func(t *testing.T) {
			lines, all, err := read(t, r.file)
			lab.OK(t, err)
			lab.True(t, len(all) == 1 && !strings.Contains(lines, "was skipped"), "got %s", lines)
			lab.Equal(t, "the messages", outline(all[0]), r.want)
			lab.Equal(t, "left out", all[0].LeftOut.String(), r.leftOut)
		})
	}
}

// openWebUI returns an export of a question and a reply, each with further members.
func openWebUI(question, reply string) string {
	return fmt.Sprintf(`[{"chat":{"title":"Tide","history":{"currentId":"b","messages":{
		"a":{"role":"user","content":"When?"%s},"b":{"parentId":"a","role":"assistant",%s}}}}}]`, question, reply)
}

const (
	atNine = `{"type":"message","content":[{"type":"output_text","text":"At nine."}]}`
	mused  = `<details type=\"reasoning\" done=\"true\">\n<summary>Thought</summary>\n`
)

func TestOpenWebUI(t *testing.T) {
	checkReadings(t, []reading{{
		name: "a reply in its output",
		file: openWebUI("", `"content":"","output":[{"type":"reasoning","content":[{"text":"Hm."}]},
			{"type":"function_call","call_id":"c","name":"tide","arguments":"{}"},{"type":"hologram"},
			{"type":"function_call_output","call_id":"c","output":[{"type":"input_text","text":"9:00"}]},`+atNine+`]`),
		want:    "user: When? | assistant: (Hm.) tide{} | tide: 9:00 | assistant: At nine.",
		leftOut: "1 part of an unknown kind",
	}, {
		name: "the same reply in both places", file: openWebUI("", `"content":"At nine.","output":[`+atNine+`]`),
		want: "user: When? | assistant: At nine.",
	}, {
		name: "words that only the content has",
		file: openWebUI("", `"content":"At nine.","output":[{"type":"reasoning","summary":[{"text":"Hm."}]}]`),
		want: "user: When? | assistant: (Hm.) At nine.",
	}, {
		name: "reasoning and a call in details",
		file: openWebUI("", `"content":"`+mused+`&gt; 8 &lt; 9\n&gt; so\n</details>\n<details type=\"tool_calls\" `+
			`done=\"true\" id=\"c\" name=\"tide\" arguments=\"&quot;{\\&quot;day\\&quot;:1}&quot;\" `+
			`result='\"> 9:00\"'>\n<summary>Ran</summary>\n</details>\nAt nine.\n<details>More</details>"`),
		want: `user: When? | assistant: (8 < 9 so) tide{"day":1} | tide: > 9:00 | ` +
			`assistant: At nine. <details>More</details>`,
	}, {
		name: "reasoning that was stopped", file: openWebUI("", `"content":"`+mused+`> Let me"`),
		want: "user: When? | assistant: (Let me)",
	}, {
		name: "files",
		file: openWebUI(`,"files":[{"type":"file","name":"t.pdf","file":{"data":{"content":"High at nine."}}},
			{"type":"image","url":"data:image/png;base64,AA=="},{"type":"image","url":"/api/v1/files/1/content"}]`,
			`"content":"","error":{"content":"Timeout"},"sources":[{},{}]`),
		want: "attachment: [Attached file: t.pdf] High at nine. | attachment: [Attached file: image] <picture> | " +
			"user: When?",
		leftOut: "1 file that the export does not hold, 1 empty message, 1 error notice, 2 citations",
	}})
}

func TestLibreChat(t *testing.T) {
	checkReadings(t, []reading{{
		name: "a flat list with branches",
		file: `{"options":{"promptPrefix":"Be brief."},"messages":[
			{"messageId":"a","parentMessageId":"0","isCreatedByUser":true,"text":"When?",
				"files":[{"filename":"t.txt","text":"High."},{"filename":"map.png","filepath":"/images/map.png"}]},
			{"messageId":"x","parentMessageId":"a","error":true,"text":"Timeout"},
			{"messageId":"b","parentMessageId":"a","text":"At ei","unfinished":true},
			{"messageId":"c","parentMessageId":"a","text":"At nine.","content":[null,{"type":"think","think":"Hm."},
				{"type":"tool_call","tool_call":{"type":"function","function":{"name":"tide","output":"9:00"}}},
				{"type":"text","text":{"value":"At nine."}},{"type":"hologram"}]}]}`,
		want: "setup: Be brief. | attachment: [Attached file: t.txt] High. | user: When? | assistant: (Hm.) tide{} | " +
			"tide: 9:00 | assistant: At nine. || assistant: At ei stopped",
		leftOut: "1 part of an unknown kind, 1 file that the export does not hold, 1 error notice",
	}})
}

func TestLibreChatNestsALongChatFarDeeperThanOtherJSON(t *testing.T) {
	nested := func(messages int) string {
		var text strings.Builder
		for i := range messages {
			fmt.Fprintf(&text, `{"messageId":"%d","isCreatedByUser":%t,"text":"On.","children":[`, i, i%2 == 0)
		}
		return `{"messagesTree":[` + text.String() + strings.Repeat("]}", messages+1)
	}
	_, all, err := read(t, nested(4990))
	lab.OK(t, err)
	_, messages := all[0].Active()
	lab.Equal(t, "messages", len(messages), 4990)
	_, _, err = read(t, nested(5010))
	lab.Fails(t, err, "without Recursive")
}

func TestSillyTavern(t *testing.T) {
	const story = `{"user_name":"Ann","character_name":"Cook","create_date":"2024-7-2@01h31m37s"}
{"name":"Ann","is_user":true,"is_system":true,"mes":"When?","send_date":"July 3, 2024 2:20pm",
	"extra":{"file":{"name":"t.txt","url":"/user/files/t.txt"},"image":""}}
{"name":"Cook","mes":"At nine!","swipe_id":1,"swipes":["At eight.","At nine.","At ten."],
	"send_date":"2024-7-4 @14h 56m 50s 682ms","extra":{"reasoning":"Hm."},"swipe_info":[{"extra":{"reasoning":"Eh."}}]}
{"name":"Note","is_system":true,"mes":"Aside.","extra":{"type":"comment"}}
{"name":"System","mes":"Night falls.","send_date":"2024-07-05T10:00:00.000Z","extra":{"type":"narrator"}}`
	checkReadings(t, []reading{{
		name: "swipes are branches", file: story,
		want: "user: When? | assistant: (Hm.) At nine! | system: Night falls. || " +
			"assistant: (Eh.) At eight. | assistant: At ten.",
		leftOut: "1 file that the export does not hold, 1 hidden message",
	}, {
		name: "a group without a first line", file: `{"name":"Cook","mes":"Soup?"}` + "\n" + `{"name":"Mate","mes":"No."}`,
		want: "assistant: Cook Soup? | assistant: Mate No.",
	}})
	_, all, _ := read(t, samples["SillyTavern"][0])
	lab.Equal(t, "the title, after a call", all[0].Title, "Cook")
	_, all, _ = read(t, story)
	c := all[0]
	days := []int{c.Created.Day(), c.Log[0].At.Day(), c.Log[2].At.Day(), c.Log[3].At.Day()}
	lab.Equal(t, "the days", fmt.Sprint(days), "[2 3 4 5]")
}

func TestLMStudio(t *testing.T) {
	checkReadings(t, []reading{{
		name: "versions are branches",
		file: `{"clientInput":"And th","perChatPredictionConfig":{"fields":[
			{"key":"llm.prediction.systemPrompt","value":"Be brief."}]},"messages":[
			{"versions":[{"role":"user","content":[{"type":"text","text":"When?"},{"type":"file"}],
				"preprocessed":{"content":[{"type":"text","text":"High at nine. When?"}]}}]},
			{"currentlySelected":0,"versions":[{"role":"assistant","steps":[{"type":"status"},{"type":"citationBlock"},
				{"type":"contentBlock","style":{"type":"thinking"},"content":[
					{"type":"text","text":"<think>","isStructural":true},{"type":"text","text":"Hm."}]},
				{"type":"contentBlock","content":[{"type":"text","text":"At nine."}]}]},
				{"role":"assistant","content":[{"type":"text","text":"At ten."}]}]},
			{"versions":[{"role":"user","content":[{"type":"text","text":"Thanks."}]}]}]}`,
		want: "setup: Be brief. | user: When? | assistant: (Hm.) At nine. | user: Thanks. || assistant: At ten.",
		leftOut: "1 file that the export does not hold, 1 message that was never sent, 1 citation, " +
			"1 text that the program added for its model, 1 bookkeeping record",
	}})
}

func TestEveryOtherFormatCountsWhatItLeavesOut(t *testing.T) {
	checkReadings(t, []reading{{
		name: "ChatGPT's tree", file: chatGPT,
		want:    "user: Thé? | assistant: (Hm.) | assistant: Oui. || assistant: Non.",
		leftOut: "1 message that follows itself, 1 hidden message",
	}, {
		name: "ChatGPT's content",
		file: `{"mapping":{"a":{"message":{"author":{"role":"user"},"content":{"parts":[{"size_bytes":9},"When?"]},
			"metadata":{"attachments":[{"name":"t.pdf"},{"mime_type":"image/png"}]}}},
			"b":{"parent":"a","message":{"author":{"role":"assistant"},"content":{"content_type":"hologram"}}},
			"c":{"parent":"b","message":{"author":{"role":"assistant"},"content":{"parts":[""]}}}}}`,
		want:    "user: [A picture or sound that the export does not hold] When?",
		leftOut: "1 part of an unknown kind, 2 files that the export does not hold, 1 empty message",
	}, {
		name: "ChatGPT's marks",
		file: `{"mapping":{"a":{"message":{"author":{"role":"assistant"},"content":{"parts":["\ue203To ` +
			`\ue200entity\ue202[\"city\",\"Skarn\",0]\ue201【3†source】.\ue204 \ue200cite\ue202turn0search1\ue201"]},
			"metadata":{"content_references":[{"matched_text":"\ue200cite\ue202turn0search1\ue201","alt":"(Tides)"},{}]}}}}}`,
		want:    "assistant: To Skarn. (Tides)",
		leftOut: "1 citation",
	}, {
		name: "Claude",
		file: `{"chat_messages":[{"sender":"human","text":"When?","files":[{"file_name":"map.png"}]},{"sender":
			"assistant","content":[{"type":"text","text":"At nine.","citations":[{}]},{"type":"hologram"}]}]}`,
		want:    "user: When? | assistant: At nine.",
		leftOut: "1 part of an unknown kind, 1 file that the export does not hold, 1 citation",
	}, {
		name: "llama.cpp",
		file: `{"conv":{},"messages":[{"id":"r","type":"root","role":"system","content":""},
			{"id":"a","parent":"r","role":"user","content":"When?","extra":[{"name":"a.wav","base64Data":"AA=="}]},
			{"id":"b","parent":"a","role":"assistant","content":""}]}`,
		want:    "attachment: [Attached file: a.wav] | user: When?",
		leftOut: "1 part of an unknown kind, 1 empty message",
	}, {
		name: "ShareGPT",
		file: `{"tools":"[{},{}]","images":["a.png"],"conversations":[{"from":"human","value":"When?"},
			{"from":"gpt","text":"At nine."}]}`,
		want:    "user: When?",
		leftOut: "1 part of an unknown kind, 1 file that the export does not hold, 2 tool definitions",
	}, {
		name: "messages",
		file: `{"tools":[{"type":"web_search"}],"messages":[{"role":"user","content":"When?"},
			{"role":"assistant","content":null,"function_call":{"name":"tide"}}]}`,
		want:    "user: When?",
		leftOut: "1 part of an unknown kind, 1 empty message, 1 tool definition",
	}})
}

func TestAChatThatChatGPTArchivedStaysSo(t *testing.T) {
	for _, isArchived := range []bool{true, false} {
		_, all, _ := read(t, strings.Replace(chatGPT, "{", fmt.Sprintf(`{"is_archived":%t,`, isArchived), 1))
		lab.Equal(t, "archived", all[0].Archived, isArchived)
	}
}

func TestChatGPTsMarksGoWhateverFormatBringsThem(t *testing.T) {
	const reply = `{"role":"assistant","text":"At nine.\ue200cite\ue202turn0search1\ue201"}`
	for _, file := range []string{
		`{"format":"precis","version":2,"entries":[{"seq":1,"kind":"message","message":` + reply + `}]}`,
		`{"messages":[` + question + "," + strings.Replace(reply, "text", "content", 1) + `]}`,
	} {
		database, folder := newStore(t), folderOf(t, "chat.json", file)
		log := lab.Must(database.Log(t.Context(), imported(t, database, folder).Imported[0].ID, 0))(t)
		lab.Equal(t, "the reply", log[len(log)-1].Message.Text, "At nine.")
		lab.Equal(t, "imported a second time", len(imported(t, database, folder).Imported), 0)
	}
}
