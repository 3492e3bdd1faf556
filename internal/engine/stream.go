package engine

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"iter"
	"net/http"
	"strings"
)

// events yields the data of each event of an answer, and then any error. An answer that is no stream is one event.
func events(response *http.Response) iter.Seq2[[]byte, error] {
	if strings.Contains(response.Header.Get("Content-Type"), "event-stream") {
		return sentEvents(response.Body)
	}
	return func(yield func([]byte, error) bool) {
		yield(io.ReadAll(io.LimitReader(response.Body, maxAnswer)))
	}
}

// sentEvents reads server-sent events. Each one's data is good only until the next is read.
func sentEvents(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, maxAnswer)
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
