package proxy

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/chat"
	"precis/internal/engine"
)

// routeKind says how a forwarded request is scheduled.
type routeKind int

const (
	unqueued   routeKind = iota // it takes no slot
	generating                  // it queues like a reply
	embedding                   // it goes to the embeddings engine, if there is one
)

// forwarded are the engine's routes that are passed on as they are. Routes that change the engine or show other users'
// requests are left out.
var forwarded = map[string]routeKind{
	"/v1/completions":          generating,
	"/completion":              generating,
	"/completions":             generating,
	"/infill":                  generating,
	"/v1/audio/transcriptions": unqueued,

	"/v1/embeddings": embedding,
	"/embedding":     embedding,
	"/embeddings":    embedding,

	"/v1/rerank":    unqueued,
	"/v1/reranking": unqueued,
	"/rerank":       unqueued,
	"/reranking":    unqueued,

	"/tokenize":                         unqueued,
	"/detokenize":                       unqueued,
	"/apply-template":                   unqueued,
	"/v1/chat/completions/input_tokens": unqueued,
}

const (
	// maxForwarded is the most bytes of an answer, or of one of its events.
	maxForwarded = 256 << 20
	// bytesPerToken is low, so that a request reserves enough of the engine's KV cache.
	bytesPerToken = 3
)

// forward serves one of the forwarded routes.
func (p *Proxy) forward(x exchange) error {
	body, err := readBody(x.in)
	if err != nil {
		return err
	}
	request := engine.RawRequest{
		Path:        x.in.URL.Path,
		Model:       gjson.Get(body, "model").Str,
		ContentType: x.in.Header.Get("Content-Type"),
		Body:        []byte(body),
	}
	if forwarded[request.Path] == generating {
		reply := max(gjson.Get(body, "max_tokens").Int(), gjson.Get(body, "n_predict").Int(), 1)
		request.Size = len(body)/bytesPerToken + int(min(reply, MaxBody))
	}
	client, err := p.engineFor(x.in.Context(), &request)
	if err != nil {
		return err
	}
	defer x.out.keepAlive(gjson.Get(body, "stream").Bool(), client, x.out.comment)()
	return client.Forward(x.in.Context(), request, func(answer *http.Response) error {
		if strings.Contains(answer.Header.Get("Content-Type"), "event-stream") {
			return x.out.copyEvents(answer.Body)
		}
		return x.out.copyBody(answer)
	})
}

// engineFor returns the engine that gets a forwarded request, and has that name the model as the engine does.
func (p *Proxy) engineFor(ctx context.Context, request *engine.RawRequest) (*engine.Client, error) {
	if embedder := p.builder.Embedder.Named(); embedder != nil && forwarded[request.Path] == embedding {
		return embedder, nil
	}
	choice, err := p.builder.Engines.Find(ctx, request.Model)
	if err == nil && choice.Model != request.Model {
		request.Model = choice.Model
		request.Body, _ = sjson.SetBytes(request.Body, "model", choice.Model) // the path is valid
	}
	return p.builder.Engines.Pool(choice.Engine).For(""), err
}

func (r *response) copyBody(answer *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxForwarded+1))
	if err != nil {
		return engine.BrokeOff(err)
	}
	if len(body) > maxForwarded {
		return chat.Errorf(chat.CodeEngine, "The engine's answer has over %d MB. Ask for less at once.", maxForwarded>>20)
	}
	r.withLock(func() {
		if r.started {
			err = r.event("", []byte(strings.ReplaceAll(string(body), "\n", " ")))
			return
		}
		r.whole(answer.StatusCode, body)
	})
	return err
}

// copyEvents passes on whole events, so that a keep-alive never lands within one.
func (r *response) copyEvents(stream io.Reader) (err error) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxForwarded)
	var event []byte
	for err == nil && len(event) <= maxForwarded && lines.Scan() {
		event = append(append(event, lines.Bytes()...), '\n')
		if len(lines.Bytes()) == 0 {
			r.withLock(func() { err = r.stream(event) })
			event = event[:0]
		}
	}
	switch {
	case lines.Err() != nil:
		return engine.BrokeOff(lines.Err())
	case len(event) > 0:
		return engine.BrokeOff(io.ErrUnexpectedEOF)
	}
	return err
}
