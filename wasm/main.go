//go:build js && wasm

// The browser's worker runs this program. It binds JavaScript to packages ladder and token,
// and has no rules of its own.
package main

import (
	"encoding/json"
	"errors"
	"runtime/debug"
	"slices"
	"sync"
	"syscall/js"

	"precis/internal/chat"
	"precis/internal/compact/ladder"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
	"precis/internal/tokenizer/token"
)

// page is what the worker knows of its conversation.
type page struct {
	log        []chat.Entry
	vocabulary *token.Vocabulary
	previewer  *ladder.Previewer // for the last gauge frame
	files      []chat.Message    // of the draft
	index      recall.Index
	loaded     func() // lets garbage be collected
}

func main() {
	usual := debug.SetGCPercent(-1) // nearly all that is made before the first preview is kept
	p := &page{loaded: sync.OnceFunc(func() { debug.SetGCPercent(usual) })}
	js.Global().Set("precis", map[string]any{
		"vocabulary": p.bind(p.setVocabulary),
		"entries":    p.bind(p.addEntries),
		"basis":      p.bind(p.setBasis),
		"files":      p.bind(p.setFiles),
		"preview":    p.bind(p.preview),
	})
	select {}
}

// bind exposes a function that takes texts or byte arrays. JavaScript gets its result, or {error}, as JSON.
func (p *page) bind(f func(input [][]byte) (any, error)) js.Func {
	return js.FuncOf(func(_ js.Value, arguments []js.Value) any {
		input := make([][]byte, len(arguments))
		for i, argument := range arguments {
			if argument.Type() == js.TypeString {
				input[i] = []byte(argument.String())
			} else {
				input[i] = make([]byte, argument.Length())
				js.CopyBytesToGo(input[i], argument)
			}
		}
		result, err := f(input)
		if err != nil {
			p.loaded() // the page tries again, and each try would be kept
			result = map[string]string{"error": err.Error()}
		}
		text, _ := json.Marshal(result) // plain data
		return string(text)
	})
}

func (p *page) setVocabulary(input [][]byte) (_ any, err error) {
	p.vocabulary, err = token.Load(input[0])
	return nil, err
}

// addEntries extends the log, and returns the number of its last entry.
func (p *page) addEntries(input [][]byte) (any, error) {
	var entries []chat.Entry
	if err := json.Unmarshal(input[0], &entries); err != nil {
		return nil, err
	}
	if len(entries) > 0 && entries[0].Seq == 1 { // it is read anew
		p.log = nil
	}
	p.log = append(p.log, entries...)
	return len(p.log), nil
}

// setBasis takes a gauge frame.
func (p *page) setBasis(input [][]byte) (any, error) {
	var frame struct {
		Basis   window.Basis
		Fork    *chat.Fork
		Counter struct{ Estimate *token.Estimate }
	}
	if err := json.Unmarshal(input[0], &frame); err != nil {
		return nil, err
	}
	exact := frame.Counter.Estimate == nil
	lacksVocabulary := exact && p.vocabulary == nil
	stored := frame.Basis.Seq // the last entry of the log on the path that was counted
	if frame.Fork != nil {
		stored = frame.Fork.Parent
	}
	if lacksVocabulary || stored > len(p.log) {
		return nil, errors.New("the log or the vocabulary is missing")
	}
	next := &ladder.Previewer{Basis: frame.Basis, Exact: exact}
	if frame.Fork == nil {
		next.Path = chat.Path(p.log, stored)
		next.Index = &p.index
	} else {
		next.Path = frame.Fork.Path(p.log)
		next.Index = new(recall.Index) // the lasting one must not learn what may never be stored
	}
	next.Attach(p.files)
	rules := &next.Basis.Rules
	if exact {
		next.Raw = p.vocabulary.Count
	} else {
		next.Raw = frame.Counter.Estimate.Count
	}
	rules.Count = token.AsSent(next.Raw, rules.Model.Template.Defuse)
	last := p.previewer
	if exact && last != nil && last.Exact && last.Basis.Rules.Model.ID == rules.Model.ID {
		rules.Count = last.Basis.Rules.Count // with all that it remembers
	}
	p.previewer = next
	return nil, nil
}

// setFiles takes the name and then the text of each of the draft's files.
func (p *page) setFiles(input [][]byte) (any, error) {
	if p.previewer == nil {
		return nil, errNoBasis
	}
	p.files = nil
	for file := range slices.Chunk(input, 2) {
		p.files = append(p.files, chat.Attached(string(file[0]), string(file[1])))
	}
	p.previewer.Attach(p.files)
	return nil, nil
}

var errNoBasis = errors.New("there is no basis yet")

// preview takes a ladder.Draft.
func (p *page) preview(input [][]byte) (any, error) {
	if p.previewer == nil {
		return nil, errNoBasis
	}
	defer p.loaded()
	var draft ladder.Draft
	if err := json.Unmarshal(input[0], &draft); err != nil {
		return nil, err
	}
	preview, err := p.previewer.Preview(draft)
	return struct {
		ladder.Preview
		Text string `json:"text"`
	}{preview, preview.Describe()}, err
}
