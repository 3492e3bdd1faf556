package transfer_test

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"precis/internal/chat"
	"precis/internal/compact/planner"
	"precis/internal/compact/window"
	"precis/internal/files/transfer"
	"precis/internal/lab"
	"precis/internal/store"
)

const chatGPT = `{"title":"Tea","conversation_id":"1","current_node":"old","mapping":{
	"root":{"message":null,"parent":null},
	"hidden":{"parent":"root","message":{"author":{"role":"system"},"content":{"parts":["secret"]},
		"metadata":{"is_visually_hidden_from_conversation":true}}},
	"ask":{"parent":"hidden","message":{"author":{"role":"user"},"create_time":1700000000.5,
		"content":{"parts":["Thé?"]}}},
	"think":{"parent":"ask","message":{"author":{"role":"assistant"},"content":{"thoughts":[{"content":"Hm."}]}}},
	"old":{"parent":"think","message":{"author":{"role":"assistant"},"recipient":"all","content":{"parts":["Oui."]}}},
	"new":{"parent":"ask","message":{"author":{"role":"assistant"},"content":{"parts":["Non."]}}},
	"loop":{"parent":"loop","message":{"author":{"role":"user"},"content":{"parts":["Never."]}}}}}`

const withCall = "user:Thé? assistant:f{} f:Done. assistant:Oui."

