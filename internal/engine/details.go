package engine

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"precis/internal/wire"
)

// growingDetails gathers OpenRouter's reasoning_details. Pieces in a row of one type and index are one detail.
type growingDetails []growingDetail

type growingDetail struct {
	kind, index string
	members     string                      // an object, whose words are those of the first piece alone
	words       map[string]*strings.Builder // that later pieces add, by member
}

func (details *growingDetails) add(pieces []json.RawMessage) {
	for _, raw := range pieces {
		piece := gjson.ParseBytes(raw)
		next := growingDetail{kind: piece.Get("type").Raw, index: piece.Get("index").Raw, members: piece.Raw}
		if n := len(*details); n > 0 && !piece.Get("data").Exists() && (*details)[n-1].isContinuedBy(next) {
			(*details)[n-1].add(piece)
			continue
		}
		next.words = map[string]*strings.Builder{"text": {}, "summary": {}}
		*details = append(*details, next)
	}
}

func (d *growingDetail) isContinuedBy(next growingDetail) bool {
	return d.kind == next.kind && d.index == next.index
}

func (d *growingDetail) add(piece gjson.Result) {
	for name, value := range piece.Map() {
		if words := d.words[name]; words != nil {
			words.WriteString(value.Str)
		} else if value.String() != "" {
			d.members, _ = sjson.SetRaw(d.members, gjson.Escape(name), value.Raw) // the path is valid
		}
	}
}

// whole returns the list, or nil if it is empty.
func (details growingDetails) whole() json.RawMessage {
	if len(details) == 0 {
		return nil
	}
	list := make([]json.RawMessage, len(details))
	for i, d := range details {
		for name, words := range d.words {
			if words.Len() > 0 {
				d.members, _ = sjson.Set(d.members, name, gjson.Get(d.members, name).Str+words.String()) // the path is valid
			}
		}
		list[i] = json.RawMessage(d.members)
	}
	return wire.Encode(list)
}
