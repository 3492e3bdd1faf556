// Package catalogue lets a model use more tools than its window holds. It does no I/O. Start with Catalogue.
package catalogue

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// Catalogue is all the tools of a setup, read and indexed. It does not change, and is safe for concurrent use.
//
// An engine puts the tools that are declared to it at the start of the prompt, so declaring one more voids its whole
// cache. Tools that crowd the window are therefore deferred: two of ours are declared in their place, once and for all,
// one that has all the names and finds tools, and one that calls them (see DeferAll). The model gets their schemas from
// offers, which are entries of the log and stand among the messages:
//
//	system prompt | load_tool, call_tool | opening offer | messages, with later offers ...
//
// The opening offer has those that the first request is likely to need. A later one adds those that a new request is
// likely to need, that the model has found, or that it has called unseen (see Offer). Later offers are masked and cut
// as other notes are. A compaction has the engine read the messages again in any case, so it moves the tools that are
// in use to the opening offer, where the next compaction does not touch them (see Kept).
//
// No engine checks a call that goes through call_tool, so Answer does.
type Catalogue struct {
	tools    []*tool
	firstOwn int // the index from which they are the server's own
	byName   map[string]*tool
	others   []string // the JSON of what is no function, such as a service's own web search
	index    index

	names                  []string          // of the tools that are not marked
	schemas, markedSchemas map[string]string // by name
}

// tool is one function of a catalogue.
type tool struct {
	chat.Schema
	raw string // as the client gave it
	// marked says that the client has deferred it itself, with defer_loading. It stays out of view until it is found.
	marked     bool
	about      string // what its vector is made of
	parameters string
	checker    checker
}

// markName is the member by which a client defers a tool.
const markName = "defer_loading"

// HasMarks reports whether a client may have deferred some of a list of tools itself. It is quick.
func HasMarks(tools json.RawMessage) bool { return bytes.Contains(tools, []byte(markName)) }

// Read returns the catalogue of a list of tools in OpenAI's shape. Of two with one name, the later counts.
// The server's own tools are a second such list.
func Read(tools, own json.RawMessage) *Catalogue {
	c := &Catalogue{byName: map[string]*tool{}, schemas: map[string]string{}, markedSchemas: map[string]string{}}
	for _, listed := range gjson.ParseBytes(tools).Array() {
		name := listed.Get("function.name").Str
		if name == "" {
			c.others = append(c.others, listed.Raw)
			continue
		}
		if c.byName[name] == nil {
			c.byName[name] = new(tool)
			c.tools = append(c.tools, c.byName[name])
		}
		c.byName[name].read(listed)
	}
	for _, t := range c.tools {
		c.schemas[t.Name] = t.Text
		if t.marked {
			c.markedSchemas[t.Name] = t.Text
		} else {
			c.names = append(c.names, t.Name)
		}
	}
	c.firstOwn = len(c.tools)
	c.addOwn(own)
	c.index = newIndex(c.tools)
	return c
}

// addOwn adds the server's tools, which serve only once something is out of view. Until then the model is not told of
// them: as one of only three declared tools, a small model would call them in place of the one that it needs.
func (c *Catalogue) addOwn(own json.RawMessage) {
	for _, listed := range gjson.ParseBytes(own).Array() {
		t := new(tool)
		t.read(listed)
		t.marked = true
		if c.byName[t.Name] == nil {
			c.tools = append(c.tools, t)
			c.byName[t.Name] = t
			c.schemas[t.Name] = t.Text
		}
	}
}

func (t *tool) read(listed gjson.Result) {
	function := listed.Get("function")
	description := function.Get("description").Str
	t.Name = function.Get("name").Str
	t.Text = schemaText(t.Name, description, function.Get("parameters"))
	t.raw = listed.Raw
	t.marked = listed.Get(markName).Bool() || function.Get(markName).Bool()
	t.about = strings.Join(nameParts(t.Name), " ") + ": " + chat.Head(chat.OneLine(description), aboutBytes)
	t.parameters = function.Get("parameters").Raw
}

// Texts returns what each tool's vector is to be made of.
func (c *Catalogue) Texts() []string {
	texts := make([]string, len(c.tools))
	for i, t := range c.tools {
		texts[i] = t.about
	}
	return texts
}

// Meaning returns how near in meaning a query is to each of a catalogue's Texts, as cosines, or nil if that is not
// known yet. A nil Meaning knows nothing.
type Meaning func(query string) []float64
