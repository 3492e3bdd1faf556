package catalogue

import (
	"encoding/json"
	"strings"

	"precis/internal/compact/window"
)

// Our two tools. If the client has one of the same name, ours gets a prefix.
const (
	finderName = "find_tools"
	callerName = "call_tool"
	ownPrefix  = "precis_"
)

func finderSchema(name string) string {
	return `{"type":"function","function":{"name":"` + name + `",` +
		`"description":"Look up more tools, by their names or by what they should do.",` +
		`"parameters":{"type":"object","properties":{"query":{"type":"string"}},"required":["query"]}}}`
}

func callerSchema(name string) string {
	return `{"type":"function","function":{"name":"` + name + `",` +
		`"description":"Call any other tool that you have.",` +
		`"parameters":{"type":"object","properties":{"` + window.CalledName + `":{"type":"string"},` +
		`"` + window.CalledArguments + `":{"type":"object"}},` +
		`"required":["` + window.CalledName + `","` + window.CalledArguments + `"]}}}`
}

// deferrable is a catalogue with some of its tools deferred.
type deferrable struct {
	declared json.RawMessage
	deferral window.Deferral
}

func (c *Catalogue) deferring(defers func(*tool) bool) deferrable {
	d := window.Deferral{Finder: c.freeName(finderName), Caller: c.freeName(callerName), Schemas: map[string]string{}}
	var declared []string
	for _, t := range c.tools {
		if defers(t) {
			d.Schemas[t.Name] = t.Text
		} else {
			declared = append(declared, t.raw)
			d.Declared = append(d.Declared, t.Name)
		}
	}
	declared = append(declared, c.others...)
	declared = append(declared, finderSchema(d.Finder), callerSchema(d.Caller))
	d.Declared = append(d.Declared, d.Finder, d.Caller)
	d.Deferred = len(d.Schemas)
	return deferrable{declared: json.RawMessage("[" + strings.Join(declared, ",") + "]"), deferral: d}
}

func (c *Catalogue) freeName(name string) string {
	for c.byName[name] != nil {
		name = ownPrefix + name
	}
	return name
}

// Defer returns the tools to declare to the engine, and how the model reaches the others. It defers all, or only those
// that the client has marked. The deferral still lacks its Room, and is nil if it would have no tool.
func (c *Catalogue) Defer(all bool) (declared json.RawMessage, deferral *window.Deferral) {
	chosen := c.marked
	if all && len(c.tools) > 1 { // one alone would have to be shown in any case
		chosen = c.all
	}
	if chosen.deferral.Deferred == 0 {
		return nil, nil
	}
	return chosen.declared, &chosen.deferral
}

// Crowds reports whether tools of so many tokens are to be deferred, in a window that the system prompt leaves so much
// of. It is the same for a paid service, where a prompt that is smaller by so much outweighs a step to look a tool up.
func Crowds(tools, left int) bool {
	return tools > window.Share(left, crowdedShare) && tools > minDeferred
}
