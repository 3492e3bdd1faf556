package transfer

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"
	"golang.org/x/net/html"

	"precis/internal/chat"
	"precis/internal/wire"
)

const detailsOpening = `<details type="`

// details matches a block in which Open WebUI writes reasoning or a call into a reply's text. Its groups are the tag
// and the body. A reply that was stopped leaves the block open.
var details = regexp.MustCompile(`(?ms)^(` + detailsOpening + `(?:reasoning|tool_calls|code_interpreter)"` +
	`(?:[^<>"']|"[^"]*"|'[^']*')*>)\s*(?:<summary>[^<]*</summary>)?(.*?)(?:</details>|\z)`)

// addDetailed adds a reply's text, with its blocks as the reasoning, calls and results that they stand for.
func (t *turn) addDetailed(text string) {
	if !strings.Contains(text, detailsOpening) {
		t.say(text)
		return
	}
	end := 0
	for _, at := range details.FindAllStringSubmatchIndex(text, -1) {
		t.sayTrimmed(text[end:at[0]])
		t.addDetails(attributes(text[at[2]:at[3]]), strings.TrimSpace(text[at[4]:at[5]]))
		end = at[1]
	}
	t.sayTrimmed(text[end:])
}

func (t *turn) sayTrimmed(text string) { t.say(strings.TrimSpace(text)) }

func (t *turn) addDetails(tag map[string]string, body string) {
	switch tag["type"] {
	case "reasoning":
		t.think(unquoted(body))
	case "code_interpreter":
		t.runCode("", body, tag["output"])
	default:
		name := cmp.Or(tag["name"], "tool")
		call := chat.Call{ID: cmp.Or(tag["id"], name), Name: name, Arguments: unwrapped(tag["arguments"])}
		t.call(call)
		if result := cmp.Or(tag["result"], tag["results"], html.UnescapeString(body)); tag["done"] != "false" {
			t.answer(call, unwrapped(result))
		}
	}
}

// runCode adds a call to Open WebUI's own interpreter, and its result.
func (t *turn) runCode(id, code, output string) {
	const name = "code_interpreter"
	call := chat.Call{ID: cmp.Or(id, name), Name: name, Arguments: wire.Plain(wire.Object{"code": code})}
	t.call(call)
	t.answer(call, output)
}

func attributes(tag string) map[string]string {
	tokens := html.NewTokenizer(strings.NewReader(tag))
	tokens.Next()
	values := map[string]string{}
	for _, attribute := range tokens.Token().Attr {
		values[attribute.Key] = attribute.Val
	}
	return values
}

// unwrapped returns the text within a JSON string, and any other text as it is.
func unwrapped(text string) string {
	if strings.HasPrefix(text, `"`) && gjson.Valid(text) {
		return gjson.Parse(text).Str
	}
	return text
}

// unquoted returns reasoning without the marks of a Markdown quotation. Some versions escape it as HTML too.
func unquoted(body string) string {
	if strings.HasPrefix(body, "&gt;") {
		body = html.UnescapeString(body)
	}
	var text strings.Builder
	for line := range strings.Lines(body) {
		text.WriteString(strings.TrimPrefix(strings.TrimPrefix(line, ">"), " "))
	}
	return text.String()
}
