// Package views holds the templ components of Précis. It is the only place that makes HTML.
package views

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/a-h/templ"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// maxInline is how many bytes of an observation or a call a page holds. The rest is a link away.
const maxInline = 12 << 10

// How many characters of a text stand in a one-line heading.
const (
	fileNameLength = 120
	resultLength   = 60
	argumentLength = 80
	gistLength     = 100
)

// Thread is one branch of a conversation, with what later entries have done to earlier ones.
type Thread struct {
	ID        string
	Log, Path []chat.Entry
	// Transcript is Path plus the messages that a proxy client no longer sends, which the page still shows.
	Transcript []chat.Entry
	// TitleOf, if set, returns the title of another conversation. No log has those, since one may give a message away.
	TitleOf func(id string) string
	Landing Landing

	policy   window.Policy // before the conversation's own settings
	versions map[int][]int
	cuts     map[int][]*chat.Entry // compactions, by the first message of their tail
	hidden   map[int]bool          // compactions that another has replaced
	audited  bool                  // some turn ran in audit mode
	auditing bool                  // that mode holds now

	lastMessage int // the one that can be continued

	// From window's replay of the path, so that the thread shows what the model gets.
	edits   *window.Edits
	undone  map[int]bool
	masked  map[int]*chat.Masked
	clipped map[int]*chat.Clip
	pinned  map[int]int // the pin, by its message
	inForce *chat.Entry
}

// NewThread indexes the branch of log that ends at the entry numbered leaf. The policy is the one before the
// conversation's own settings.
func NewThread(id string, log []chat.Entry, leaf int, policy window.Policy) *Thread {
	t := threadOf(chat.Path(log, leaf), policy)
	t.ID = id
	t.Log = log
	t.Transcript = t.Path
	if chat.Proxied(log) {
		t.Transcript = chat.WithWithdrawn(log, leaf)
	}
	if last := chat.LastMessage(t.Path); last != nil {
		t.lastMessage = last.Seq
	}
	if len(t.Path) < len(log) {
		t.versions = chat.Versions(log)
	}
	return t
}

// threadOf returns a thread with only the fields that viewState needs.
func threadOf(path []chat.Entry, policy window.Policy) *Thread {
	auditing := policy.For(path).Audit
	edits := window.EditsOf(path, auditing)
	t := &Thread{
		auditing: auditing,
		Path:     path,
		policy:   policy,
		cuts:     map[int][]*chat.Entry{},
		hidden:   map[int]bool{},
		edits:    edits,
		undone:   edits.Undone,
		masked:   edits.Masked,
		clipped:  edits.Clipped,
		pinned:   edits.Pinned,
		inForce:  edits.Compaction,
	}
	for i := range path {
		e := &path[i]
		t.audited = t.audited || e.Audit
		if e.Compaction == nil {
			continue
		}
		tail := t.tailOf(e)
		t.cuts[tail] = append(t.cuts[tail], e)
		if !t.undone[e.Seq] {
			t.hidden[e.Compaction.Replaces] = true
		}
	}
	return t
}

// tailOf returns the entry before which a compaction stands: its cut, or the next if a client has deleted that.
func (t *Thread) tailOf(compaction *chat.Entry) int {
	before := t.upTo(min(compaction.Compaction.Cut, compaction.Seq) - 1)
	if len(before) == len(t.Path) { // it is another branch's
		return compaction.Compaction.Cut
	}
	return t.Path[len(before)].Seq
}

// cut returns the first message that has not been summarised.
func (t *Thread) cut() int {
	if t.inForce == nil {
		return 0
	}
	return t.inForce.Compaction.Cut
}

// upTo returns the path as far as the entry numbered seq.
func (t *Thread) upTo(seq int) []chat.Entry {
	end, _ := slices.BinarySearchFunc(t.Path, seq+1, func(e chat.Entry, seq int) int { return e.Seq - seq })
	return t.Path[:end]
}

// incompleteBefore returns the number of the message before e if that is a reply which could be continued, or else 0.
func (t *Thread) incompleteBefore(e *chat.Entry) int {
	for _, before := range slices.Backward(t.upTo(e.Seq - 1)) {
		switch {
		case before.Kind != chat.KindMessage:
		case before.Message.Ending == "":
			return 0
		default:
			return before.Seq
		}
	}
	return 0
}

// switchesAudit reports whether audit mode starts or ends with e, which lifts every mask or puts it back.
func (t *Thread) switchesAudit(e *chat.Entry) bool {
	if e.Kind != chat.KindSettings && !t.audited {
		return false
	}
	return t.policy.For(t.upTo(e.Seq-1)).Audit != t.policy.For(t.upTo(e.Seq)).Audit
}

