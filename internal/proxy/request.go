package proxy

import (
	"encoding/json"
	"io"
	"net/http"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/compact"
	"precis/internal/llama"
	"precis/internal/window"
)

// MaxBody is the size in bytes of the largest request.
const MaxBody = 64 << 20

var errTooLarge = chat.Errorf(chat.CodeTooLarge, "The request is larger than the limit of %d MB. Send fewer or smaller pictures.", MaxBody>>20)

// request is a client's request, in either dialect.
type request struct {
	members  map[string]gjson.Result // those of the body that have not been taken
	model    string
	setup    chat.Setup
	messages []gjson.Result
	skipped  int                                        // messages before these, which went into the setup
	parse    func(gjson.Result) ([]chat.Message, error) // reads one of them
	options  llama.Options
	settings json.RawMessage
	recall   bool // the model may be offered the recall tool
}

func bad(format string, args ...any) error { return chat.Errorf(chat.CodeBadRequest, format, args...) }

func readRequest(r *http.Request, client dialect) (*request, error) {
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	request := &request{members: gjson.Parse(body).Map(), options: llama.Options{}}
	for name, member := range request.members {
		if name != "messages" && !json.Valid([]byte(member.Raw)) {
			return nil, bad("%q is nested too deeply.", chat.Line(name, 40))
		}
	}
	messages := request.take("messages")
	if request.messages = messages.Array(); !messages.IsArray() || len(request.messages) == 0 {
		return nil, bad("messages must be a list with at least one message.")
	}
	request.model, request.setup.Proxied = request.take("model").Str, true
	if request.settings, err = settings(r.Header); err != nil {
		return nil, err
	}
	return request, client.read(request)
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
	body := strings.TrimPrefix(buffer.String(), "\ufeff")
	const safeDepth = 200_000 // the fast check recurses, and the slow one stops at a depth of 10,000
	if strings.Count(body, "[")+strings.Count(body, "{") > safeDepth || !gjson.Valid(body) {
		if err := json.Unmarshal([]byte(body), &struct{}{}); err != nil {
			return "", bad("The request is not a JSON object: %v.", err)
		}
	}
	return body, nil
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

// settings returns what a request's headers change of the policy.
func settings(header http.Header) (json.RawMessage, error) {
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
func describe(header http.Header, job compact.Job, p compact.Prompt, since int) {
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
