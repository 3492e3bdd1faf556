package engine

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
)

// other is what was found out about one model of such an engine.
type other struct {
	maker Maker
	props props
	name  string
	at    time.Time
}

// otherSlots is how many requests are sent at once. Each of these engines has a queue of its own.
const otherSlots = 8

// known returns what was last found about a model, and whether the engine is another than llama-server.
func (c *Client) known(name string) (other, bool) {
	if _, err := c.locate(); err != nil {
		return other{}, false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.others[name], c.others != nil
}

// otherProps finds what /props would say. An engine on this machine is asked often, since it may load another model.
func (c *Client) otherProps(ctx context.Context, wanted string) (props, string, error) {
	o, _ := c.known(wanted)
	if age := time.Since(o.at); age < 5*time.Second || o.maker == Hosted && age < 10*time.Minute {
		return o.props, o.name, nil
	}
	o, err := c.discover(ctx, wanted)
	c.mu.Lock()
	defer c.mu.Unlock()
	if err != nil {
		c.others = nil // what answers next may be llama-server
		return o.props, o.name, err
	}
	const most = 256
	if c.others == nil || len(c.others) > most {
		c.others = map[string]other{}
	}
	c.others[wanted], c.others[o.name] = o, o
	return o.props, o.name, nil
}

// peek returns an answer that an engine may well not have.
func (c *Client) peek(ctx context.Context, path string, body []byte) gjson.Result {
	answer, _ := c.Get(ctx, path, body)
	return gjson.ParseBytes(answer)
}

func member(list gjson.Result, key, value string) gjson.Result {
	for _, one := range list.Array() {
		if one.Get(key).Str == value {
			return one
		}
	}
	return gjson.Result{}
}

func (c *Client) discover(ctx context.Context, wanted string) (o other, err error) {
	list, err := c.Get(ctx, "/v1/models", nil)
	models := gjson.GetBytes(list, "data")
	if Rejected(err) || err == nil && !gjson.GetBytes(list, "object").Exists() && !models.IsArray() {
		return o, notLlama(err)
	} else if err != nil {
		return o, err
	}
	o = other{maker: Hosted, at: time.Now(), name: cmp.Or(member(models, "id", wanted).Get("id").Str, member(models, "id", c.named()+":latest").Get("id").Str, c.named(), models.Get("0.id").Str)}
	if o.name == "" {
		return o, chat.Errorf(chat.CodeNotReady, "The engine has no model. Give it one, or name one with --model.")
	}
	listed := member(models, "id", o.name)
	o.props.Caps.Tools, o.props.Caps.Calls, o.props.Caps.ParallelCalls, o.props.Modalities.Vision = true, true, true, true
	o.props.Slots, o.props.Settings.Window = otherSlots, int(cmp.Or(listed.Get("max_model_len").Int(), listed.Get("context_length").Int(), listed.Get("context_window").Int()))
	if listed.Get("owned_by").Str == "vllm" {
		o.maker = VLLM
	} else if c.peek(ctx, "/api/version", nil).Get("version").Exists() {
		c.askOllama(ctx, &o)
	} else if studio := member(c.peek(ctx, "/api/v0/models", nil).Get("data"), "id", o.name); studio.Exists() {
		o.maker, o.props.Settings.Window, o.props.Modalities.Vision = LMStudio, int(studio.Get("loaded_context_length").Int()), studio.Get("type").Str == "vlm"
	}
	if window := &o.props.Settings.Window; c.Window > 0 {
		*window = min(cmp.Or(*window, c.Window), c.Window)
	} else if *window <= 0 {
		return o, chat.Errorf(chat.CodeNotReady, "The engine is %s, and does not say how large the window of %s is. Give it with --window, or load the model first.", o.maker, o.name)
	}
	return o, nil
}

// askOllama reads the window with which the model is loaded, which is far less than the one that the model claims.
func (c *Client) askOllama(ctx context.Context, o *other) {
	named := encode(Options{"model": o.name})
	loaded := func() int {
		return int(member(c.peek(ctx, "/api/ps", nil).Get("models"), "name", o.name).Get("context_length").Int())
	}
	if o.maker, o.props.Settings.Window = Ollama, loaded(); o.props.Settings.Window == 0 {
		c.peek(ctx, "/api/generate", named) // without a prompt, it only loads the model
		o.props.Settings.Window = loaded()
	}
	can := c.peek(ctx, "/api/show", named).Get("capabilities").Raw
	o.props.Caps.Tools, o.props.Modalities.Vision = strings.Contains(can, `"tools"`), strings.Contains(can, `"vision"`)
}

// otherTemplate is what a template that cannot be probed is taken to do: all that any is strict about.
func otherTemplate(p props) chat.Template {
	return chat.Template{
		Tools: p.Caps.Tools, ParallelCalls: true, PerMessage: 6, PerCall: 16, PerObservation: 12,
		Controls: slices.Sorted(strings.FieldsSeq("<s> </s> <bos> <eos> <start_of_turn> <end_of_turn> [INST] [/INST] <tool_call> </tool_call> <tool_response> </tool_response>")),
	}
}

// firstScale is what an estimate is multiplied by until the engine has reported a count.
const firstScale = 1.2

// raw estimates a request's prompt.
func (c *Client) raw(r Request) int {
	const opening, toolPreamble = 16, 80
	t, n := otherTemplate(props{}), opening
	if r.Tools != nil {
		n += toolPreamble + c.Estimate(string(r.Tools))
	}
	for _, m := range r.Messages {
		n += t.PerMessage + c.Estimate(m.Text)
		for _, call := range m.Calls {
			n += t.PerCall + t.PerObservation + c.Estimate(call.Arguments)
		}
	}
	return n
}

func (c *Client) estimate(r Request) int {
	c.mu.Lock()
	scale := cmp.Or(c.scales[r.Model], firstScale)
	c.mu.Unlock()
	return int(float64(c.raw(r)) * scale)
}

// correct scales later estimates by the engine's count of r. A count far under the estimate of a long prompt means
// that the engine cut the prompt without a word, as Ollama does, so the estimate was too low and not too high.
func (c *Client) correct(r Request, counted, window int) {
	const fewest, cut, raise, margin = 200, 0.8, 1.2, 1.02
	raw, estimated := c.raw(r), c.estimate(r)
	if counted < fewest || r.Media() > 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	scale := margin * float64(counted) / float64(raw)
	if was := c.scales[r.Model]; was > 0 && estimated > window/2 && float64(counted) < cut*float64(estimated) {
		scale = was * raise
	}
	if c.scales == nil {
		c.scales = map[string]float64{}
	}
	c.scales[r.Model] = min(max(scale, 0.5), 3)
}

// translate leaves out of a request what only llama-server takes, since a strict service refuses what it does not know.
func (o other) translate(r Request, renamed bool) Request {
	template, _ := json.Marshal(r.Options["chat_template_kwargs"]) // plain data
	r.Options, r.Messages = r.Options.With(nil), slices.Clone(r.Messages)
	dropped := []string{"return_progress", "n_cache_reuse", "id_slot", "repeat_penalty"}
	if o.maker != VLLM {
		dropped = append(dropped, "chat_template_kwargs")
	}
	if o.maker == Hosted {
		dropped = append(dropped, "top_k", "min_p")
	}
	if thinking := gjson.GetBytes(template, "enable_thinking"); o.maker == Ollama && thinking.Type == gjson.False {
		r.Options["reasoning_effort"] = "none"
	}
	if limit := r.Options["max_tokens"]; renamed && limit != nil { // OpenAI's reasoning models
		r.Options["max_completion_tokens"], dropped = limit, append(dropped, "max_tokens", "temperature")
	}
	for _, name := range dropped {
		delete(r.Options, name)
	}
	for i := range r.Messages {
		r.Messages[i].Reasoning = ""
	}
	return r
}
