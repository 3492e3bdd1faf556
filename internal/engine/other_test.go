package engine_test

import (
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tidwall/gjson"

	"precis/internal/engine"
	"precis/internal/lab"
)

// ollama stands in for an Ollama with a model for vectors and one to chat with. It keeps the last chat request.
type ollama struct {
	parameters string // of the model, as a JSON string
	loaded     bool
	request    gjson.Result
}

func (o *ollama) answer(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	texts := map[string]string{
		"/v1/models":           `{"object":"list","data":[{"id":"vectors:latest"},{"id":"Chat:latest"}]}`,
		"/api/ps":              `{"models":[]}`,
		"/api/generate":        `{}`,
		"/api/show":            `{"capabilities":["completion"],"parameters":` + o.parameters + `}`,
		"/v1/chat/completions": wholeReply,
	}
	if gjson.GetBytes(body, "model").Str == "vectors:latest" {
		texts["/api/show"] = `{"capabilities":["embedding"]}`
	}
	if o.loaded {
		texts["/api/ps"] = `{"models":[{"name":"Chat:latest","context_length":4096}]}`
	}
	switch r.URL.Path {
	case "/api/generate":
		o.loaded = true
	case "/v1/chat/completions":
		o.request = gjson.ParseBytes(body)
	}
	fixedRoutes(texts)(w, r)
}

func TestAnOllamaModelKeepsItsOwnSampling(t *testing.T) {
	const own = `"stop                           \"top_p 5\"\ntemperature                    0.6\ntop_p   0.95"`
	for name, c := range map[string]struct {
		parameters string
		options    engine.Options
		want       string
	}{
		"the model's":        {parameters: own, want: "[0.6,0.95]"},
		"else Ollama's":      {parameters: `""`, want: "[0.8,0.9]"},
		"the user's 0 first": {parameters: own, options: engine.Options{"temperature": 0}, want: "[0,0.95]"},
	} {
		o := &ollama{parameters: c.parameters}
		client := engine.InMemory(o.answer)
		request := engine.Request{Model: modelOf(t, client, "").Name, Options: c.options}
		lab.Must(client.Complete(t.Context(), engine.Call{Request: request}))(t)
		lab.Equal(t, name, o.request.Get("[temperature,top_p]").Raw, c.want)
	}
}

func TestOllamaLoadsAModelOnlyToUseIt(t *testing.T) {
	o := &ollama{parameters: `""`}
	client := engine.InMemory(o.answer)
	client.Name = "chat"
	before := lab.Must(client.CheckHealth(t.Context(), ""))(t)
	lab.Equal(t, "loaded by a pulse", o.loaded, false)
	lab.Equal(t, "window", modelOf(t, client, "").Window, 4096)
	lab.Equal(t, "the pulse once it is loaded", lab.Must(client.CheckHealth(t.Context(), ""))(t), before)
}

func TestANamedModelIsNeverReplaced(t *testing.T) {
	const list = `{"data":[{"id":"Chat:latest"}]}`
	for provider, answer := range map[string]http.HandlerFunc{
		"Ollama":    (&ollama{parameters: `""`}).answer,
		"vLLM":      fixedRoutes(map[string]string{"/v1/models": `{"data":[{"id":"Chat:latest","owned_by":"vllm"}]}`}),
		"a service": fixedRoutes(map[string]string{"/v1/models": list}),
		"LM Studio": fixedRoutes(map[string]string{
			"/v1/models":     list,
			"/api/v0/models": `{"data":[{"id":"Chat:latest","state":"loaded","loaded_context_length":4096}]}`,
		}),
	} {
		t.Run(provider, func(t *testing.T) {
			client := engine.InMemory(answer)
			client.Name = "huge"
			_, err := client.Model(t.Context(), "made-up")
			lab.Fails(t, err, `no model "huge"`, "Chat:latest", "--model")
			_, err = client.CheckHealth(t.Context(), "")
			lab.Fails(t, err, `no model "huge"`)
		})
	}
}

func TestAServiceIsAskedOnlyForAModelThatSomebodyChose(t *testing.T) {
	service := func(name string) *engine.Client {
		client := engine.InMemory(fixedRoutes(map[string]string{"/v1/models": `{"data":[{"id":"dear"},{"id":"cheap"}]}`}))
		client.Name = name
		client.Window = 4096
		return client
	}
	_, err := service("").Model(t.Context(), "made-up")
	lab.Fails(t, err, `no model "made-up"`, "dear, cheap")
	lab.Equal(t, "for a made-up name, the user's", modelOf(t, service("cheap"), "made-up").Name, "cheap")

	unlisted := service("cheap:fast")
	request := engine.Request{Model: modelOf(t, unlisted, "").Name}
	lab.Equal(t, "a name that is not listed", request.Model, "cheap:fast")
	_, err = unlisted.Complete(t.Context(), engine.Call{Request: request})
	lab.Fails(t, err, `no model "cheap:fast"`, "dear, cheap")
}

func TestAServiceIsSeldomAskedForItsList(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		texts := map[string]string{"/v1/models": `{"data":[{"id":"m","context_length":1000}]}`}
		client := engine.InMemory(fixedRoutes(texts))
		modelOf(t, client, "")
		texts["/v1/models"] = `{"data":[{"id":"m","context_length":2000}]}`
		time.Sleep(9 * time.Minute)
		lab.Equal(t, "the window after nine minutes", modelOf(t, client, "").Window, 1000)
		time.Sleep(2 * time.Minute)
		lab.Equal(t, "after eleven", modelOf(t, client, "").Window, 2000)
	})
}

func TestARealOllamaTellsAModelsSampling(t *testing.T) {
	address := lab.StartOllama(t, lab.Trained(t), 1024)
	client := &engine.Client{URL: "http://" + address, Name: "Cool"}
	const recipe = `{"model":"cool","from":"small","parameters":{"temperature":0.25},"stream":false}`
	lab.Must(client.Get(t.Context(), "/api/create", []byte(recipe)))(t)

	lab.Must(client.CheckHealth(t.Context(), ""))(t)
	running := lab.Must(client.Get(t.Context(), "/api/ps", nil))(t)
	lab.Equal(t, "models loaded by a pulse", gjson.GetBytes(running, "models").Raw, "[]")

	model := modelOf(t, client, "")
	lab.Equal(t, "name", model.Name, "cool:latest")
	lab.Equal(t, "its own temperature", model.Sampling["temperature"], 0.25)
	lab.Equal(t, "Ollama's top_p", model.Sampling["top_p"], 0.9)
}

func TestWhatOllamaPassesOverIsNamed(t *testing.T) {
	o := &ollama{parameters: `""`}
	client := engine.InMemory(o.answer)
	model := modelOf(t, client, "")
	request := engine.Request{Model: model.Name, Options: engine.Options{
		"max_completion_tokens": 9, "seed": 7, "tool_choice": "required", "top_k": 5, "reasoning_effort": "low",
	}}
	lab.Must(client.Complete(t.Context(), engine.Call{Request: request}))(t)
	lab.Equal(t, "the limit", o.request.Get("max_tokens").Int(), 9)
	lab.Equal(t, "ignored", strings.Join(client.Ignored(request), " "), "reasoning_effort tool_choice top_k")
}