func (t *Thread) url(parts ...any) templ.SafeURL {
	return templ.SafeURL("/c/" + t.ID + fmt.Sprint(parts...))
}

// String renders a component.
func String(c templ.Component) string {
	var out strings.Builder
	_ = c.Render(context.Background(), &out) // a Builder takes everything, and these components do no I/O
	return out.String()
}

// link returns an entry's permanent address.
func (t *Thread) link(seq int) templ.SafeURL { return t.url("?at=", seq, "#", anchor(seq)) }

func anchor(seq int) string { return "e" + strconv.Itoa(seq) }

func tokens(n int) string { return chat.Plural(n, "token") }

func sizes(before, after int) string { return chat.Number(before) + " → " + tokens(after) }

// origin names an observation's tool, or its file.
func origin(m *chat.Message) string {
	if name, attached := m.FileName(); attached {
		return chat.Line(name, fileNameLength)
	}
	return m.Speaker()
}

// content returns an observation's text without the line that names an attached file.
func content(m *chat.Message) string {
	if _, attached := m.FileName(); attached {
		_, text, _ := strings.Cut(m.Text, "\n")
		return cmp.Or(text, "empty")
	}
	return result(m)
}

// result returns an observation's text, unless that is only for the model to read.
func result(m *chat.Message) string {
	if m.IsDenial() {
		return "You did not allow this call."
	}
	return m.Text
}

const picture = "picture"

func extent(text string) string {
	if strings.HasSuffix(text, chat.MediaMark) {
		return picture
	}
	if lines := strings.Count(strings.TrimRight(text, "\n"), "\n") + 1; lines > 1 {
		return chat.Plural(lines, "line")
	}
	return chat.Excerpt(text, resultLength)
}

// argument is one member of a call's arguments, with a string shown as the text that it stands for.
type argument struct{ name, value string }

// arguments lists every member, repeated ones too, so that an approval hides nothing.
func arguments(call chat.Call) []argument {
	whole := []argument{{"arguments", call.Arguments}}
	decoder := json.NewDecoder(strings.NewReader(call.Arguments))
	if opening, err := decoder.Token(); err != nil || opening != json.Delim('{') {
		return whole
	}
	var all []argument
	for decoder.More() {
		var raw json.RawMessage
		name, err := decoder.Token()
		if err != nil || decoder.Decode(&raw) != nil {
			return whole
		}
		value := string(raw)
		if bytes.HasPrefix(raw, []byte(`"`)) {
			_ = json.Unmarshal(raw, &value) // the decoder has checked it
		}
		all = append(all, argument{fmt.Sprint(name), value})
	}
	return all
}

func gist(call chat.Call) string {
	var values []string
	for _, a := range arguments(call) {
		values = append(values, chat.Excerpt(a.value, argumentLength))
	}
	return chat.Excerpt(strings.Join(values, " · "), gistLength)
}

// escapeInvisible spells out the unprintable characters that could make a command look like another.
func escapeInvisible(text string) string {
	var out strings.Builder
	for _, r := range text {
		if r == '\n' || r == '\t' || strconv.IsPrint(r) {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "‹U+%04X›", r)
		}
	}
	return out.String()
}

func endingText(m *chat.Message) string {
	switch {
	case m.Ending == chat.Stopped:
		return "You stopped this reply."
	case m.Ending == chat.Cut:
		return "The reply reached the token limit."
	case m.Ending == chat.Refused:
		return "The model or its service refused to answer."
	case m.Ending == chat.Broken:
		return "This reply is incomplete: the engine or the server went away."
	case !m.Generated && m.Reasoning != "": // an import may have that as a message of its own, before the reply
	case m.Text == "" && len(m.Calls) == 0:
		return "The model gave an empty reply."
	}
	return ""
}

func pace(u *chat.Usage) string {
	if u == nil || u.ReplyMS <= 0 || u.Reply < 2 {
		return ""
	}
	perSecond := 1000 * float64(u.Reply) / u.ReplyMS
	return fmt.Sprintf("%s · %.1f tokens/s · prompt %s, cached %s",
		tokens(u.Reply), perSecond, chat.Number(u.Prompt), chat.Number(u.Cached))
}

// speakerName returns the page's word for a role. Any other speaker, such as a tool, keeps its name.
func speakerName(speaker string) string {
	names := map[string]string{string(chat.User): "You", string(chat.Assistant): "Model", chat.Attachment: "File"}
	return cmp.Or(names[speaker], speaker)
}
