package engine

import (
	"context"
	"encoding/json"
	"io"

	"precis/internal/chat"
)

// lastBatch is how many tokens before the end of a prompt llama-server makes a checkpoint. It ends a batch there, and
// so reports its progress there, only for a model that needs checkpoints.
const lastBatch = 4

// readAhead is the engine's account of reading the start of a prompt.
type readAhead struct {
	slot         int
	cached, read int
	ms           float64
	reported     bool // it told of its progress before the end
	checkpointed bool
}

// tokens returns a request's prompt as the engine reads it. It must have no media.
func (s *site) tokens(ctx context.Context, r Request) ([]int32, error) {
	prompt, err := s.render(ctx, r)
	if err != nil {
		return nil, err
	}
	var answer struct{ Tokens []int32 }
	body := encode(Options{"model": r.Model, "content": prompt, "add_special": true})
	err = s.call(ctx, s.upstream(r.Model)+"/tokenize", body, &answer)
	return answer.Tokens, err
}

// sharedStart returns the tokens with which a prompt starts whether or not it goes on as other does.
func (s *site) sharedStart(ctx context.Context, prompt []int32, r Request, other []chat.Message) ([]int32, error) {
	r.Messages = other
	fork, err := s.tokens(ctx, r)
	shared := 0
	for shared < min(len(prompt), len(fork)) && prompt[shared] == fork[shared] {
		shared++
	}
	return prompt[:shared], err
}

// aheadEvent is one event of a raw completion.
type aheadEvent struct {
	Error    json.RawMessage                        `json:"error"`
	Progress *struct{ Total, Cache, Processed int } `json:"prompt_progress"`
	Stop     bool                                   `json:"stop"`
	Slot     int                                    `json:"id_slot"`
	Timings  struct {
		Cached int     `json:"cache_n"`
		Read   int     `json:"prompt_n"`
		MS     float64 `json:"prompt_ms"`
	} `json:"timings"`
}

// read has the engine read the start of a prompt and write nothing, so that the whole prompt extends it token for
// token. It tells progress how many tokens were cached, and how many have been read since.
func (s *site) read(
	ctx context.Context, model string, start []int32, options Options, progress func(cached, read int),
) (readAhead, error) {
	body := options.With(Options{"model": model, "prompt": start, "n_predict": 0, "stream": true, "return_progress": true})
	response, err := s.open(ctx, s.upstream(model)+"/completion", encode(body), nil)
	if err != nil {
		return readAhead{}, err
	}
	defer func() { _ = response.Body.Close() }()
	var ahead readAhead
	for data, err := range sentEvents(response.Body) {
		var event aheadEvent
		if err != nil || json.Unmarshal(data, &event) != nil || event.Error != nil {
			break
		}
		if p := event.Progress; p != nil {
			ahead.reported = ahead.reported || p.Total-p.Cache > lastBatch
			ahead.checkpointed = ahead.checkpointed || p.Processed > p.Cache && p.Processed == p.Total-lastBatch
			progress(p.Cache, p.Processed-p.Cache)
		}
		if event.Stop {
			ahead.slot = event.Slot
			ahead.cached = event.Timings.Cached
			ahead.read = event.Timings.Read
			ahead.ms = event.Timings.MS
			return ahead, nil
		}
	}
	return ahead, io.ErrUnexpectedEOF
}
