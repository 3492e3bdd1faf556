package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/prompt"
	"precis/internal/window"
)

// The limits of a request.
const (
	MaxBody     = 64 << 20  // bytes
	MaxValues   = 2_000_000 // in its JSON
	MaxMessages = 100_000
	MaxTools    = 2000 // the engine's time grows with the square of these two
	MaxFields   = 1000
)

func tooMany(what string, most int) error {
	return bad("A request may hold %s %s. Send fewer.", chat.Number(most), what)
}

var errTooLarge = chat.Errorf(chat.CodeTooLarge, "The request is larger than the limit of %d MB. Send fewer or smaller pictures.", MaxBody>>20)

// request is a client's request, in either dialect.
type request struct {
	members  map[string]gjson.Result // those of the body that have not been taken
	model    string
	setup    chat.Setup
	messages []string
	skipped  int                                        // messages before these, which went into the setup
	parse    func(gjson.Result) ([]chat.Message, error) // reads one of them
	options  engine.Options
	settings json.RawMessage
	recall   bool // the model may be offered the recall tool
}

func bad(format string, args ...any) error { return chat.Errorf(chat.CodeBadRequest, format, args...) }

func readRequest(r *http.Request, client dialect) (*request, error) {
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	request := &request{members: map[string]gjson.Result{}, options: engine.Options{}}
	switch {
	case chat.MoreValues(body, MaxValues):
		return nil, tooMany("JSON values", MaxValues)
	case !request.split(body):
		return nil, bad("The request is not a JSON object: %v.", cmp.Or(json.Unmarshal([]byte(body), &struct{}{}), errors.New("its messages are no list")))
	case len(request.members) > MaxFields:
		return nil, tooMany("fields", MaxFields)
	case request.members["tools"].Get("#").Int() > MaxTools:
		return nil, tooMany("tools", MaxTools)
	case len(request.messages) > MaxMessages:
		return nil, tooMany("messages", MaxMessages)
	case len(request.messages) == 0:
		return nil, bad("messages must be a list with at least one message.")
	}
	request.model, request.setup.Proxied = request.take("model").Str, true
	if request.settings, err = headerSettings(r.Header); err != nil {
		return nil, err
	}
	if err := client.read(request); err != nil {
		return nil, err
	}
	return request, request.setup.CheckSize()
}

func readBody(r *http.Request) (string, error) {
	if r.ContentLength > MaxBody {
		return "", errTooLarge
	}
	var buffer strings.Builder
	buffer.Grow(int(max(r.ContentLength, 0)))
	if _, err := io.Copy(&buffer, io.LimitReader(r.Body, MaxBody+1)); err != nil {
		return "", bad("The request's body broke off: %v.", err)
	} else if buffer.Len() > MaxBody {
		return "", errTooLarge
	}
	return strings.TrimPrefix(buffer.String(), "\ufeff"), nil
}

// split takes a body's members and messages, and reports whether it is well formed but for the inside of each message.
func (r *request) split(body string) bool {
	members, ok := items(body, '{')
	for _, member := range members {
		member = strings.TrimSpace(member)
		if value, found := strings.CutPrefix(member, `"messages"`); found {
			value, found = strings.CutPrefix(strings.TrimSpace(value), ":")
			r.messages, ok = items(value, '[')
			ok = ok && found
		} else if member = "{" + member + "}"; member != "{}" && json.Valid([]byte(member)) {
			maps.Copy(r.members, gjson.Parse(member).Map())
		} else {
			ok = false
		}
		if !ok || len(r.members) > MaxFields {
			break
		}
	}
	return ok
}

// message reads the message at index i. Nothing in the result holds on to the body.
func (r *request) message(i int) ([]chat.Message, error) {
	text := []byte(r.messages[i])
	err := errors.New("it is no valid JSON")
	var messages []chat.Message
	if json.Valid(text) {
		messages, err = r.parse(gjson.ParseBytes(text))
	}
	if err != nil {
		return nil, bad("messages[%d] cannot be read: %v.", r.skipped+i, err)
	}
	return messages, nil
}

// take returns a member of the body, and keeps it from being passed on.
func (r *request) take(name string) gjson.Result {
	member := r.members[name]
	delete(r.members, name)
	return member
}

// pass hands a member on to the engine as it is, under the name that the engine has for it.
func (r *request) pass(name, as string) {
	switch member := r.take(name); {
	case member.Type == gjson.Null:
	case name == "chat_template_kwargs":
		r.options[as] = member.Value() // a summary request adds to it
	default:
		r.options[as] = json.RawMessage(member.Raw)
	}
}

// headerSettings returns what a request's headers change of the policy.
func headerSettings(header http.Header) (json.RawMessage, error) {
	changes := map[string]any{}
	if all := header.Get("Precis-Settings"); all != "" && (json.Unmarshal([]byte(all), &changes) != nil || changes == nil) {
		return nil, bad(`The header Precis-Settings must be a JSON object, such as {"keep": 3}.`)
	}
	if masking := header.Get("Precis-Masking"); masking != "" {
		changes["masking"] = masking
	}
	if audit := strings.ToLower(header.Get("Precis-Audit")); audit != "" {
		on, err := strconv.ParseBool(strings.NewReplacer("on", "true", "off", "false").Replace(audit))
		if err != nil {
			return nil, bad("The header Precis-Audit must be true or false.")
		}
		changes["audit"] = on
	}
	text, _ := json.Marshal(changes) // it came from JSON
	_, err := window.Default().With(text)
	return text, err
}

// describe tells the client what the engine gets in place of its history, and which edits follow the entry numbered since.
func describe(header http.Header, job prompt.Job, p prompt.Prompt, since int) {
	view, counts := p.View, map[string]int{"Masked": 0, "Clipped": 0, "Summarised": 0, "Tokens": p.Load.Used, "Window": p.View.Model.Window}
	for _, item := range view.Items {
		if item.Masked != nil {
			counts["Masked"]++
		} else if item.Clip != nil {
			counts["Clipped"]++
		}
	}
	var edits []string
	for i := range view.Path {
		switch e := &view.Path[i]; {
		case e.Kind == chat.KindMessage && view.Compaction != nil && e.Seq < view.Compaction.Compaction.Cut:
			counts["Summarised"]++
		case e.Seq > since && (e.Mask != nil || e.Compaction != nil || e.Clips != nil):
			edits = append(edits, string(e.Kind))
		}
	}
	if len(view.Setup.Tools) < len(job.Setup.Tools) {
		edits = append(edits, "tools")
	}
	for name, n := range counts {
		header.Set("Precis-"+name, strconv.Itoa(n))
	}
	header.Set("Precis-Conversation", job.ID)
	if edits != nil {
		header.Set("Precis-Changed", strings.Join(edits, ", "))
	}
}
