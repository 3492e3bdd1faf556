package proxy

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/live"
	"precis/internal/wire"
	"precis/internal/wire/openai"
	"precis/internal/wire/responses"
)

// The members of a request to /v1/responses, by what becomes of them. The rest go to the engine.
var (
	// echoedMembers are repeated in the response.
	echoedMembers = []string{
		"instructions", "max_output_tokens", "metadata", "parallel_tool_calls", "previous_response_id", "reasoning",
		"store", "temperature", "text", "tool_choice", "tools", "top_p", "truncation",
	}
	// ignoredMembers have no counterpart in the engine, and the client is told so.
	ignoredMembers = []string{
		"access_programs", "background_options", "image", "max_tool_calls", "moderation", "prompt_cache_options",
		"prompt_cache_retention", "service_tier", "storage_routing", "top_logprobs",
		"truncation", // room is always made, as with auto
	}
	// labelMembers only name a request or its sender.
	labelMembers = append([]string{"client_metadata", "metadata"}, sessionMembers...)
	// refusedMembers would change what a request means, so they get an error with this advice.
	refusedMembers = map[string]string{
		"background":   "Ask for a stream instead.",
		"conversation": "Use previous_response_id instead.",
		"prompt":       "Send its text as instructions.",
	}
)

// responsesAPI serves OpenAI's /v1/responses.
type responsesAPI struct {
	out      *response
	hub      *live.Hub
	request  *request
	response responses.Response
	asSent   responses.Native
	native   responses.Relay // writes the response if the engine speaks this API too

	onlyCompacts bool // it serves /v1/responses/compact
}

func (p *Proxy) newResponsesAPI(out *response) clientAPI { return &responsesAPI{out: out, hub: p.hub} }

func (p *Proxy) newCompactAPI(out *response) clientAPI {
	return &responsesAPI{out: out, hub: p.hub, onlyCompacts: true}
}

func (a *responsesAPI) read(r *request) error {
	a.request = r
	r.api = chat.Responses
	r.parse = responses.ReadGroup
	r.streaming = r.take("stream").Bool() && !a.onlyCompacts
	a.asSent.Members = r.membersBut("input", "previous_response_id", "context_management")
	a.asSent.Header = r.headerMatching(openAIHeader)
	r.asSent = &a.asSent
	a.startResponse()
	for name, advice := range refusedMembers {
		if member := r.take(name); member.Type != gjson.Null && member.Type != gjson.False {
			return responses.Refuse(name, "unsupported_parameter", "Précis does not serve %s. %s", name, advice)
		}
	}
	if err := a.readInput(); err != nil {
		return err
	}
	if err := a.readOptions(); err != nil {
		return err
	}
	r.passRest()
	r.offerServerTools()
	return nil
}

func (a *responsesAPI) startResponse() {
	r := a.request
	a.response = responses.Response{Model: r.model, Created: time.Now().Unix(), Echo: wire.Object{}}
	a.response.ID.Key = rand.Text()
	if r.streaming {
		a.response.Send = a.out.event
	}
	for _, name := range echoedMembers {
		if member := r.members[name]; member.Type != gjson.Null {
			a.response.Echo[name] = json.RawMessage(member.Raw)
		}
	}
	if r.take("store").Type != gjson.False {
		r.reference.key = a.response.ID.Key
	}
	a.native = responses.Relay{Response: &a.response, Hidden: r.hides, IsStored: r.reference.key != ""}
}

// readInput sets the request's messages, system prompt and tools.
func (a *responsesAPI) readInput() error {
	r := a.request
	list, err := inputItems(r.take("input"))
	if err != nil {
		return err
	}
	stored := &resolver{ctx: r.source.Context(), hub: a.hub}
	input, err := responses.ReadInput(list, stored.item)
	if err != nil {
		return cmp.Or(stored.failure, responses.Refuse("input", "", "%v.", err))
	}
	if err := a.readTools(slices.Concat(r.take("tools").Array(), input.Tools)); err != nil {
		return err
	}
	a.asSent.Additions = input.Additions
	r.compacts = a.onlyCompacts || input.Compacts
	whole, err := stored.history(r.take("previous_response_id").String(), input)
	if err != nil {
		return err
	}
	if len(whole.groups) == 0 {
		return responses.Refuse("input", "", "input must be a string, or a list with at least one message.")
	}
	return a.setMessages(whole)
}

func inputItems(input gjson.Result) ([]string, error) {
	if input.Type == gjson.String {
		return []string{responses.UserItem(input.Str)}, nil
	}
	list, isList := items(input.Raw, '[')
	switch {
	case !isList && input.Type != gjson.Null:
		return nil, responses.Refuse("input", "", "input must be a string or a list of items.")
	case len(list) > MaxMessages:
		return nil, tooMany("items", MaxMessages)
	}
	return list, nil
}

