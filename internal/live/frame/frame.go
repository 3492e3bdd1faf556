// Package frame declares the frames of the WebSocket API, for the server and its clients alike. docs/api.md describes
// them. Their JSON is a promise, down to which fields are there when they are zero: add to it, but change nothing.
package frame

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// Frame is anything that the server sends.
type Frame interface {
	// Type returns the frame's "type" member.
	Type() string
}

// known holds a value of each frame, so that Decode can find its Go type.
var known = []Frame{
	Opened{}, Entry{}, Status{}, Delta{}, Reasoning{}, Partial{}, Progress{}, Gauge{}, Approval{},
	Cost{}, Result{}, Stored{}, Done{}, Engine{}, Title{}, Notice{}, Deleted{}, Unquoted{}, Error{},
}

// Encode returns f as one line of JSON, with its type.
func Encode(f Frame) ([]byte, error) {
	fields, err := json.Marshal(f)
	if err != nil {
		return nil, fmt.Errorf("encode a %s frame: %w", f.Type(), err)
	}
	line := fmt.Appendf(make([]byte, 0, len(fields)+len(`"type":"reasoning",`)+1), `{"type":%q`, f.Type())
	if len(fields) > len("{}") {
		line = append(line, ',')
	}
	line = append(line, fields[len("{"):]...)
	return append(line, '\n'), nil
}

// Decode returns the frame that data holds, as a value of its own type. A newer server's frame is Unknown.
func Decode(data []byte) (Frame, error) {
	var head struct{ Type string }
	if err := json.Unmarshal(data, &head); err != nil {
		return nil, fmt.Errorf("decode a frame: %w", err)
	}
	for _, example := range known {
		if example.Type() != head.Type {
			continue
		}
		decoded := reflect.New(reflect.TypeOf(example))
		if err := json.Unmarshal(data, decoded.Interface()); err != nil {
			return nil, fmt.Errorf("decode a %s frame: %w", head.Type, err)
		}
		return decoded.Elem().Interface().(Frame), nil
	}
	return Unknown(head.Type), nil
}

// Unknown is the type of a frame that this version does not have. Clients ignore it.
type Unknown string

// Type implements Frame.
func (u Unknown) Type() string { return string(u) }