var samples = map[string][2]string{
	"ChatGPT": {"[" + chatGPT + "]", "user:Thé? assistant: assistant:Oui."},
	"Claude": {`[{"uuid":"1","name":"Tea","chat_messages":[{"sender":"human","text":"Thé?","content":[]},
		{"sender":"assistant","content":[{"type":"tool_use","name":"f","input":{}},{"type":"tool_result",
		"name":"f","content":[{"type":"text","text":"Done."}]},{"type":"text","text":"Oui."}]}]}]`, withCall},
	"Claude Code": {`{"type":"summary","summary":"Tea","leafUuid":"4"}
{"type":"user","sessionId":"s","uuid":"1","message":{"role":"user","content":"Thé?"}}
{"type":"assistant","sessionId":"s","uuid":"2","message":{"role":"assistant",
		"content":[{"type":"thinking","thinking":"Hm."}]}}
{"type":"assistant","sessionId":"s","uuid":"2b","message":{"role":"assistant","content":[{"type":"tool_use",
		"id":"a","name":"f","input":{}}]}}
{"type":"user","sessionId":"s","uuid":"3","message":{"role":"user","content":[{"type":"tool_result",
		"tool_use_id":"a","content":"Done."}]}}
{"type":"assistant","sessionId":"s","uuid":"4","message":{"role":"assistant","content":[{"type":"text",
		"text":"Oui."}]}}`, withCall},
	"Open WebUI": {`[{"id":"1","chat":{"title":"Tea","history":{"currentId":"b","messages":{"c":{"parentId":"a",
		"role":"assistant","content":"Non."},
		"b":{"parentId":"a","role":"assistant","content":"Oui."},"a":{"parentId":null,"role":"user",
		"content":"Thé?"}}}}}]`, "user:Thé? assistant:Oui."},
	"llama.cpp": {`{"conv":{"id":"1","name":"Tea","currNode":"c"},"messages":[{"id":"r","type":"root",
		"role":"system","content":"","parent":null},
		{"id":"a","role":"user","content":"Thé?","parent":"r","extra":[{"name":"a.txt","content":"Leaves."}]},
		{"id":"c","role":"assistant","content":"Oui.","parent":"a"}]}`,
		"attachment:[Attached file: a.txt]\nLeaves. user:Thé? assistant:Oui."},
	"llama.cpp lines": {`{"type":"session","id":"1","name":"Tea","currNode":"c"}
{"type":"message","message":{"id":"a","role":"user","content":"Thé?","parent":null}}
{"type":"message","message":{"id":"c","role":"assistant","content":"Oui.","parent":"a"}}`, "user:Thé? assistant:Oui."},
	"ShareGPT": {`[{"conversations":[{"from":"human","value":"Thé?"},{"from":"function_call",
		"value":"{\"name\":\"f\",\"arguments\":{}}"},
		{"from":"observation","value":"Done."},{"from":"gpt","value":"Oui."}]}]`, withCall},
	"pi": {`{"type":"session","version":3,"id":"s","cwd":"/"}
{"type":"message","id":"1","parentId":null,"message":{"role":"user","content":[{"type":"text","text":"Thé?"}]}}
{"type":"message","id":"2","parentId":"1","message":{"role":"assistant",
		"content":[{"type":"toolCall","id":"a","name":"f","arguments":{}}]}}
{"type":"message","id":"3","parentId":"2","message":{"role":"toolResult","toolCallId":"a","content":"Done."}}
{"type":"message","id":"4","parentId":"3","message":{"role":"assistant","content":"Oui."}}`, withCall},
	"Codex": {`{"type":"session_meta","payload":{"id":"s"}}
{"type":"response_item","payload":{"type":"message","role":"user","content":[{"type":"input_text","text":"Thé?"}]}}
{"type":"response_item","payload":{"type":"function_call","call_id":"a","name":"f","arguments":"{}"}}
{"type":"response_item","payload":{"type":"function_call_output","call_id":"a","output":"Done."}}
{"type":"response_item","payload":{"type":"message","role":"assistant","content":[{"text":"Oui."}]}}`, withCall},
	"LibreChat": {`{"conversationId":"1","messagesTree":[{"messageId":"a","isCreatedByUser":true,"text":"Thé?",
		"children":[{"messageId":"b","text":"","content":[{"type":"tool_call","tool_call":{"id":"a","name":"f",
		"args":"{}","output":"Done."}},{"type":"text","text":"Oui."}]}]}]}`, withCall},
	"SillyTavern": {`{"user_name":"unused","character_name":"unused","chat_metadata":{}}
{"name":"Ann","is_user":true,"mes":"Thé?"}
{"name":"System","is_system":true,"mes":"f ran","extra":{"tool_invocations":[{"id":"a","name":"f","result":"Done."}]}}
{"name":"Cook","is_user":false,"mes":"Oui."}`, withCall},
	"LM Studio": {`{"name":"Tea","messages":[{"versions":[{"role":"user","content":[{"type":"text","text":"Thé?"}]}]},
		{"versions":[{"role":"assistant","steps":[
		{"type":"contentBlock","content":[{"type":"toolCallRequest","callId":1,"name":"f","parameters":{}}]},
		{"type":"contentBlock","roleOverride":"tool","content":[{"type":"toolCallResult","callId":1,"content":"Done."}]},
		{"type":"contentBlock","content":[{"type":"text","text":"Ou"},{"type":"text","text":"i."}]}]}]}]}`, withCall},
	"OpenAI": {`[{"role":"system","content":"Rule."},{"role":"user","content":"Thé?"},{"role":"assistant",
		"content":null,"tool_calls":[{"id":"a","function":{"name":"f","arguments":"{}"}}]},
		{"role":"tool","tool_call_id":"a","content":"Done."},{"role":"assistant","content":"Oui."}]`, withCall},
	"Anthropic": {`{"system":"Rule.","messages":[{"role":"user","content":"Thé?"},{"role":"assistant",
		"content":[{"type":"tool_use","id":"a","name":"f","input":{}}]},
		{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":"Done."}]},
		{"role":"assistant","content":"Oui."}]}`, withCall},
}

// read returns a line for each conversation or reason, and the conversations.
func read(t *testing.T, content string) (lines string, all []*transfer.Conversation, err error) {
	return readPath(t, filepath.Join(folderOf(t, "FILE.JSON", content), "FILE.JSON"))
}

// folderOf returns a folder with files, given as names and contents in turn.
func folderOf(t *testing.T, files ...string) string {
	folder := t.TempDir()
	for file := range slices.Chunk(files, 2) {
		path := filepath.Join(folder, file[0])
		lab.OK(t, os.MkdirAll(filepath.Dir(path), 0o700))
		lab.OK(t, os.WriteFile(path, []byte(file[1]), 0o600))
	}
	return folder
}

