package responses

import (
	"github.com/tidwall/gjson"

	"precis/internal/wire"
)

// ReadManagement reads a request's context_management. Without a threshold, a compaction comes when it would anyway.
func ReadManagement(management gjson.Result) (m wire.Management, err error) {
	for _, entry := range management.Array() {
		if kind := entry.Get("type").Str; kind != "compaction" {
			return m, Refuse("context_management", "",
				"context_management has an entry of the type %s, which is unknown. Use compaction.", wire.Quote(kind))
		}
		m.CompactAt = int(entry.Get("compact_threshold").Int())
	}
	return m, nil
}