func (a *responsesAPI) setMessages(whole resolvedHistory) error {
	r := a.request
	r.continues = whole.ends
	r.messages = make([]string, len(whole.groups))
	for i, group := range whole.groups {
		r.messages[i] = group.JSON
	}
	r.ignoreUnread(responses.Unread)
	r.label = func(i int) string { return fmt.Sprintf("input[%d]", whole.groups[i].Place) }
	instructions := r.take("instructions")
	if instructions.Type != gjson.String && instructions.Type != gjson.Null {
		return responses.Refuse("instructions", "", "instructions must be a string.")
	}
	r.reference.system = joinTexts(whole.system, takeSystemMessages(r))
	r.setup.System = joinTexts(instructions.Str, r.reference.system)
	a.asSent.Groups = r.messages
	a.asSent.Opening = wire.Opening{Text: instructions.Str}
	if whole.system == "" { // else an earlier request's stands between the two, and only its text is known
		a.asSent.Opening = wire.Opening{Messages: r.opening, Text: r.setup.System}
	}
	return nil
}

func joinTexts(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}

func (a *responsesAPI) readTools(list []gjson.Result) error {
	r := a.request
	tools := responses.ReadTools(list)
	if tools.Len() > MaxTools {
		return tooMany("tools", MaxTools)
	}
	a.response.Tools, a.asSent.Tools = tools, tools
	r.ignored = append(r.ignored, tools.LeftOut...)
	choice := r.take("tool_choice")
	functions, mode, err := tools.Choose(choice)
	if err != nil { // it may name a tool that the service runs itself
		r.unknown = err
		functions, mode, _ = tools.Choose(gjson.Result{})
	}
	r.narrowed = choice.IsObject()
	r.setup.Tools = functions
	if functions == nil {
		r.take("parallel_tool_calls") // a service refuses both without tools
		if mode == "required" {
			r.ignored = append(r.ignored, "tool_choice")
		}
	} else if mode != "" {
		r.options["tool_choice"] = mode
	}
	return nil
}

func (a *responsesAPI) readOptions() error {
	r := a.request
	r.pass("max_output_tokens", "max_tokens")
	reasoning, text := r.take("reasoning"), r.take("text")
	r.setEffort("reasoning.effort", reasoning.Get("effort").Str)
	format, err := openai.ResponseFormat(text.Get("format"))
	if err != nil {
		return responses.Refuse("text.format", "", "text.format cannot be read: %v.", err)
	}
	r.setFormat("text.format", format)
	r.ignored = slices.Concat(r.ignored, wire.Unread("reasoning", reasoning, "effort"),
		wire.Unread("text", text, "format"), wire.Unread("stream_options", r.take("stream_options")))
	for _, included := range r.take("include").Array() {
		if included.Str != "reasoning.encrypted_content" { // the reasoning itself is given, and serves as well
			r.ignored = append(r.ignored, "include")
		}
	}
	for _, name := range labelMembers {
		r.take(name)
	}
	r.ignore(ignoredMembers...)
	management, err := responses.ReadManagement(r.take("context_management"))
	if management.CompactAt > 0 {
		r.management = &management
	}
	return err
}

// writer returns the response, whose id names the conversation if that is known by the time that it begins.
func (a *responsesAPI) writer() *responses.Response {
	if a.request != nil && !a.response.Begun() {
		a.response.ID.Conversation = a.request.outcome.conversation
	}
	return &a.response
}

func (a *responsesAPI) heartbeat() {
	if a.request.outcome.conversation == "" && a.request.reference.key != "" {
		a.out.comment() // the first event has the response's id, which needs the conversation's
		return
	}
	a.writer().Heartbeat()
}

func (a *responsesAPI) relay(event []byte) error {
	if writer := a.writer(); !wire.IsTypedEvent(event) {
		return writer.Write(openai.ReadDelta(event))
	}
	return a.native.Pass(event)
}

func (a *responsesAPI) nextReply() {}

func (a *responsesAPI) finish(reply chat.Message) {
	outcome := a.request.outcome
	compaction := responses.Compaction{Conversation: outcome.conversation, Seq: outcome.leaf}
	compaction.System = a.request.reference.system
	var whole wire.Object
	switch {
	case a.onlyCompacts:
		whole = a.writer().Compacted(compaction, reply.Usage)
	case a.request.compacts:
		whole = a.writer().EndCompacted(compaction, reply.Usage)
	case a.native.Begun():
		whole = a.native.End()
	default:
		whole = a.writer().End(reply)
	}
	if !a.request.streaming {
		a.out.whole(http.StatusOK, wire.Encode(whole))
	}
}

func (a *responsesAPI) fail(err error) {
	code := openAIStatus(err)
	switch given := a.out.ownError(err); {
	case !a.out.started || a.response.Send == nil:
		a.out.refuse(code, "error", a.out.errorBody(err, responses.NewError(code, chat.Explain(err))))
	case given != nil:
		a.writer().FailAs(given.Body)
	default:
		a.writer().Fail(code, chat.Explain(err))
	}
}
