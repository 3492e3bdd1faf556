package proxy

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/server/bodies"
	"precis/internal/store"
	"precis/internal/turn"
	"precis/internal/wire"
)

// The limits of a request.
const (
	MaxBody      = 64 << 20  // bytes
	MaxValues    = 2_000_000 // in its JSON
	MaxMessages  = 100_000
	MaxTools     = 2000 // the engine's time grows with the square of these two
	MaxFields    = 1000
	MaxModelName = 1024 // bytes; it may be the path of a file
)

func tooMany(what string, most int) error {
	return badRequest("A request may hold %s %s. Send fewer.", chat.Number(most), what)
}

var errTooLarge = chat.Errorf(chat.CodeTooLarge,
	"The request is larger than the limit of %d MB. Send fewer or smaller pictures.", MaxBody>>20)

// request is a client's request, parsed from any of the APIs.
type request struct {
	members   map[string]gjson.Result // those of the body that have not been taken
	model     string                  // as the client calls it
	choice    engine.Choice           // where it is
	setup     chat.Setup
	messages  []string
	opening   []string      // the messages before these, which went into the setup
	parse     wire.ReadFunc // reads one of them
	api       chat.Route
	options   engine.Options
	origins   map[string]string // the member that each option stands for, or "" if it is ours alone
	narrowed  bool              // its tool_choice limits which of its tools are offered
	unknown   error             // about the first thing in it that only an engine of its own API may know
	settings  json.RawMessage
	asSent    any              // as in engine.Passthrough.Original
	caching   time.Duration    // for which it asks for its prompt to be cached
	separator string           // what the client puts between the texts of a lookup and the reply after it
	served    turn.ServerTools // the tools that the proxy answers itself
	defers    bool             // tools are or were deferred, so calls are held back until they have been checked

	source      *http.Request
	session     session
	continues   store.Place        // the stored entry that it names as the end of its history, if any
	label       func(i int) string // names a message in an error, counting those of the opening; nil means messages[i]
	streaming   bool
	compacts    bool // it asks for a compaction, and no reply
	forcesMedia bool // what the user has just attached goes to the engine, whose refusal the client then hears
	management  *wire.Management
	reference   reference
	ignored     []string // what it asks for that only an engine of its own API can do
	unfollowed  []string // and what no engine is asked for
	outcome     outcome
}

// outcome is what has become of a request, for the answer to report.
type outcome struct {
	conversation string
	leaf         int // after a compaction that the request asked for
	cleared      *wire.Cleared
}

func badRequest(format string, args ...any) error {
	return chat.Errorf(chat.CodeBadRequest, format, args...)
}

func readRequest(r *http.Request, client clientAPI) (*request, error) {
	body, err := readBody(r)
	if err != nil {
		return nil, err
	}
	request := &request{source: r, members: map[string]gjson.Result{}, options: engine.Options{}}
	request.origins = map[string]string{}
	switch {
	case chat.MoreValues(body, MaxValues):
		return nil, tooMany("JSON values", MaxValues)
	case !request.split(body):
		if why := json.Unmarshal([]byte(body), &struct{}{}); why != nil {
			return nil, badRequest("The request is not a JSON object: %v.", why)
		}
		return nil, badRequest("The request's messages must be a list.")
	case len(request.members) > MaxFields:
		return nil, tooMany("fields", MaxFields)
	case request.members["tools"].Get("#").Int() > MaxTools:
		return nil, tooMany("tools", MaxTools)
	case len(request.messages) > MaxMessages:
		return nil, tooMany("messages", MaxMessages)
	}
	request.session = sessionOf(r.Header, request.members)
	if err := cmp.Or(request.readModel(), checkStops("stop", request.members["stop"])); err != nil {
		return nil, err
	}
	request.setup.Proxied = true
	if request.settings, err = headerSettings(r.Header); err != nil {
		return nil, err
	}
	request.caching = request.cacheLife()
	if err := client.read(request); err != nil {
		return nil, err
	}
	if len(request.messages) == 0 {
		return nil, badRequest("messages must be a list with at least one message.")
	}
	return request, request.setup.CheckSize()
}

func (r *request) readModel() error {
	model := r.take("model")
	if model.Type != gjson.Null && model.Type != gjson.String || len(model.Str) > MaxModelName {
		return badRequest("model must be a name of at most %s bytes. GET /v1/models lists them.", chat.Number(MaxModelName))
	}
	r.model = strings.Clone(model.Str) // it is kept after the body
	return nil
}

func readBody(r *http.Request) (string, error) {
	if r.ContentLength > MaxBody {
		return "", errTooLarge
	}
	if err := bodies.Refusal(r); err != nil {
		return "", err
	}
	var buffer strings.Builder
	buffer.Grow(int(max(r.ContentLength, 0)))
	_, err := io.Copy(&buffer, io.LimitReader(r.Body, MaxBody+1))
	switch {
	case isBusy(err): // its length was not stated
		return "", err
	case err != nil:
		return "", badRequest("The request's body broke off: %v.", err)
	case buffer.Len() > MaxBody:
		return "", errTooLarge
	}
	return strings.TrimPrefix(buffer.String(), "\ufeff"), nil
}

// split takes a body's members and messages, and reports whether it is well formed but for the inside of each message.
func (r *request) split(body string) bool {
	members, ok := items(body, '{')
	if !ok {
		return false
	}
	for _, member := range members {
		if len(r.members) > MaxFields {
			break // which is enough to refuse it
		}
		ok = r.addMember(strings.TrimSpace(member))
		if !ok {
			break
		}
	}
	return ok
}

// addMember takes the text of a name and its value, and reports whether it is well formed.
func (r *request) addMember(member string) (ok bool) {
	if rest, isMessages := strings.CutPrefix(member, `"messages"`); isMessages {
		list, hasColon := strings.CutPrefix(strings.TrimSpace(rest), ":")
		r.messages, ok = items(list, '[')
		return ok && hasColon
	}
	object := "{" + member + "}"
	if member == "" || !json.Valid([]byte(object)) {
		return false
	}
	maps.Copy(r.members, gjson.Parse(object).Map())
	return true
}

// message reads the message at index i. Nothing in the result holds on to the body.
// If its only fault is something unknown, which an engine of its own API may know, it is returned with the error.
func (r *request) message(i int) ([]chat.Message, error) {
	text := []byte(r.messages[i])
	err := errors.New("it is no valid JSON")
	var messages []chat.Message
	if json.Valid(text) {
		messages, err = r.parse(gjson.ParseBytes(text))
	}
	switch {
	case err == nil:
		return messages, nil
	case !wire.IsUnknown(err):
		messages = nil
	}
	label := fmt.Sprintf("messages[%d]", len(r.opening)+i)
	if r.label != nil {
		label = r.label(len(r.opening) + i)
	}
	return messages, badRequest("%s cannot be read: %v.", label, err)
}
