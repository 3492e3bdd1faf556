package lab

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"
)

// The service's documented rules for its cache.
const (
	claudeMarks         = 4
	claudeLookBack      = 20   // blocks
	claudeLeastCached   = 1024 // tokens
	claudeBytesPerToken = 4
)

// ServiceUsage is what one request was billed for.
type ServiceUsage struct {
	Fresh  int `json:"input_tokens"`
	Stored int `json:"cache_creation_input_tokens"`
	Cached int `json:"cache_read_input_tokens"`
	Output int `json:"output_tokens"`
}

// claudePrompt is a request's blocks, in the order in which they are cached.
type claudePrompt []claudeBlock

type claudeBlock struct {
	gjson.Result
	said   string // a hash of the blocks before it, but for thoughts
	key    string // a hash of all up to its end, and of the settings that the cache depends on
	tokens int    // up to its end
}

func hashed(parts ...any) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, parts...))) }

func claudeBlocks(content gjson.Result) []gjson.Result {
	if content.Type == gjson.String {
		return []gjson.Result{gjson.Parse(`{"type":"text","text":` + content.Raw + "}")}
	}
	return content.Array()
}

func promptOf(body gjson.Result) (prompt claudePrompt) {
	var next claudeBlock
	add := func(role string, blocks []gjson.Result) {
		for _, block := range blocks {
			members, _ := block.Value().(object)
			delete(members, "cache_control")
			text, _ := json.Marshal(members) // it came from JSON
			if strings.HasPrefix(block.Get("text").Str, "x-anthropic-billing-header:") {
				continue
			}
			next.Result = block
			next.key = hashed(next.key, role, string(text))
			next.tokens += len(text) / claudeBytesPerToken
			prompt = append(prompt, next)
			if block.Get("type").Str != "thinking" {
				next.said = hashed(next.said, role, string(text))
			}
		}
	}
	add("tools", body.Get("tools").Array())
	add("system", claudeBlocks(body.Get("system")))
	next.key = hashed(next.key, body.Get("model").Str, body.Get("tool_choice").Value(), body.Get("thinking").Value())
	for _, m := range body.Get("messages").Array() {
		add(m.Get("role").Str, claudeBlocks(m.Get("content")))
	}
	return append(prompt, claudeBlock{said: next.said, tokens: next.tokens}) // where the reply will start
}

func (p claudePrompt) tokens() int { return p[len(p)-1].tokens }

// sign returns the signature of a thought that opens the reply.
func (p claudePrompt) sign(thought string) string { return hashed(thought) + "." + p[len(p)-1].said }

// cache reads and writes the cache for a prompt.
func (c *Claude) cache(prompt claudePrompt) ServiceUsage {
	var read, written int
	var keys []string
	for i, block := range prompt {
		if !block.Get("cache_control").Exists() || block.tokens < claudeLeastCached {
			continue
		}
		for _, earlier := range prompt[max(i+1-claudeLookBack, 0) : i+1] {
			if c.cached[earlier.key] {
				read = max(read, earlier.tokens)
			}
		}
		written = block.tokens
		keys = append(keys, block.key)
	}
	for _, key := range keys {
		c.cached[key] = true
	}
	return ServiceUsage{Cached: read, Stored: written - read, Fresh: prompt.tokens() - written}
}