func readPath(t *testing.T, path string) (lines string, all []*transfer.Conversation, err error) {
	file := lab.Must(os.Open(path))(t)
	defer func() { lab.OK(t, file.Close()) }()
	err = transfer.ReadFile(file, io.Discard, func(c *transfer.Conversation, skipped error) error {
		if skipped != nil {
			lines += skipped.Error() + "\n"
			return nil
		}
		_, messages := c.Active()
		for _, m := range messages {
			lines += m.Speaker() + ":" + m.Text
			for _, call := range m.Calls {
				lines += call.Name + call.Arguments
			}
			lines += " "
		}
		all, lines = append(all, c), strings.TrimSpace(lines)+"\n"
		return nil
	})
	return strings.TrimSpace(lines), all, err
}

func zipped(t *testing.T, name, content string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, content := range map[string]string{name: content, "user.json": `{"id":1}`, "__MACOSX/._x.json": "\x00"} {
		lab.Must(io.WriteString(lab.Must(archive.Create(name))(t), content))(t)
	}
	lab.OK(t, archive.Close())
	return out.String()
}

func TestEveryFormatHoweverItWasSaved(t *testing.T) {
	for format, sample := range samples {
		text, origins := sample[0], map[string]bool{}
		for saved, content := range map[string]string{
			"clean": text, "marked": "\ufeff" + text, "CRLF": strings.ReplaceAll(text, "\n", "\r\n"),
			"blank lines": "\n\n" + strings.ReplaceAll(text, "\n", "\n\n") + "\n\n",
			"UTF-16":      lab.Must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text))(t),
			"ZIP":         zipped(t, "export/Conversations.JSON", text), "other ZIP": zipped(t, "a.jsonl", text),
			"pretty": indented(t, text, "  "), "pretty at the margin": indented(t, text, ""),
		} {
			lines, all, err := read(t, content)
			lab.OK(t, err)
			lab.Equal(t, format+", "+saved, lines, sample[1])
			origins[all[0].Origin] = true
		}
		lines, all, err := readPath(t, folderOf(t, "2026/a.jsonl", text, "a.png", "\x89PNG"))
		lab.OK(t, err)
		lab.Equal(t, format+" in a folder", lines, sample[1])
		origins[all[0].Origin] = true
		lab.Equal(t, format+": origins", len(origins), 1)
	}
}

// indented returns each of the JSON values in text over many lines.
func indented(t *testing.T, text, indent string) string {
	var out bytes.Buffer
	for values := json.NewDecoder(strings.NewReader(text)); values.More(); out.WriteByte('\n') {
		var value json.RawMessage
		lab.OK(t, values.Decode(&value))
		lab.OK(t, json.Indent(&out, value, "", indent))
	}
	return out.String()
}

func TestTheLayoutOfArgumentsMakesNoNewConversation(t *testing.T) {
	for _, format := range []string{"Claude Code", "pi", "LM Studio"} {
		text := strings.ReplaceAll(samples[format][0], ":{}", `:{"cups":[1,2]}`)
		_, tight, _ := read(t, text)
		lines, loose, _ := read(t, indented(t, text, "  "))
		lab.Contains(t, lines, `f{"cups":[1,2]}`)
		lab.Equal(t, format, loose[0].Origin, tight[0].Origin)
	}
}

func TestALastLineThatIsCutOffIsReported(t *testing.T) {
	for _, format := range []string{"Claude Code", "Codex", "pi", "SillyTavern"} {
		text := samples[format][0]
		lines, _, err := read(t, text[:len(text)-len(`ui."}]}}`)])
		lab.OK(t, err)
		lab.Contains(t, lines, "the file is cut off in it", "user:Thé? assistant:f{} f:Done.")
	}
}

func TestEveryBranchIsKept(t *testing.T) {
	_, all, _ := read(t, chatGPT)
	lab.Equal(t, "versions", fmt.Sprint(chat.Versions(all[0].Log)), "map[2:[2 4] 4:[2 4]]")
	lab.Equal(t, "the time", all[0].Log[1].At.Format("2006-01-02"), "2023-11-14")
}

