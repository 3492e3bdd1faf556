// Package responses reads and writes the JSON of OpenAI's Responses API.
package responses

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
)

// Input is a request's items, in groups that each make one message: this API has an item for every part of a reply.
type Input struct {
	Groups []Group
	Tools  []gjson.Result // that items add to the request's own
	// Additions are the items that do nothing but add tools.
	Additions []string

	Compaction string // the content of the last compaction item, if there is one
	Compacted  int    // how many of the groups come before it
	Compacts   bool   // an item asks for a compaction in place of a reply
}

// Group is the items of one message.
type Group struct {
	JSON  string // for ReadGroup
	Place int    // in the input, of its first item
	Role  chat.Role
}

// Stored returns a group for a message that a request only refers to. No client can send one of this form.
func Stored(m chat.Message) Group {
	m.Usage, m.Generated = nil, false // as in any message that a client sends
	return Group{JSON: string(wire.Encode(m)), Role: m.Role}
}

// UserItem returns the item that an input which is only a string stands for.
func UserItem(text string) string {
	return string(wire.Encode(wire.Object{"role": chat.User, "content": text}))
}

// Resolve returns the item that has the given id.
type Resolve func(id string) (item string, err error)

// ReadInput groups the items of an input, each of which must be valid JSON. It reads little more than their types,
// since most were sent before.
func ReadInput(items []string, resolve Resolve) (Input, error) {
	g := grouper{resolve: resolve}
	for i, item := range items {
		if err := g.add(i, strings.TrimSpace(item)); err != nil {
			return Input{}, fmt.Errorf("input[%d] cannot be read: %w", i, err)
		}
	}
	g.endGroup()
	return g.input, nil
}

type grouper struct {
	resolve Resolve
	input   Input

	group    Group    // the one that is growing
	items    []string // its items
	lastKind string   // the type of the last of them
}

func (g *grouper) add(place int, text string) (err error) {
	item := gjson.Parse(text)
	if !item.IsObject() {
		return errors.New("it is not an object")
	}
	kind := kindOf(item)
	switch kind {
	case "item_reference":
		if text, err = g.resolve(item.Get("id").Str); err != nil {
			return err
		}
		return g.add(place, text)
	case "compaction", "compaction_summary":
		g.endGroup()
		g.input.Compaction = cmp.Or(item.Get("encrypted_content").Str, "without content")
		g.input.Compacted = len(g.input.Groups)
		return nil
	case "compaction_trigger":
		g.input.Compacts = true
		return nil
	case "additional_tools":
		g.input.Additions = append(g.input.Additions, text)
		g.input.Tools = append(g.input.Tools, item.Get("tools").Array()...)
		return nil
	case "tool_search_output":
		g.input.Tools = append(g.input.Tools, item.Get("tools").Array()...)
	}
	role, err := roleOf(item, kind)
	if err != nil {
		return err
	}
	sameReply := role == chat.Assistant && g.group.Role == role && (kind != "message" || g.lastKind != kind)
	if !sameReply {
		g.endGroup()
		g.group = Group{Place: place, Role: role}
	}
	g.items = append(g.items, text)
	g.lastKind = kind
	return nil
}

func (g *grouper) endGroup() {
	if g.items != nil {
		g.group.JSON = "[" + strings.Join(g.items, ",") + "]"
		g.input.Groups = append(g.input.Groups, g.group)
	}
	g.group = Group{}
	g.items = nil
}

// kindOf returns an item's type, which a message and a reference may leave out.
func kindOf(item gjson.Result) string {
	if kind := item.Get("type").Str; kind != "" {
		return kind
	}
	if !item.Get("role").Exists() && item.Get("id").Exists() {
		return "item_reference"
	}
	return "message"
}

func roleOf(item gjson.Result, kind string) (chat.Role, error) {
	if kind == "message" {
		return wire.ReadRole(item)
	}
	return readerOf(item, kind).role, nil
}
