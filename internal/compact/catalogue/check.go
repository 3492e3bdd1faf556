package catalogue

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// maxFaultBytes bounds what a model is told of its mistakes, which may quote a long argument.
const maxFaultBytes = 600

// checker holds a tool's schema, which is compiled when the tool is first called.
type checker struct {
	once   sync.Once
	schema *jsonschema.Schema // nil if it cannot be compiled; the tool itself must then check its arguments
}

// check returns what is wrong with the arguments of a call, or "". A model that has not seen the schema has guessed
// them, so then even one that the schema merely does not know is wrong: the tool would ignore it.
func (t *tool) check(arguments string, seen bool) (fault string) {
	value, err := jsonschema.UnmarshalJSON(strings.NewReader(cmp.Or(strings.TrimSpace(arguments), "{}")))
	given, isObject := value.(map[string]any)
	if err != nil || !isObject {
		return "its arguments are not a JSON object"
	}
	t.checker.once.Do(func() { t.checker.schema = compile(t.parameters) })
	var faults []string
	if t.checker.schema != nil {
		if wrong, found := errors.AsType[*jsonschema.ValidationError](t.checker.schema.Validate(value)); found {
			faults = causes(wrong)
		}
	}
	if known := gjson.Get(t.parameters, "properties"); !seen && known.IsObject() && faults == nil {
		for name := range given {
			if !known.Get(gjson.Escape(name)).Exists() {
				faults = append(faults, "it has no parameter '"+name+"'")
			}
		}
	}
	slices.Sort(faults)
	return chat.Head(strings.Join(slices.Compact(faults), "; "), maxFaultBytes)
}

// causes words the innermost errors.
func causes(wrong *jsonschema.ValidationError) (all []string) {
	if _, isCycle := wrong.ErrorKind.(*kind.RefCycle); isCycle { // the schema's fault, which no call could mend
		return nil
	}
	if len(wrong.Causes) == 0 {
		return []string{strings.TrimPrefix(chat.OneLine(wrong.Error()), "at '': ")}
	}
	for _, cause := range wrong.Causes {
		all = append(all, causes(cause)...)
	}
	return all
}

// compile returns nil for a schema that is wrong in every draft, or that refers to another document.
func compile(parameters string) *jsonschema.Schema {
	const address = "tool:///parameters"
	document, err := jsonschema.UnmarshalJSON(strings.NewReader(parameters))
	if err != nil {
		return nil
	}
	allowNullable(document)
	for _, draft := range []*jsonschema.Draft{jsonschema.Draft2020, jsonschema.Draft7, jsonschema.Draft4} {
		compiler := jsonschema.NewCompiler()
		compiler.DefaultDraft(draft)
		compiler.UseLoader(jsonschema.SchemeURLLoader{}) // which loads nothing, not even a file
		compiler.UseRegexpEngine(lenientPattern)
		_ = compiler.AddResource(address, document) // the address is valid, and new
		if schema, err := compiler.Compile(address); err == nil {
			return schema
		}
	}
	return nil
}

// allowNullable rewrites OpenAPI's nullable, which many tools' schemas have kept, as JSON Schema has it.
func allowNullable(value any) {
	switch value := value.(type) {
	case []any:
		for _, element := range value {
			allowNullable(element)
		}
	case map[string]any:
		if only, isOne := value["type"].(string); isOne && value["nullable"] == true && only != "null" {
			value["type"] = []any{only, "null"}
		}
		for _, member := range value {
			allowNullable(member)
		}
	}
}

// pattern refuses only what JavaScript's dialect would too. A call that is refused wrongly can never be made.
type pattern struct{ *regexp.Regexp }

// MatchString passes any text that is not ASCII, on which the dialects differ.
func (p pattern) MatchString(text string) bool {
	return utf8.RuneCountInString(text) < len(text) || p.Regexp.MatchString(text)
}

// lenientPattern lets everything match a pattern that Go cannot compile, such as one that looks ahead.
func lenientPattern(source string) (jsonschema.Regexp, error) {
	compiled, err := regexp.Compile(source)
	if err != nil {
		compiled = regexp.MustCompile("")
	}
	return pattern{compiled}, nil
}
