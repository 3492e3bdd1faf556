package e2e

import (
	"context"
	"testing"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/lab"
)

func startWithTemplate(t *testing.T, name string) *lab.Engine {
	return lab.StartTiny(t, lab.Pruned, 8192, "--chat-template-file", lab.Template(t, name))
}

func TestATitleAndASummaryKeepTheCacheWhereverTheThinkingSwitchShows(t *testing.T) {
	t.Parallel()
	showsEarly := map[string]bool{
		"google-gemma-4-31B-it":    true,
		"HuggingFaceTB-SmolLM3-3B": true,
		"GLM-4.6":                  true,
		"Qwen3.5-4B":               false,
		"GLM-4.7-Flash":            false,
	}
	for name, early := range showsEarly {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := scriptedOn(t, startWithTemplate(t, name), "--titles").replies(lab.Reply{Text: "A Village Tale"})
			c := s.open("")
			lab.Equal(t, "the switch shows early", c.opened.last().Basis.Rules.Model.Template.EarlySwitch, early)
			c.say(lab.Seed(1).Prose(800))
			c.until("title")
			lab.Below(t, "tokens read for the title", s.lastStep().Computed, 100)
			c.say(lab.Seed(2).Prose(800))
			c.say("More.")
			c.send(object{"type": "compact"}).until("idle")
			summary := s.Requests(lab.Request.IsSummary)[0]
			lab.Below(t, "tokens read for the summary", summary.Computed, 200)
			lab.Equal(t, "the thought is cut short instead", summary.Body["thinking_budget_tokens"] == 0.0, early)
		})
	}
}

func TestAModelThatThinksAllTheSameIsAskedAgainWithTheSwitch(t *testing.T) {
	t.Parallel()
	s := scriptedOn(t, startWithTemplate(t, "HuggingFaceTB-SmolLM3-3B"))
	s.Answer(func(r lab.Request) lab.Reply {
		if r.IsSummary() && r.Body["thinking_budget_tokens"] != nil {
			return lab.Reply{Text: "<think>Let me see", Finish: "length"}
		}
		return lab.Reply{Text: "They talked about the village."}
	})
	c := s.open("")
	c.say(lab.Seed(1).Prose(800))
	c.say("More.")
	compaction := c.send(object{"type": "compact"}).until("idle").only("compaction").last()
	lab.Equal(t, "the summary", compaction.Summary, "They talked about the village.")
	lab.Contains(t, encoded(s.Requests(lab.Request.IsSummary)[1].Body), `"enable_thinking":false`)
}

func TestTheEngineEndsAThoughtThatHasNoBudget(t *testing.T) {
	t.Parallel()
	client := &engine.Client{URL: startWithTemplate(t, "GLM-4.6").URL}
	lab.Must(client.Model(t.Context(), ""))(t)
	begun := func(options engine.Options) string {
		request := engine.Request{
			Messages: []chat.Message{{Role: chat.User, Text: "Hello."}},
			Options: options.With(engine.Options{
				"max_tokens": 2, "reasoning_format": "none", "logit_bias": [][]any{{"<think>", 1000}},
			}),
		}
		return lab.Must(client.Complete(context.Background(), engine.Call{Request: request}))(t).Text
	}
	lab.Lacks(t, begun(nil), "</think>")
	lab.Contains(t, begun(engine.Options{"thinking_budget_tokens": 0}), "</think>")
}
