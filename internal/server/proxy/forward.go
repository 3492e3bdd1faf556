package proxy

import (
	"bufio"
	"cmp"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine"
)

// work is what a route of the engine's asks of it.
type work int

const (
	light      work = iota // it takes no slot
	generating             // it queues like a reply
	embedding              // it is for the engine that embeds, if there is one
)

// forwarded are the engine's routes that are passed on as they are. Those that change the engine, or show what others
// have asked of it, are not among them.
var forwarded = map[string]work{
	"/v1/completions":          generating,
	"/completion":              generating,
	"/completions":             generating,
	"/infill":                  generating,
	"/v1/audio/transcriptions": light,

	"/v1/embeddings": embedding,
	"/embedding":     embedding,
	"/embeddings":    embedding,

	"/v1/rerank":    light,
	"/v1/reranking": light,
	"/rerank":       light,
	"/reranking":    light,

	"/tokenize":                         light,
	"/detokenize":                       light,
	"/apply-template":                   light,
	"/v1/chat/completions/input_tokens": light,
}

const (
	// maxForwarded is the most bytes of an answer, or of one of its events.
	maxForwarded = 256 << 20
	// bytesPerToken errs on the side of more tokens, for a place in the engine's buffer.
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
	client := p.room.Engines.For("")
	switch forwarded[request.Path] {
	case generating:
		reply := max(gjson.Get(body, "max_tokens").Int(), gjson.Get(body, "n_predict").Int(), 1)
		request.Size = len(body)/bytesPerToken + int(min(reply, MaxBody))
	case embedding:
		client = cmp.Or(p.room.Embedder.Named(), client)
	}
	defer x.out.keepAlive(gjson.Get(body, "stream").Bool(), x.out.comment)()
	return client.Forward(x.in.Context(), request, func(answer *http.Response) error {
		if strings.Contains(answer.Header.Get("Content-Type"), "event-stream") {
			return x.out.copyEvents(answer.Body)
		}
		return x.out.copyWhole(answer)
	})
}

func (r *response) copyWhole(answer *http.Response) error {
	body, err := io.ReadAll(io.LimitReader(answer.Body, maxForwarded+1))
	if err != nil {
		return engine.BrokeOff(err)
	}
	if len(body) > maxForwarded {
		return chat.Errorf(chat.CodeEngine, "The engine's answer has over %d MB. Ask for less at once.", maxForwarded>>20)
	}
	r.alone(func() {
		if r.started {
			err = r.event("", []byte(strings.ReplaceAll(string(body), "\n", " ")))
			return
		}
		r.whole(answer.StatusCode, body)
	})
	return err
}

// copyEvents passes on whole events, so that a sign of life never lands within one.
func (r *response) copyEvents(stream io.Reader) (err error) {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxForwarded)
	var event []byte
	for err == nil && len(event) <= maxForwarded && lines.Scan() {
		event = append(append(event, lines.Bytes()...), '\n')
		if len(lines.Bytes()) == 0 {
			r.alone(func() { err = r.stream(event) })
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
