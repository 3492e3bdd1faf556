package prompt

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"precis/internal/chat"
	"precis/internal/ledger"
	"precis/internal/recall"
	"precis/internal/window"
)

const (
	keptIndexes = 16               // conversations whose index stays in memory
	embedWait   = 20 * time.Second // for all the embeddings of one search; what is left over waits for the next
	stepGap     = 24               // entries between two recalls in a tool loop
)

// index is one conversation's. Nothing of another ever enters it.
type index struct {
	sync.Mutex
	recall.Index
	id string
}

// search calls use with the job's index.
func (b *Builder) search(ctx context.Context, job Job, use func(*recall.Index)) {
	b.mu.Lock()
	x := &index{id: job.ID}
	if at := slices.IndexFunc(b.indexes, func(x *index) bool { return x.id == job.ID }); at >= 0 {
		x = b.indexes[at]
		b.indexes = slices.Delete(b.indexes, at, at+1)
	}
	b.indexes = append(slices.Delete(b.indexes, 0, max(len(b.indexes)+1-keptIndexes, 0)), x)
	b.mu.Unlock()

	x.Lock()
	defer x.Unlock()
	if b.Embeddings != nil {
		ctx, cancel := context.WithTimeout(ctx, embedWait)
		defer cancel()
		if x.Meaning == nil {
			x.Meaning = new(recall.Meaning)
		}
		x.Meaning.Embed = func(texts []string) [][]float32 {
			vectors, err := b.Embeddings.Embed(ctx, texts)
			if err != nil {
				b.Logger.Warn("passages are recalled by their words alone; check --embeddings", "error", err)
			}
			return vectors
		}
	}
	use(&x.Index)
}

// Forget drops what is kept in memory of a conversation's words.
func (b *Builder) Forget(id string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.indexes = slices.DeleteFunc(b.indexes, func(x *index) bool { return x.id == id })
}

// Prepare recalls what the newest message touches on, makes room, and returns the prompt for a reply.
func (b *Builder) Prepare(ctx context.Context, job Job) (Prompt, error) {
	view, err := b.View(ctx, job)
	if err == nil {
		_, err = b.recallUnasked(ctx, job, view)
	}
	if err != nil {
		return Prompt{}, err
	}
	before := len(job.Log.Path())
	if before != len(view.Path) {
		view = window.Replay(job.Log.Path(), view.Rules)
	}
	prompt, err := b.makeIn(ctx, job, view, window.BeforeCall)
	if err != nil || len(prompt.View.Path) == before || !prompt.View.Edited() {
		return prompt, err
	}
	if prompt.Load.Used+prompt.View.RecallRoom() >= prompt.View.Threshold(prompt.Load.Fixed()) {
		return prompt, nil
	}
	if more, err := b.recallUnasked(ctx, job, prompt.View); !more { // the edit may have taken just what is asked about
		return prompt, err
	}
	return b.Make(ctx, job, window.BeforeCall)
}

// recallUnasked appends the passages out of view that the newest request or step touches on, and reports whether it did.
func (b *Builder) recallUnasked(ctx context.Context, job Job, view *window.View) (bool, error) {
	last := chat.LastMessage(view.Path)
	if last == nil || view.RecallRoom() == 0 || view.Whole() {
		return false, nil
	}
	var passages []chat.Passage
	if last.Message.IsRequest() {
		earlier := *view
		earlier.Path = view.Path[:slices.IndexFunc(view.Path, func(e chat.Entry) bool { return e.Seq == last.Seq })]
		b.search(ctx, job, func(x *recall.Index) { passages = x.ForRequest(&earlier, last.Message.Text) })
	} else if facts := touched(view); facts != nil {
		b.search(ctx, job, func(x *recall.Index) {
			for i := 0; i < len(facts) && passages == nil; i++ {
				passages = x.ForFact(view, facts[i])
			}
		})
	}
	if passages == nil {
		return false, nil
	}
	err := job.Log.Append(ctx, chat.Entry{Kind: chat.KindRecall, Passages: passages})
	return err == nil, err
}

// touched returns the facts that the model spoke of in its last step, and of which no other message in view says anything.
func touched(view *window.View) (facts []string) {
	const most = 8
	recent := view.Path[max(len(view.Path)-stepGap, 0):]
	reply := len(view.Items) - 1
	for reply >= 0 && view.Items[reply].Original.Role != chat.Assistant {
		reply--
	}
	if reply < 0 || slices.ContainsFunc(recent, func(e chat.Entry) bool { return e.Kind == chat.KindRecall }) {
		return nil
	}
	m := view.Items[reply].Original
	for fact := range ledger.Facts(m.Text + "\n" + m.Reasoning) {
		elsewhere := func(item window.Item) bool {
			return item.Original != m && item.Masked == nil && strings.Contains(chat.Head(item.Original.Text, 64<<10), fact)
		}
		if len(facts) < most && !slices.Contains(facts, fact) && !slices.ContainsFunc(view.Items, elsewhere) {
			facts = append(facts, fact)
		}
	}
	return facts
}

// Recall answers a call to the recall tool.
func (b *Builder) Recall(ctx context.Context, job Job, call chat.Call) (text string, err error) {
	view, err := b.View(ctx, job)
	if err != nil {
		return "", err
	}
	b.search(ctx, job, func(x *recall.Index) { text, err = x.Answer(view, call.Arguments) })
	return text, err
}

func withRecall(tools json.RawMessage) json.RawMessage {
	if others, ok := bytes.CutSuffix(bytes.TrimSpace(tools), []byte("]")); ok {
		return slices.Concat(others, []byte(","+recall.Schema+"]"))
	}
	return json.RawMessage("[" + recall.Schema + "]")
}
