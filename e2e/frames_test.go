package e2e

import (
	"encoding/json"
	"slices"
	"strings"

	"precis/internal/chat"
	api "precis/internal/live/frame"
)

// frame is anything that the server sends. It has the fields of every type of frame, so that a test can look along
// a turn without asking each frame for its type.
type frame struct {
	// Several types have these.
	Type, Text, Key, HTML, ID string
	Before, After             int
	Usage                     chat.Usage
	Parts                     map[string]int // a gauge's, by the names that clients see

	api.Opened      `json:"-"`
	api.Progress    `json:"-"`
	api.Gauge       `json:"-"`
	api.Question    `json:"-"`
	api.Cost        `json:"-"`
	api.Result      `json:"-"`
	api.Engine      `json:"-"`
	api.Error       `json:"-"`
	chat.Entry      `json:"-"`
	chat.Message    `json:"-"`
	chat.Compaction `json:"-"`
}

func (f *frame) UnmarshalJSON(data []byte) error {
	decoded, err := api.Decode(data)
	if err != nil {
		return err
	}
	f.take(decoded)
	type shared frame // without this method
	return json.Unmarshal(data, (*shared)(f))
}

func (f *frame) take(decoded api.Frame) {
	switch d := decoded.(type) {
	case api.Opened:
		f.Opened = d
	case api.Status:
		f.Status = d
	case api.Progress:
		f.Progress = d
	case api.Gauge:
		f.Gauge = d
	case api.Approval:
		f.Question = orZero(d.Question)
	case api.Cost:
		f.Cost = d
	case api.Result:
		f.Result = d
	case api.Engine:
		f.Engine = d
	case api.Error:
		f.Error = d
	case api.Entry:
		f.Entry = d.Entry
		f.Message = orZero(d.Message)
		f.Compaction = orZero(d.Compaction)
	}
}

func orZero[T any](pointer *T) (value T) {
	if pointer != nil {
		return *pointer
	}
	return value
}

// is matches a frame's type, or its kind, role or state.
func (f frame) is(what string) bool {
	switch f.Type {
	case what:
		return true
	case "entry":
		return string(f.Kind) == what || string(f.Role) == what
	case "status":
		return f.State == what
	}
	return false
}

type frames []frame

func (all frames) only(what string) frames {
	return slices.DeleteFunc(slices.Clone(all), func(f frame) bool { return !f.is(what) })
}

func (all frames) last() frame {
	if len(all) == 0 {
		return frame{}
	}
	return all[len(all)-1]
}

func (all frames) texts() string {
	var texts []string
	for _, f := range all {
		texts = append(texts, f.Text)
	}
	return strings.Join(texts, "|")
}
