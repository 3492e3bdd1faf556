package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
)

const messagesRoute = "/v1/messages"

func TestAStopSequenceIsReportedAndAFormatFollowed(t *testing.T) {
	t.Parallel()
	s := newServer(t, "--engine", lab.StartTiny(t, lab.Pruned, 2048).URL).start()
	request := object{
		"messages":       []object{saying("user", "Count.")},
		"max_tokens":     1_000_000,
		"stop_sequences": []string{"five", "three"},
		"grammar":        `root ::= "one two three four"`,
	}
	answer, _ := s.answered(messagesRoute, request)
	lab.Equal(t, "the answer", answer.Get("[content.0.text,stop_reason,stop_sequence]").Raw,
		`["one two ","stop_sequence","three"]`)
	request["stream"] = true
	_, body := s.request("POST", messagesRoute, encoded(request))
	lab.Contains(t, body, `"stop_reason":"stop_sequence","stop_sequence":"three"`)

	lab.Lacks(t, body, `"text":" three"`, `"text":"three"`)

	request["stop_sequences"] = []string{"four five"}
	_, body = s.request("POST", messagesRoute, encoded(request))
	lab.Contains(t, body, `four"`) // held back, and then let go
	request["stream"] = false
	answer, _ = s.answered(messagesRoute, request)
	lab.Equal(t, "an ending of its own", answer.Get("[stop_reason,stop_sequence]").Raw, `["end_turn",null]`)

	format := object{"type": "json_schema", "schema": object{"const": "only this"}}
	answer, _ = s.answered(messagesRoute, object{
		"messages":      request["messages"],
		"thinking":      object{"type": "disabled"},
		"max_tokens":    100,
		"output_config": object{"format": format},
	})
	lab.Contains(t, answer.Get("content.0.text").Str, `"only this"`)
}

func TestALimitOnTheReplyFitsTheWindow(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	for _, name := range []string{"max_tokens", "max_completion_tokens"} {
		for asked, fits := range map[int]bool{1500: true, 32_000: false, -1: false} {
			s.answered(completions, object{"messages": []object{saying("user", "Hello.")}, name: asked})
			want := asked
			if !fits {
				want = 2048 - s.lastStep().Prompt
			}
			lab.Equal(t, fmt.Sprint(name, " of ", asked), s.lastStep().Body[name], any(float64(want)))
		}
	}
	s.answered(completions, object{"messages": []object{saying("user", "Hello.")}})
	lab.Equal(t, "a limit that would outrank the engine's own", s.lastStep().Body["max_tokens"], nil)
}

func TestOldPicturesAndFilesBecomeNotes(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048)
	const (
		png = "data:image/png;base64,AAAA"
		pdf = "data:application/pdf;base64,AAAA"
	)
	for route, parts := range map[string][]object{
		completions: {
			{"type": "image_url", "image_url": object{"url": png}},
			{"type": "file", "file": object{"filename": "plan.pdf", "file_data": pdf}},
		},
		responsesRoute: {
			{"type": "input_image", "image_url": png},
			{"type": "input_file", "filename": "plan.pdf", "file_data": pdf},
		},
		messagesRoute: {
			{"type": "image", "source": object{"type": "base64", "media_type": "image/png", "data": "AAAA"}},
			{"type": "document", "title": "plan.pdf", "source": object{
				"type": "base64", "media_type": "application/pdf", "data": "AAAA",
			}},
		},
	} {
		history := []object{{"role": "user", "content": parts}, saying("assistant", "Seen."), saying("user", "Go on.")}
		list := map[bool]string{true: "input", false: "messages"}[route == responsesRoute]
		_, id := s.answered(route, object{list: history})
		lab.Contains(t, s.lastStep().Text(), "cannot take it: a picture", "a PDF document, plan.pdf")
		lab.Contains(t, encoded(s.entries(id)), png, pdf)
	}
	lab.Equal(t, "refusals", s.refusals(), 0)

	sound := []object{{"type": "input_audio", "input_audio": object{"data": "AAAA", "format": "wav"}}}
	history := []object{{"role": "user", "content": sound}}
	_, body := s.request("POST", completions, encoded(object{"messages": history}))
	lab.Contains(t, gjson.Get(body, "error.message").Str, `parts of the type "input_audio"`)
	s.answered(completions, object{"messages": append(history, saying("assistant", "Heard."), saying("user", "Go on."))})
	lab.Contains(t, s.lastStep().Text(), "cannot take it: a sound")
}

