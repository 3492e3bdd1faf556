package catalogue

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/compact/window"
)

// Our two tools. If the client has one of the same name, ours gets a prefix.
const (
	finderName = "load_tool"
	callerName = "call_tool"
	ownPrefix  = "precis_"
)

// finderSchema has the names, since a small model heeds them better here than in a message. Told to "load" a tool, it
// mostly does so before it calls one; told to look one up, it guesses the arguments. It follows the caller among the
// tools, or such a model also loads those that it has.
func finderSchema(name string, listed []string) string {
	description := "Load another tool, if none of the loaded ones fits. " +
		"Give its name, or say in English what it should do."
	if listed != nil {
		description += " The tools: " + nameList(listed)
	}
	return `{"type":"function","function":{"name":"` + name + `","description":` + quoted(description) + `,` +
		`"parameters":{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}}}`
}

func nameList(names []string) string { return strings.Join(names, ", ") }

func callerSchema(name string) string {
	return `{"type":"function","function":{"name":"` + name + `",` +
		`"description":"Call one of the loaded tools.",` +
		`"parameters":{"type":"object","properties":{"` + window.CalledName + `":{"type":"string"},` +
		`"` + window.CalledArguments + `":{"type":"object"}},` +
		`"required":["` + window.CalledName + `","` + window.CalledArguments + `"]}}}`
}

// Crowds reports whether tools of so many tokens are to be deferred, in a window that the system prompt leaves so much
// of. It is the same for a paid service, where a prompt that is smaller by so much outweighs a step to load a tool.
func Crowds(tools, left int) bool {
	return tools > window.Share(left, crowdedShare) && tools > minDeferred
}

// DeferMarked defers the tools that the client has marked, if any. The deferral still lacks its Room.
func (c *Catalogue) DeferMarked(rules *window.Rules) {
	if len(c.markedSchemas) == 0 {
		return
	}
	unmarked := slices.DeleteFunc(slices.Clone(c.tools[:c.firstOwn]), func(t *tool) bool { return t.marked })
	c.deferAllBut(rules, unmarked, nil)
	rules.Deferral.Schemas = c.markedSchemas
	rules.Deferral.Deferred = len(c.markedSchemas)
}

// DeferAll is DeferMarked for all the tools, at the end of a path. The system prompt leaves so much of the window.
func (c *Catalogue) DeferAll(rules *window.Rules, path []chat.Entry, left int) {
	if c.firstOwn < 2 { // one alone would have to be shown in any case
		return
	}
	var listed, added []string
	if c.namesFit(rules, window.Share(left, namesShare)) {
		listed, added = c.namesSince(path)
	}
	c.deferAllBut(rules, nil, listed)
	rules.Deferral.Schemas = c.schemas
	rules.Deferral.Deferred = c.firstOwn
	for _, t := range c.tools[c.firstOwn:] {
		rules.Deferral.Own = append(rules.Deferral.Own, t.Name)
	}
	rules.Deferral.Unlisted = added
}

func (c *Catalogue) deferAllBut(rules *window.Rules, kept []*tool, listed []string) {
	d := &window.Deferral{Finder: c.freeName(finderName), Caller: c.freeName(callerName)}
	var declared []string
	for _, t := range kept {
		declared = append(declared, t.raw)
		d.Declared = append(d.Declared, t.Name)
	}
	declared = append(declared, c.others...)
	declared = append(declared, callerSchema(d.Caller), rules.Model.Template.Defuse(finderSchema(d.Finder, listed)))
	d.Declared = append(d.Declared, d.Caller, d.Finder)
	rules.Setup.Tools = json.RawMessage("[" + strings.Join(declared, ",") + "]")
	rules.Deferral = d
}

func (c *Catalogue) freeName(name string) string {
	for c.byName[name] != nil {
		name = ownPrefix + name
	}
	return name
}

func (c *Catalogue) namesFit(rules *window.Rules, budget int) bool {
	const leastPerName = 2 // with its comma; this spares counting thousands
	return leastPerName*len(c.names) <= budget && rules.Count(nameList(c.names)) <= budget
}

// namesSince splits the names into those that the client had early on a path, and those that it has added since. Only
// the former are listed at the start of the prompt, which so outlasts an addition, until they are the fewer.
func (c *Catalogue) namesSince(path []chat.Entry) (listed, added []string) {
	for i := range path {
		if path[i].Setup == nil {
			continue
		}
		listed = nil
		isListed := map[string]bool{}
		for _, name := range gjson.GetBytes(path[i].Setup.Tools, "#.function.name").Array() {
			if t := c.byName[name.Str]; t != nil && !t.marked && !isListed[t.Name] {
				listed = append(listed, t.Name)
				isListed[t.Name] = true
			}
		}
		if listed != nil && 2*len(listed) >= len(c.names) {
			return listed, slices.DeleteFunc(slices.Clone(c.names), func(name string) bool { return isListed[name] })
		}
	}
	return c.names, nil
}
