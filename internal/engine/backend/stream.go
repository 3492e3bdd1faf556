package backend

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
)

// ReadReply passes each event of a response to handle, and closes the response. One that is no stream is a single
// event. The reply has succeeded if complete says so at the end, whatever became of the connection after that.
func (c *Conn) ReadReply(
	ctx context.Context, x *Exchange, response *http.Response, handle func(event []byte) error, complete func() bool,
) error {
	defer func() { _ = response.Body.Close() }()
	if c.Paid && x.Heard != nil {
		x.Heard(response.Header)
	}
	cause := io.ErrUnexpectedEOF
	for event, err := range events(response) {
		if err != nil {
			cause = err
			break
		}
		x.Watchdog.Reset()
		if err := handle(event); err != nil {
			return err
		}
	}
	if complete() {
		return nil
	}
	return c.interrupted(ctx, x.Request, cause)
}

func events(response *http.Response) iter.Seq2[[]byte, error] {
	if strings.Contains(response.Header.Get("Content-Type"), "event-stream") {
		return ServerSentEvents(response.Body)
	}
	return func(yield func([]byte, error) bool) {
		yield(io.ReadAll(io.LimitReader(response.Body, maxResponse)))
	}
}

// ServerSentEvents yields the data of each event, which is valid until the next is read, and then any error.
func ServerSentEvents(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, maxResponse)
		var data []byte
		for lines.Scan() {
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
		if err := lines.Err(); err != nil {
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
