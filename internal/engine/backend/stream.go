package backend

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
)

// Gatherer makes a reply of the events in one API.
type Gatherer interface {
	// Ended reports whether the reply is whole.
	Ended() bool
	// Size returns the bytes of its words and calls so far.
	Size() int
	// CutOff returns the events with which the engine would end the reply here, at a limit on its tokens.
	CutOff() [][]byte
}

// ReadReply passes each event of a response to handle, which gives it to reply, and closes the response. One that is no
// stream is a single event. The reply has succeeded if it has ended, whatever became of the connection after that.
//
// A stream that reaches a limit is ended as if by the engine, so that the reply is kept, and every client is told in
// the way that it knows.
func (c *Conn) ReadReply(
	ctx context.Context, x *Exchange, response *http.Response, handle func(event []byte) error, reply Gatherer,
) error {
	defer func() { _ = response.Body.Close() }()
	if c.Paid && x.Heard != nil {
		x.Heard(response.Header)
	}
	cause := io.ErrUnexpectedEOF
	streamed := 0
	for event, err := range events(response) {
		if err != nil {
			cause = err
			break
		}
		x.Watchdog.Reset()
		if err := handle(event); err != nil {
			return err
		}
		if streamed += len(event); reply.Size() >= MaxReply || streamed >= maxStream {
			cause = cutOff(reply, handle)
			break
		}
	}
	if limit, isTooLarge := errors.AsType[tooLargeError](cause); isTooLarge && !reply.Ended() {
		return limit.explain()
	}
	if reply.Ended() {
		return nil
	}
	return c.interrupted(ctx, x.Request, cause)
}

// cutOff ends a reply, unless it has ended. It returns the cause in case that fails, as it does if none had begun.
func cutOff(reply Gatherer, handle func(event []byte) error) error {
	if reply.Ended() {
		return nil
	}
	for _, event := range reply.CutOff() {
		if err := handle(event); err != nil {
			return err
		}
	}
	return io.ErrUnexpectedEOF
}

func events(response *http.Response) iter.Seq2[[]byte, error] {
	if strings.Contains(response.Header.Get("Content-Type"), "event-stream") {
		return ServerSentEvents(response.Body)
	}
	return func(yield func([]byte, error) bool) {
		yield(readAtMost(response.Body, maxEvent))
	}
}

// ServerSentEvents yields the data of each event, which is valid until the next is read, and then any error.
func ServerSentEvents(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, maxEvent)
		var data []byte
		for len(data) <= maxEvent && lines.Scan() {
			if len(lines.Bytes()) > 0 {
				data = appendField(data, lines.Bytes())
				continue
			}
			event := bytes.TrimSpace(data)
			data = data[:0]
			if len(event) == 0 || string(event) == "[DONE]" {
				continue
			}
			if !yield(event, nil) {
				return
			}
		}
		if err := lines.Err(); len(data) > maxEvent || errors.Is(err, bufio.ErrTooLong) {
			yield(nil, tooLargeError(maxEvent))
		} else if err != nil {
			yield(nil, err)
		}
	}
}

// appendField adds one line of an event to its data.
func appendField(data, line []byte) []byte {
	field, value, _ := bytes.Cut(line, []byte(":"))
	switch string(field) {
	case "data":
		data = append(data, value...)
		return append(data, '\n')
	case "error": // older builds of llama-server
		return fmt.Appendf(data, `{"error":%s}`, value)
	default:
		return data
	}
}
