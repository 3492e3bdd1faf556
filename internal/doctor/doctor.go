// Package doctor checks what Précis depends on, and says what to fix.
package doctor

import (
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"runtime"
	"strings"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/store"
	"precis/internal/vocab"
)

// Level says how a check came out.
type Level string

// The levels. Précis works in spite of a warning.
const (
	OK   Level = "ok"
	Warn Level = "warn"
	Fail Level = "FAIL"
)

// Finding is the result of one check.
type Finding struct {
	Level       Level
	Check, Text string
}

func found(level Level, check, format string, args ...any) Finding {
	return Finding{level, check, fmt.Sprintf(format, args...)}
}

// Data checks the data folder, and the database if there is one.
func Data(ctx context.Context, dir string, open func(context.Context) (*store.Store, error)) Finding {
	const check = "data"
	database, err := open(ctx)
	if err != nil {
		return found(Fail, check, "%v", err)
	}
	defer func() { _ = database.Close() }() // nothing was written
	if err := database.Check(ctx); err != nil {
		return found(Fail, check, "%v", err)
	}
	if info, err := os.Stat(dir); err == nil && info.Mode().Perm()&0o077 != 0 && runtime.GOOS != "windows" {
		return found(Warn, check, "other users can list %s; make it private with chmod 700", dir)
	}
	return found(OK, check, "the database is whole, in format %d", store.Version())
}

// Engine checks the engine, its template, its vocabulary and its cache, and reports each as it goes.
func Engine(ctx context.Context, client *engine.Client, counters *vocab.Counters, report func(Finding)) {
	model, err := client.Model(ctx, "")
	if err != nil {
		report(found(Fail, "engine", "%v", err))
		return
	}
	const small = 4096
	if model.Window < small {
		report(found(Warn, "engine", "%s has a window of only %s; raise the engine's --ctx-size, or lower its --parallel", model.Name, chat.Number(model.Window)))
	} else {
		report(found(OK, "engine", "%s, with a window of %s", model.Name, chat.Number(model.Window)))
	}
	if model.Template.Tools {
		report(found(OK, "template", "it has tools"))
	} else {
		report(found(Warn, "template", "it has no tools, so the model can only chat; for an agent, start the engine with --jinja and a model that calls tools"))
	}
	if counter := counters.For(ctx, client, model); counter.Estimate == nil {
		report(found(OK, "vocabulary", "it counts as the engine does"))
	} else {
		report(found(Warn, "vocabulary", "drafts are estimated (%s); give the model's GGUF or tokenizer.json with --tokenizer", counter.Why))
	}
	if model.Estimated {
		report(found(Warn, "counts", "this engine cannot count a prompt before it is sent, so the gauge is an estimate; llama-server gives exact counts"))
		return
	}
	report(cache(ctx, client, model))
}

// cache sends one prompt, the same with more, and the same with a part taken out.
func cache(ctx context.Context, client *engine.Client, model chat.Model) Finding {
	const check = "cache"
	part := func(word string) string { return strings.Repeat(word+" ", min(model.Window/16, 100)) }
	start := rand.Text() + " " + part("one")
	var reused [3]float64
	for i, text := range []string{start + part("two") + part("six"), start + part("two") + part("six") + "end", start + part("six") + "end"} {
		request := engine.Request{Model: model.Name, Messages: []chat.Message{{Role: chat.User, Text: text}}, Options: engine.Options{"max_tokens": 1, "n_cache_reuse": 12}}
		reply, err := client.Complete(ctx, engine.Call{Request: request, Owner: check, Edited: i == 2})
		if err != nil || reply.Usage == nil {
			return found(Fail, check, "the engine did not answer a short prompt: %v", err)
		}
		reused[i] = float64(reply.Usage.Cached) / float64(max(reply.Usage.Prompt, 1))
	}
	const most = 0.8
	switch {
	case reused[1] < most:
		return found(Warn, check, "only %.0f%% of a prompt that the engine had just read was reused, so every step will be slow; leave out --no-cache-prompt, and add --swa-full for a model with sliding-window layers", 100*reused[1])
	case reused[2] < most:
		return found(OK, check, "prompts are reused; this model's cache cannot shift, so --cache-shift gains nothing")
	}
	return found(OK, check, "prompts are reused, and --cache-shift would work")
}
