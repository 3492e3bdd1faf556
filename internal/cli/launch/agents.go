package launch

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Agents are those that can be started. "./task agents" runs each, and prints the size of its fixed prompt.
var Agents = []Agent{
	{"claude", "Claude Code", "npm install -g @anthropic-ai/claude-code", 6_800, claude},
	{"codex", "Codex", "npm install -g @openai/codex", 5_500, codex},
	{"opencode", "opencode", "npm install -g opencode-ai", 5_600, opencode},
	{"qwen", "Qwen Code", "npm install -g @qwen-code/qwen-code", 11_100, qwen},
	{"aider", "aider", "pipx install aider-chat", 1_700, aider},
	{"pi", "pi", "npm install -g @earendil-works/pi-coding-agent", 1_500, pi},
}

// keyVariable carries the key to agents that are told where to find it, so that it is in no command line.
const keyVariable = "PRECIS_TOKEN"

func claude(t Target) setup {
	env := map[string]string{
		"ANTHROPIC_BASE_URL":             t.URL,
		"ANTHROPIC_AUTH_TOKEN":           t.Key,
		"ANTHROPIC_API_KEY":              "", // keeps the user's real key from the proxy
		"ANTHROPIC_DEFAULT_HAIKU_MODEL":  t.Model,
		"ANTHROPIC_DEFAULT_SONNET_MODEL": t.Model,
		"ANTHROPIC_DEFAULT_OPUS_MODEL":   t.Model,
		"CLAUDE_CODE_MAX_CONTEXT_TOKENS": strconv.Itoa(t.window()),
		"CLAUDE_CODE_MAX_OUTPUT_TOKENS":  strconv.Itoa(t.maxReply()),
	}
	args := []string{"--model", t.Model}
	headers := os.Getenv("ANTHROPIC_CUSTOM_HEADERS")
	if t.OwnAccount { // its login, its models and their limits stay the user's
		headers += "\nPrecis-Token: " + t.Key
		env = map[string]string{"ANTHROPIC_BASE_URL": t.URL}
		args = nil
	}
	if t.Project != "" && !strings.Contains(strings.ToLower(headers), strings.ToLower(projectHeader)) {
		headers += "\n" + projectHeader + ": " + t.escapedProject()
	}
	if headers != "" {
		env["ANTHROPIC_CUSTOM_HEADERS"] = strings.TrimSpace(headers)
	}
	if !t.compacts() {
		env["DISABLE_AUTO_COMPACT"] = "1"
	}
	return setup{
		env:  env,
		args: append(args, "--settings", pathOf("settings.json")),
		// Without this, the user's settings file would override the environment.
		files: map[string]string{"settings.json": toJSON(object{"env": env})},
	}
}

func codex(t Target) setup {
	s := setup{env: map[string]string{keyVariable: t.Key}}
	for _, setting := range []string{
		`model_provider="precis"`,
		`model_providers.precis.name="Précis"`,
		`model_providers.precis.wire_api="responses"`,
		fmt.Sprintf(`model_providers.precis.base_url=%q`, t.URL+"/v1"),
		fmt.Sprintf(`model_providers.precis.env_key=%q`, keyVariable),
		fmt.Sprintf(`model=%q`, t.Model),
		fmt.Sprintf(`model_context_window=%d`, t.window()),
		fmt.Sprintf(`model_auto_compact_token_limit=%d`, t.window()-t.maxReply()),
	} {
		s.args = append(s.args, "--config", setting)
	}
	for name, value := range t.headers() {
		s.args = append(s.args, "--config", fmt.Sprintf(`model_providers.precis.http_headers.%s=%q`, name, value))
	}
	return s
}

func opencode(t Target) setup {
	provider := object{
		"name":    "Précis",
		"npm":     "@ai-sdk/openai-compatible",
		"options": object{"baseURL": t.URL + "/v1", "apiKey": "{env:" + keyVariable + "}", "headers": t.headers()},
		"models":  object{t.Model: object{"limit": object{"context": t.window(), "output": t.maxReply()}}},
	}
	config := object{
		"provider":    object{"precis": provider},
		"model":       "precis/" + t.Model,
		"small_model": "precis/" + t.Model,
		"compaction":  object{"auto": t.compacts(), "prune": t.compacts()},
	}
	return setup{env: map[string]string{keyVariable: t.Key, "OPENCODE_CONFIG_CONTENT": toJSON(config)}}
}

func qwen(t Target) setup {
	const never = -1
	generation := object{"contextWindowSize": t.window(), "customHeaders": t.headers()}
	defaults := object{"model": object{"generationConfig": generation}}
	if !t.compacts() {
		clearing := object{"toolResultsThresholdMinutes": never, "toolResultsTotalCharsThreshold": never}
		defaults["context"] = object{"clearContextOnIdle": clearing}
	}
	return setup{
		env: map[string]string{
			"OPENAI_BASE_URL":                t.URL + "/v1",
			"OPENAI_API_KEY":                 t.Key,
			"OPENAI_MODEL":                   t.Model,
			"QWEN_CODE_SYSTEM_DEFAULTS_PATH": pathOf("defaults.json"),
		},
		args:  []string{"--auth-type", "openai", "--model", t.Model, "--openai-base-url", t.URL + "/v1"},
		files: map[string]string{"defaults.json": toJSON(defaults)},
	}
}

func aider(t Target) setup {
	model := "openai/" + t.Model
	metadata := object{
		"litellm_provider":  "openai",
		"mode":              "chat",
		"max_input_tokens":  t.window(),
		"max_output_tokens": t.maxReply(),
	}
	s := setup{
		env: map[string]string{"AIDER_OPENAI_API_KEY": t.Key, "OPENAI_API_KEY": t.Key},
		args: []string{
			"--openai-api-base", t.URL + "/v1", "--model-metadata-file", pathOf("models.json"),
			"--model", model, "--weak-model", model, "--editor-model", model,
		},
		files: map[string]string{"models.json": toJSON(object{model: metadata})},
	}
	if t.Project != "" {
		forEveryModel := object{"name": "aider/extra_params", "extra_params": object{"extra_headers": t.headers()}}
		s.files["settings.yml"] = toJSON([]object{forEveryModel})
		s.args = append(s.args, "--model-settings-file", pathOf("settings.yml"))
	}
	if !t.compacts() {
		const defaultMapTokens = "1024" // tokens; it would grow with the window that aider is told of
		s.args = append(s.args, "--max-chat-history-tokens", strconv.Itoa(unlimitedWindow), "--map-tokens", defaultMapTokens)
	}
	return s
}

func pi(t Target) setup {
	model := object{
		"id":            t.Model,
		"name":          t.Model,
		"reasoning":     false,
		"input":         []string{"text", "image"},
		"cost":          object{"input": 0, "output": 0, "cacheRead": 0, "cacheWrite": 0},
		"contextWindow": t.window(),
		"maxTokens":     t.maxReply(),
	}
	provider := object{
		"baseUrl": t.URL + "/v1",
		"apiKey":  "$" + keyVariable,
		"api":     "openai-completions",
		"headers": t.headers(),
		"models":  []object{model},
	}
	return setup{
		env:  map[string]string{keyVariable: t.Key},
		args: []string{"--extension", pathOf("precis.js"), "--provider", "precis", "--model", t.Model},
		files: map[string]string{
			"precis.js": `export default (pi) => pi.registerProvider("precis", ` + toJSON(provider) + ");\n",
		},
	}
}
