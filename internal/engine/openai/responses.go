package openai

import (
	"context"
	"maps"
	"net/http"
	"regexp"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	"precis/internal/wire/responses"
)

// This file is the part of Hosted that speaks the Responses API. It keeps no state at the service: each request has the
// whole prompt, with the reasoning of earlier steps as the service encrypted it.

// What a model may reject there.
const (
	encryptedReasoning = "encrypted reasoning" // it has none to give
	reasoningSummary   = "reasoning summary"
	earlierReasoning   = "earlier reasoning" // it is another account's; this is remembered only for one call
)

// respond is Send by the Responses API.
func (h Hosted) respond(ctx context.Context, x *backend.Exchange) (chat.Message, error) {
	defer x.WatchUnstreamed(ctx, backend.CannotPoll)()
	request := h.responsesRequest(x)
	body := backend.Options(request.Body()).Encode()
	response, err := h.Conn().OpenReply(ctx, string(chat.Responses), body, clientHeader(x.Request))
	if err != nil {
		return chat.Message{Role: chat.Assistant}, err
	}
	var answer responses.Answer
	translator := backend.NewTranslator(x, request.Native != nil)
	handle := func(data []byte) error {
		for _, event := range answer.Events(gjson.ParseBytes(data)) {
			if failure := responses.FailureIn(event); failure != nil {
				return backend.StreamError(chat.Responses, failure, true)
			}
			reasoning, text := answer.Add(event)
			words := backend.Delta{Reasoning: reasoning, Text: text}
			if err := translator.Pass([]byte(event.Raw), answer.ID(), words); err != nil {
				return err
			}
		}
		return nil
	}
	err = h.Conn().ReadReply(ctx, x, response, handle, &answer)
	reply := answer.Message()
	if err == nil {
		err = translator.End(reply)
	}
	h.Calibrate(x, reply.Usage)
	return reply, err
}

func (h Hosted) responsesRequest(x *backend.Exchange) responses.Request {
	request := responses.Request{
		Messages:    x.Messages,
		Tools:       x.Tools,
		Marks:       breakpoints(x),
		NoReasoning: x.Rejected[earlierReasoning],
	}
	request.Native, _ = x.Passthrough.Original.(*responses.Native)
	if request.Native == nil {
		rejected := maps.Clone(x.Rejected)
		delete(rejected, reasoningWithTools) // which holds only on Chat Completions
		options := h.translate(x.Description, x.Request, rejected)
		wantsSummary := x.Passthrough.SideTokens == 0 && !x.Rejected[reasoningSummary] && !x.Rejected["reasoning_effort"]
		request.Members = responses.MembersFor(options, x.Tools != nil, wantsSummary)
	} else {
		request.Members = nativeMembers(x, request.Native)
	}
	request.Members["model"] = x.Model
	request.Members["stream"] = x.Streams()
	if !x.Rejected[encryptedReasoning] {
		responses.IncludeReasoning(request.Members)
	}
	return request
}

// nativeMembers returns the client's own, with the changes that Précis makes to the options of any request.
func nativeMembers(x *backend.Exchange, native *responses.Native) backend.Options {
	members := native.OwnMembers(x.Passthrough.SideTokens > 0)
	delete(members, "max_output_tokens")
	if limit := x.ReplyLimit(); limit > 0 && !x.Rejected.HasLimitOf(x.Request) {
		members["max_output_tokens"] = limit
	}
	if x.Options["tool_choice"] == "none" {
		members["tool_choice"] = "none"
	}
	return members
}

var (
	noEncryption        = regexp.MustCompile(`(?i)encrypted content is not supported|reasoning\.encrypted_content`)
	unreadableReasoning = regexp.MustCompile(`(?i)encrypted.content.*(verif|decrypt|pars)|of type 'reasoning'|'rs_`)
	noSummary           = regexp.MustCompile(`(?i)reasoning\.summary|reasoning summar`)
)

// adaptResponse is Adapt for an error of the Responses API.
func (h Hosted) adaptResponse(x *backend.Exchange, err *backend.APIError) bool {
	_, isNative := x.Passthrough.Original.(*responses.Native)
	lacksRoute := err.Status == http.StatusNotFound || err.Status == http.StatusMethodNotAllowed
	switch {
	case lacksRoute && x.Rejected[reasoningWithTools]: // a gateway may pass on the advice, and not the route
		return h.rejections.Learn(x, []string{responsesRoute})
	case !err.MayNameField():
		return false
	case noEncryption.MatchString(err.Message):
		return h.rejections.Learn(x, []string{encryptedReasoning})
	case unreadableReasoning.MatchString(err.Message):
		isNew := !x.Rejected[earlierReasoning]
		x.Rejected[earlierReasoning] = true
		return isNew
	case isNative: // every option is the client's own
		return h.rejections.Learn(x, err.Suspects(x.Request, backend.OptionalFields))
	case noSummary.MatchString(err.Message), strings.Contains(err.Message, "'reasoning'") && !x.Rejected[reasoningSummary]:
		return h.rejections.Learn(x, []string{reasoningSummary})
	}
	return h.rejections.Learn(x, err.Suspects(x.Request, requiredOptions(x.Request)))
}
