package transfer

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

func isTavernHeader(line gjson.Result) bool {
	return line.Get("chat_metadata").Exists() || line.Get("user_name").Exists() && line.Get("character_name").Exists()
}

func isTavernLine(line gjson.Result) bool { return line.Get("mes").Exists() || isTavernHeader(line) }

// tavern builds the tree of one of SillyTavern's chats.
type tavern struct {
	tree
	group bool // more than one character speaks
}

func fromSillyTavern(lines []gjson.Result) (*Conversation, error) {
	t := &tavern{}
	if header := lines[0]; !header.Get("mes").Exists() {
		t.at = parseTavernTime(header.Get("create_date"))
		t.omitEach(addedContext, header.Get("chat_metadata.note_prompt"))
		lines = lines[1:]
	}
	// The file has no title, and newer versions do not name the character in its first line.
	for _, line := range lines {
		if name := line.Get("name").Str; name != "" && tavernRole(line) == chat.Assistant {
			t.title = cmp.Or(t.title, name)
			t.group = t.group || name != t.title
		}
	}
	for _, line := range lines {
		t.read(line)
	}
	return t.conversation()
}

// tavernRole returns who wrote a line, or "" if it was SillyTavern. A message that the user kept out of the prompt is
// marked as the system's too, but it is still a part of the story.
func tavernRole(line gjson.Result) chat.Role {
	extra := line.Get("extra")
	isOwn := isSet(extra.Get("type")) || isSet(extra.Get("isSmallSys")) || isSet(extra.Get("tool_invocations")) ||
		line.Get("name").Str == "SillyTavern System"
	switch {
	case extra.Get("type").Str == "narrator":
		return chat.System
	case line.Get("is_system").Bool() && isOwn:
		return ""
	case line.Get("is_user").Bool():
		return chat.User
	}
	return chat.Assistant
}

func (t *tavern) read(line gjson.Result) {
	switch calls := line.Get("extra.tool_invocations").Array(); {
	case len(calls) > 0:
		t.extend(parseTavernTime(line.Get("send_date")), tavernCalls(calls)...)
	case !line.Get("mes").Exists():
		t.omit(unknownPart)
	case tavernRole(line) == "":
		t.omit(hiddenMessage)
	default:
		t.readSwipes(line)
	}
}

// readSwipes adds every version of a message. The line itself has the chosen one, with any edits.
func (t *tavern) readSwipes(line gjson.Result) {
	speaker := chat.Message{Role: tavernRole(line)}
	if t.group && speaker.Role == chat.Assistant {
		speaker.Name = line.Get("name").Str
	}
	swipes, abouts := line.Get("swipes").Array(), line.Get("swipe_info").Array()
	abouts = append(abouts, make([]gjson.Result, len(swipes))...) // older versions have none
	chosen := min(max(int(line.Get("swipe_id").Int()), 0), len(swipes))
	var versions []node
	for i, swipe := range swipes {
		if i != chosen {
			versions = append(versions, t.version(speaker, swipe.Str, abouts[i]))
		}
	}
	t.omitEach(summary, line.Get("extra.memory"))
	t.fork(slices.Insert(versions, chosen, t.version(speaker, line.Get("mes").Str, line)), chosen)
}

func (t *tavern) version(m chat.Message, text string, about gjson.Result) node {
	extra := about.Get("extra")
	m.Text, m.Reasoning = text, extra.Get("reasoning").Str
	var files []chat.Message
	for _, member := range []string{"file", "files", "image", "video", "media"} {
		for _, file := range extra.Get(member).Array() {
			name := cmp.Or(file.Get("name").Str, file.Get("title").Str, member)
			if isSet(file) {
				files = append(files, t.attach(name, file.Get("text").Str, cmp.Or(file.Str, file.Get("url").Str))...)
			}
		}
	}
	return node{at: parseTavernTime(about.Get("send_date")), messages: append(files, m)}
}

func tavernCalls(invocations []gjson.Result) []chat.Message {
	var calls, results turn
	for _, v := range invocations {
		call := chat.Call{ID: v.Get("id").Str, Name: v.Get("name").Str, Arguments: v.Get("parameters").String()}
		calls.call(call)
		results.answer(call, v.Get("result").String())
	}
	return append(calls, results...)
}

var (
	tavernLayouts = []string{"January 2, 2006 3:04pm", "2006-1-2@15h4m5s", "2006-1-2 @15h 4m 5s"}
	milliseconds  = regexp.MustCompile(` ?\d+ms$`)
)

// parseTavernTime reads a time in any of SillyTavern's forms. Those that name no zone are taken as UTC.
func parseTavernTime(value gjson.Result) time.Time {
	text := milliseconds.ReplaceAllString(value.Str, "")
	for _, layout := range tavernLayouts {
		if at, err := time.Parse(layout, text); err == nil {
			return at
		}
	}
	return parseTime(value)
}
