package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/wire"
	"precis/internal/wire/openai"
)

// notedBlocks are the types of block that reach the model as a note. Most record what Anthropic's own servers did.
var notedBlocks = []string{
	"advisor_tool_result", "bash_code_execution_tool_result", "browser_state", "code_execution_tool_result",
	"container_upload", "fallback", "mcp_tool_listing", "mcp_tool_result", "mcp_tool_use", "server_tool_use",
	"text_editor_code_execution_tool_result", "tool_addition", "tool_reference", "tool_removal",
	"tool_search_tool_result", "web_fetch_tool_result", "web_search_result", "web_search_tool_result",
	"thinking", "tool_result", "tool_use", // where they are out of place
}

// maxNesting is how deep blocks may lie in one another. The API's own deepest is a result's document's text.
const maxNesting = 8

var errNested = errors.New("its blocks lie more than 8 deep in one another")

// content reads blocks that stand for words or media, wherever they are.
type content struct {
	depth int
	err   error // the first
}

func (c *content) fail(err error) { c.err = cmp.Or(c.err, err) }

// readInto sets m's text and media from a string or a list of blocks.
func (c *content) readInto(m *chat.Message, blocks gjson.Result) {
	if c.depth == maxNesting {
		c.fail(errNested)
		return
	}
	c.depth++
	c.fail(wire.ReadContent(m, blocks, c.read))
	c.depth--
}

// read returns what stands for a block that is not text. An unknown one is an error, and a note all the same.
func (c *content) read(block gjson.Result) wire.Part {
	switch kind := block.Get("type").Str; {
	case kind == "image":
		return picture(block)
	case kind == "document":
		return c.document(block)
	case kind == "search_result":
		return c.headed(heading("Search result", block, "title", "source"), block.Get("content"))
	case kind == "compaction":
		return c.headed("[Summary of the earlier conversation (compaction)]\n", block.Get("content"))
	case kind == "redacted_thinking":
		return wire.Part{Text: wire.Note(block, "data")}
	case !slices.Contains(notedBlocks, kind):
		c.fail(&wire.UnknownError{What: "a block", Type: kind})
	}
	return wire.Part{Text: wire.Note(block)}
}

func picture(block gjson.Result) wire.Part {
	source := block.Get("source")
	if source.Get("type").Str == "file" { // it is stored on Anthropic's servers
		return wire.Part{Text: wire.Note(block)}
	}
	return wire.Medium(openai.Picture(cmp.Or(source.Get("url").Str, dataURL(source))))
}

func dataURL(source gjson.Result) string {
	return "data:" + source.Get("media_type").Str + ";base64," + source.Get("data").Str
}

func (c *content) document(block gjson.Result) wire.Part {
	source := block.Get("source")
	title := heading("Document", block, "title", "context")
	switch source.Get("type").Str {
	case "text":
		return wire.Part{Text: title + source.Get("data").Str}
	case "content":
		return c.headed(title, source.Get("content"))
	case "base64":
		file := openai.File(cmp.Or(block.Get("title").Str, "document.pdf"), dataURL(source))
		return wire.Part{Text: title + chat.MediaMark, Media: []json.RawMessage{file}}
	}
	return wire.Part{Text: wire.Note(block)} // an address or an id, neither of which is fetched
}

// heading returns a line with those of a block's members that it has, or nothing if it has none.
func heading(what string, block gjson.Result, members ...string) string {
	var texts []string
	for _, name := range members {
		if text := block.Get(name).Str; text != "" {
			texts = append(texts, text)
		}
	}
	if texts == nil {
		return ""
	}
	return "[" + what + ": " + strings.Join(texts, "; ") + "]\n"
}

// headed returns the blocks within a block, under a heading.
func (c *content) headed(heading string, blocks gjson.Result) wire.Part {
	var inner chat.Message
	c.readInto(&inner, blocks)
	return wire.Part{Text: heading + inner.Text, Media: inner.Media}
}
