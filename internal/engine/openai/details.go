package openai

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/wire"
)

// partialDetails accumulates OpenRouter's reasoning_details. Consecutive pieces of one type and index are one detail.
type partialDetails []partialDetail

type partialDetail struct {
	kind, index string
	members     string                      // a JSON object, with only the first piece's text
	text        map[string]*strings.Builder // the text that later pieces add, by member
}

func (details *partialDetails) add(pieces []json.RawMessage) {
	for _, raw := range pieces {
		piece := gjson.ParseBytes(raw)
		next := partialDetail{kind: piece.Get("type").Raw, index: piece.Get("index").Raw, members: piece.Raw}
		if n := len(*details); n > 0 && !piece.Get("data").Exists() && (*details)[n-1].isContinuedBy(next) {
			(*details)[n-1].add(piece)
			continue
		}
		next.text = map[string]*strings.Builder{"text": {}, "summary": {}}
		*details = append(*details, next)
	}
}

func (d *partialDetail) isContinuedBy(next partialDetail) bool {
	return d.kind == next.kind && d.index == next.index
}

func (d *partialDetail) add(piece gjson.Result) {
	for name, value := range piece.Map() {
		if text := d.text[name]; text != nil {
			text.WriteString(value.Str)
		} else if value.String() != "" {
			d.members, _ = sjson.SetRaw(d.members, gjson.Escape(name), value.Raw) // the path is valid
		}
	}
}

// result returns the list, or nil if it is empty.
func (details partialDetails) result() json.RawMessage {
	if len(details) == 0 {
		return nil
	}
	list := make([]json.RawMessage, len(details))
	for i, d := range details {
		for name, text := range d.text {
			if text.Len() > 0 {
				d.members, _ = sjson.Set(d.members, name, gjson.Get(d.members, name).Str+text.String()) // the path is valid
			}
		}
		list[i] = json.RawMessage(d.members)
	}
	return wire.Encode(list)
}
