package llamacpp

import (
	"context"
	"encoding/json"
	"io"

	"precis/internal/engine/backend"
)

// lastBatch is how many tokens before the end of a prompt llama-server makes a checkpoint. Only for a model that needs
// checkpoints does it end a batch there, and so report progress there.
const lastBatch = 4

// oneLetter is the grammar of the token that llama-server picks even when it is asked for none. Left free, that may be
// half a character, and the request then ends in an error.
const oneLetter = `root ::= "a"`

// prefilled is the result of a prefill.
type prefilled struct {
	slot         int
	cached, read int // tokens
	ms           float64
	// What the engine's progress reports showed.
	conclusive   bool // it read enough that a checkpoint would have shown
	checkpointed bool
}

// prefillEvent is one event of a stream from /completion.
type prefillEvent struct {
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

// prefill has the engine read a prefix into its cache and generate nothing, so that the whole prompt extends the cache
// token for token. If progress is not nil, it is told how many tokens were cached and how many have been read since.
func (s *Server) prefill(
	ctx context.Context, model string, prefix []int32, options backend.Options, progress func(cached, read int),
) (prefilled, error) {
	body := options.With(backend.Options{
		"model": model, "prompt": prefix, "n_predict": 0, "stream": true, "return_progress": true,
		"grammar": oneLetter,
	})
	response, err := s.conn.Open(ctx, s.conn.ModelPath(model, "/completion"), body.Encode(), nil)
	if err != nil {
		return prefilled{}, err
	}
	defer func() { _ = response.Body.Close() }()
	var result prefilled
	for data, err := range backend.ServerSentEvents(response.Body) {
		var event prefillEvent
		if err != nil || json.Unmarshal(data, &event) != nil || event.Error != nil {
			break
		}
		if p := event.Progress; p != nil {
			result.conclusive = result.conclusive || p.Total-p.Cache > lastBatch
			result.checkpointed = result.checkpointed || p.Processed > p.Cache && p.Processed == p.Total-lastBatch
			if progress != nil {
				progress(p.Cache, p.Processed-p.Cache)
			}
		}
		if event.Stop {
			result.slot = event.Slot
			result.cached = event.Timings.Cached
			result.read = event.Timings.Read
			result.ms = event.Timings.MS
			return result, nil
		}
	}
	return result, io.ErrUnexpectedEOF
}
