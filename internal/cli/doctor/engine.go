package doctor

import (
	"cmp"
	"context"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/tokenizer/vocab"
)

// smallWindow is the smallest window in which tools, a summary and a reply leave room for a conversation.
const smallWindow = 4096

// Engine checks the engine, its template, its vocabulary and its cache, and reports each as it goes.
func Engine(ctx context.Context, client *engine.Client, counters *vocab.Counters, report func(Finding)) {
	model, err := client.Model(ctx, "")
	if err != nil {
		report(found(Fail, "engine", "%v", err))
		return
	}
	report(window(model))
	report(template(model))
	if model.API.SecretVocabulary {
		report(found(OK, "counts", "the gauge is an estimate, which the service's count of each request corrects"))
		return
	}
	report(vocabulary(ctx, client, counters, model))
	if model.Estimated {
		report(found(Warn, "counts", "this engine cannot count a prompt before it is sent, "+
			"so the gauge is an estimate; llama-server gives exact counts"))
		return
	}
	report(cache(ctx, client, model))
}

func window(model chat.Model) Finding {
	const check = "engine"
	size := chat.Number(model.Window)
	if model.Window >= smallWindow {
		return found(OK, check, "%s, with a window of %s", model.Name, size)
	}
	advice := "raise the engine's --ctx-size, or lower its --parallel"
	if model.Estimated {
		advice = "load it with a larger one (in Ollama, set OLLAMA_CONTEXT_LENGTH), and check --window"
	}
	return found(Warn, check, "%s has a window of only %s; %s", model.Name, size, advice)
}

func template(model chat.Model) Finding {
	const check = "template"
	if model.Template.Tools {
		return found(OK, check, "it has tools")
	}
	advice := "start the engine with --jinja and a model that calls tools"
	if model.Estimated {
		advice = "choose a model that calls tools"
	}
	return found(Warn, check, "it has no tools, so the model can only chat; for an agent, %s", advice)
}

func vocabulary(ctx context.Context, client *engine.Client, counters *vocab.Counters, model chat.Model) Finding {
	const check = "vocabulary"
	counter := counters.For(ctx, client, model)
	if counter.Estimate == nil {
		return found(OK, check, "it counts as the engine does")
	}
	return found(Warn, check, "drafts are estimated (%s); give the model's GGUF or tokenizer.json with --tokenizer",
		cmp.Or(counter.Why, "the engine gives no vocabulary"))
}
