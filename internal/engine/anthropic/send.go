package anthropic

import (
	"context"
	"maps"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine/backend"
	api "precis/internal/wire/anthropic"
)

// Send implements backend.Backend. It always asks the service for a stream.
func (s *Service) Send(ctx context.Context, x *backend.Exchange) (chat.Message, error) {
	defer x.WatchUnstreamed(ctx, backend.CannotPoll)()
	maps.Copy(x.Rejected, s.rejections.Of(x.Model))
	if s.staleOwners.Contains(x.Owner) {
		x.Rejected[staleThinking] = true
	}
	body, header := translate(x.Description, x.Request, x.Rejected)
	body["stream"] = true
	response, err := s.conn.OpenReply(ctx, string(chat.Messages), body.Encode(), header)
	if err != nil {
		return chat.Message{Role: chat.Assistant}, err
	}
	var answer api.Answer
	translator := backend.NewTranslator(x, original(x.Request) != nil)
	handle := func(event []byte) error {
		parsed := gjson.ParseBytes(event)
		if parsed.Get("type").Str == "error" {
			return backend.StreamError(chat.Messages, event, true)
		}
		reasoning, text := answer.Add(parsed)
		return translator.Pass(event, answer.ID(), backend.Delta{Reasoning: reasoning, Text: text})
	}
	err = s.conn.ReadReply(ctx, x, response, handle, &answer)
	reply := answer.Message()
	if err == nil {
		err = translator.End(reply)
	}
	s.Calibrate(x, reply.Usage)
	return reply, err
}

// What the service may reject, besides the members of backend.Rejected that all services share.
const (
	blockBinding = "block_binding" // the option that has it drop stale thinking blocks
	// These two are remembered for one conversation and one call, not for the model.
	staleThinking = "stale thinking"
	anyThinking   = "any thinking"
)

// Adapt implements backend.Backend.
func (s *Service) Adapt(x *backend.Exchange, err *backend.APIError) bool {
	switch {
	case !err.MayNameField():
		return false
	case err.InvalidThinking():
		return s.adaptThinking(x)
	case strings.Contains(err.Message, blockBinding), strings.Contains(err.Message, bindingBeta):
		return s.rejections.Learn(x, []string{blockBinding})
	case original(x.Request) != nil: // every option is the client's own
		return s.rejections.Learn(x, err.Suspects(x.Request, backend.OptionalFields))
	}
	return s.rejections.Learn(x, err.Suspects(x.Request, nil))
}

// adaptThinking takes the next step for a call whose thinking blocks were rejected, and reports whether there is one.
//
// Newer models bind a thinking block to all that precedes it, so an edit makes the later blocks stale. The first step
// asks the service to drop those. That changes the thinking option and so voids the cache, which is why it is done only
// for the conversation that needs it. The second step sends no thinking blocks, since they may be another account's.
func (s *Service) adaptThinking(x *backend.Exchange) bool {
	switch {
	case !x.Rejected[staleThinking]:
		x.Rejected[staleThinking] = true
		s.staleOwners.Add(x.Owner, struct{}{})
	case !x.Rejected[anyThinking]:
		x.Rejected[anyThinking] = true
	default:
		return false
	}
	return true
}