func TestOneBrokenConversationDoesNotSinkAFile(t *testing.T) {
	deep := `{"a":` + strings.Repeat("[", 500) + strings.Repeat("]", 500) + "}"
	lines, all, err := read(t, `[{"title":oops},{"title":"Empty","mapping":{}},`+deep+
		`,{"messages":[{"role":"robot","content":"Beep."}]},`+chatGPT+`,{"title":"Cut`)
	lab.True(t, err == nil && len(all) == 1, "%v: %s", err, lines)
	lab.Contains(t, lines, "item 1 was skipped: it is no valid JSON", `"Empty" was skipped: it has no messages`,
		"nested more than 200", `its role is "robot"`, "item 6 was skipped: the file is cut off")
	lines, all, _ = read(t, `{"messages":[{"role":"user","content":"Cut`+"\n"+
		`{"messages":[{"role":"user","content":"Whole."}]}`)
	lab.True(t, len(all) == 1 && strings.Contains(lines, "its line is cut off"), "got %s", lines)
}

func TestWhatIsNoExportIsNamed(t *testing.T) {
	for _, content := range []string{"", "Dear diary", `{"name":"package","version":"1"}`, "[1,2]",
		"\x89PNG\x00{", zipped(t, "a.txt", "a"), "PK and more",
		`{"name":"Family","messages":[{"from":"Ann","text":"Hello"}]}`, `[{"name":"Ann","role":"admin"}]`,
		`{"sessionId":"s","messages":[{"type":"gemini","content":"Hello"}]}`, `{"sessionId":"s","display":"ls"}`,
		`{"mapping":{"total_fields":{"limit":9}}}`, `{"chat":{"theme":"dark"},"history":{"days":3}}`} {
		_, _, err := read(t, content)
		lab.Fails(t, err, "its format is unknown", "ChatGPT", "LM Studio")
	}
	_, _, err := read(t, `{"mapping":{},}`)
	lab.Fails(t, err, "no valid JSON (invalid character '}'")
	_, _, err = read(t, zipped(t, "conversations.json", chatGPT)[:100])
	lab.Fails(t, err, "download it again")
	lines, _, _ := read(t, `{"format":"precis","version":3}`+
		`{"format":"precis","version":1,"entries":[{"seq":1,"kind":"message"}]}`)
	lab.Contains(t, lines, "use a newer Précis", "entry 1 is damaged")
}

func TestAConversationOfEndlessValuesIsSkipped(t *testing.T) {
	lines, _, _ := read(t, chatGPT+`{"messages":[`+strings.Repeat("1,", transfer.MaxValues)+`1]}`)
	lab.Contains(t, lines, "more than 10,000,000 JSON values")
}

func TestAFileOfEndlessDamageIsLeft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "export.json")
	lab.OK(t, os.WriteFile(path, []byte(chatGPT+strings.Repeat("{}", 2*transfer.MaxSkipped)), 0o600))
	file := lab.Must(os.Open(path))(t)
	database := lab.Must(store.Open(t.Context(), t.TempDir()))(t)
	report := transfer.NewReport()
	lab.Fails(t, report.Import(t.Context(), database, "export.json", file, io.Discard), "over 100,000 of its items")
	lab.Equal(t, "imported", len(report.Imported), 1)
	lab.True(t, len(report.Skipped) < transfer.MaxSkipped+10, "%d skipped", len(report.Skipped))
	lab.OK(t, errors.Join(file.Close(), database.Close()))
}

func FuzzRead(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample[0])
	}
	f.Add(`{"format":"precis","entries":[{"seq":1,"kind":"message","message":{"role":"user"}},{"seq":2,
		"parent":1,"kind":"pin","target":1},
		{"seq":3,"parent":2,"kind":"compaction","compaction":{"cut":2,"request":1},"mask":{"masked":[{"seq":1}]}},
		{"seq":4,"parent":3,"kind":"undo","target":3}]}`)
	f.Fuzz(func(t *testing.T, content string) {
		_ = transfer.Read(strings.NewReader(content), func(c *transfer.Conversation, skipped error) error {
			if skipped == nil {
				for i := range c.Log {
					lab.OK(t, c.Log[i].Check(i+1))
				}
				view := window.Replay(chat.Path(c.Log, len(c.Log)), window.Rules{
					Model: chat.Model{Window: 64}, Policy: window.Default(), Count: func(s string) int { return len(s) },
				})
				planner.New(view, window.Load{Used: view.Size().Unscaled()}, planner.BeforeCall).Plan()
				lab.True(t, lab.Faults(view.Messages()) == nil, "faults: %v", lab.Faults(view.Messages()))
			}
			return nil
		})
	})
}