// toolLoop returns a history of so many calls, to read_file but for the first, in Anthropic's shape.
func toolLoop(steps int) []object {
	history := []object{saying("user", "Work.")}
	for i := range steps {
		id := fmt.Sprint("call", i)
		call := object{"type": "tool_use", "id": id, "name": "read_file", "input": object{"n": i}}
		if i == 0 {
			call["name"] = "memory"
		}
		result := object{"type": "tool_result", "tool_use_id": id, "content": lab.Seed(i).Prose(200)}
		history = append(history,
			object{"role": "assistant", "content": []object{{"type": "text", "text": lab.Seed(100 + i).Prose(80)}, call}},
			object{"role": "user", "content": []object{result}})
	}
	return history
}

func TestContextManagementIsFollowed(t *testing.T) {
	t.Parallel()
	s := scripted(t, 8192).replies(lab.Reply{Text: "Noted."})
	managed := func(history []object, edit object) gjson.Result {
		request := object{"messages": history, "context_management": object{"edits": []object{edit}}}
		answer, _ := s.answered(messagesRoute, request)
		lab.Lacks(t, encoded(s.lastStep().Body), "context_management")
		return answer.Get("context_management.applied_edits")
	}
	clearing := object{
		"type":          "clear_tool_uses_20250919",
		"trigger":       object{"type": "input_tokens", "value": 5000},
		"keep":          object{"type": "tool_uses", "value": 2},
		"exclude_tools": []string{"memory"},
	}
	lab.Equal(t, "edits below the trigger", managed(toolLoop(6), clearing).Raw, "[]")
	clearing["trigger"] = object{"type": "input_tokens", "value": 1000}
	lab.Equal(t, "results cleared", managed(toolLoop(6), clearing).Get("0.cleared_tool_uses").Int(), 3)
	lab.Contains(t, s.lastStep().Text(), lab.Seed(0).Prose(200), lab.Seed(4).Prose(200))
	lab.Lacks(t, s.lastStep().Text(), lab.Seed(3).Prose(200))

	thought := func(text string) object {
		blocks := []object{{"type": "thinking", "thinking": text}, {"type": "text", "text": "Yes."}}
		return object{"role": "assistant", "content": blocks}
	}
	history := []object{saying("user", "A?"), thought("Old."), saying("user", "B?"), thought("New."), saying("user", "C?")}
	edits := managed(history, object{"type": "clear_thinking_20251015"})
	lab.Equal(t, "turns cleared", edits.Get("0.cleared_thinking_turns").Int(), 1)
	lab.Equal(t, "reasoning", s.lastStep().Messages[1].Reasoning+s.lastStep().Messages[3].Reasoning, "New.")

	history = append([]object{saying("user", "Another task."), saying("assistant", "Yes.")}, toolLoop(6)...)
	managed(history, object{"type": "compact_20260112", "trigger": object{"type": "input_tokens", "value": 1000}})
	lab.Contains(t, s.lastStep().Text(), "The work goes well.")

	response, body := s.request("POST", messagesRoute,
		encoded(object{"messages": history, "context_management": object{"edits": []object{{"type": "forget"}}}}))
	lab.Equal(t, "the status", response.StatusCode, http.StatusBadRequest)
	lab.Contains(t, gjson.Get(body, "error.message").Str, `"forget"`)
}

func TestTheEnginesOtherRoutesArePassedOnBehindTheToken(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048, "--token", testToken)
	const completion = `{"prompt":"Say","max_tokens":20,"grammar":"root ::= \"yes\""`
	for _, c := range []struct{ route, body, want string }{
		{"/tokenize", `{"content":"Hello"}`, `{"tokens":[9707]}`},
		{"/detokenize", `{"tokens":[9707]}`, `"Hello"`},
		{"/v1/completions", completion + "}", `"text":"yes"`},
		{"/v1/completions", completion + `,"stream":true}`, "data: [DONE]\n\n"},
		{"/v1/rerank", `{"query":"a","documents":["b"]}`, "does not support reranking"}, // the engine's own refusal
		{"/v1/embeddings", `{"input":"a"}`, "does not support embeddings"},
	} {
		_, body := s.request("POST", c.route, c.body, "Authorization", "Bearer "+testToken)
		lab.Contains(t, body, c.want)
		lab.Equal(t, c.route+" without the token", s.status("POST", c.route, c.body), http.StatusUnauthorized)
	}
	response, body := s.request("POST", "/v1/messages/batches", "{}", "Authorization", "Bearer "+testToken)
	lab.Equal(t, "another route", response.StatusCode, http.StatusNotFound)
	lab.True(t, strings.Contains(body, "not_found_error") && strings.Contains(body, "/batches"), "%s", body)
}
