package e2e

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"precis/internal/lab"
)

// gardenFile starts an MCP server with some tools, and returns the file that names it.
func gardenFile(t *testing.T, tools []object) string {
	garden := mcp.NewServer(&mcp.Implementation{Name: "garden"}, nil)
	for _, tool := range tools {
		f := tool["function"].(object)
		run := func(_ context.Context, r *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			text := "Ran " + r.Params.Name + " with " + string(r.Params.Arguments)
			return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: text}}}, nil
		}
		name, description := f["name"].(string), f["description"].(string)
		garden.AddTool(&mcp.Tool{Name: name, Description: description, InputSchema: f["parameters"]}, run)
	}
	remote := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return garden }, nil))
	t.Cleanup(remote.Close)
	return write(t, "mcp.json", encoded(object{"mcpServers": object{"garden": object{"url": remote.URL}}}))
}

func TestTheChatAsksForApprovalOfADeferredToolByItsOwnName(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("long_", 20) + "name"
	tools := append(lab.Catalogue(60),
		lab.Function("call_tool", "Ring the tool shed.", object{"type": "object"}),
		lab.Function(long, "Count the seeds.", object{"type": "object"}))
	s := scripted(t, 4096, "--mcp", gardenFile(t, tools))
	s.replies(
		calling("precis_call_tool", `{"name":"prune_aloe","arguments":{"row":2}}`),
		calling("precis_call_tool", `{"name":"prune_aloe","arguments":{"shelf":2}}`),
		lab.Reply{Text: "Pruned."},
	)
	c := s.open("")
	turn := c.post("Do the usual.").until("approval")
	lab.Contains(t, turn.only("entry").texts(), "prune_aloe was not run: missing property 'shelf'")
	lab.Contains(t, turn.last().HTML, "prune_aloe")
	turn = c.send(object{"type": "approve", "id": turn.last().ID, "allow": true}).until("idle")
	lab.Contains(t, turn.only("entry").texts(), `Ran prune_aloe with {"shelf":2}`)
	lab.Contains(t, declared(s.lastStep(), "load_tool").Get("description").Str, "call_tool, ", long[:50])
	lab.Lacks(t, declared(s.lastStep(), "load_tool").Get("description").Str, long[:65])
	s.checkOneStart()

	before := s.view(c)
	exported := write(t, "chat.json", outputOf(t, "export", "--data", s.stop().data, c.id))
	s.data = t.TempDir()
	outputOf(t, "import", "--data", s.data, exported)
	lab.Equal(t, "the view after an export", s.start().view(c), before)
}

func TestThePageShowsWhichToolsAreInViewAndCountsThem(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--mcp", gardenFile(t, lab.Catalogue(60)))
	b := s.visit("/").ready().click("#legend summary").sees("#tools-in-view", "Tools in view: 0 of 60.")
	b.click("#legend summary")
	for request, tool := range map[string]string{gardenTask: "water_fern", "Now repot the peony.": "repot_peony"} {
		b.write(request).await(`$("#tools-in-view").textContent.includes("` + tool + `")`)
		foreseen := b.await(`$("#gauge").dataset.exact == "true"`).settled().js(`$("#gauge").ariaValueNow`)
		b.enter().answered()
		lab.Equal(t, "the gauge before "+request, foreseen, strconv.Itoa(s.lastStep().Prompt))
	}
	b.click("[data-marker=offer] summary").sees("[data-marker=offer]", "Never do it twice a day.")
	b.click("#legend summary").accessible("tools in view").shoot("tools-in-view")
	b.use("#switch-view").sees("#view", "tools in view").sees("#view", "Where it stands").shoot("tools-in-the-view")
}

func TestToolsAreChosenByMeaningOnceTheyHaveVectors(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096, "--embeddings", lab.StartEmbedder(t).URL)
	tools := append(lab.Catalogue(60), lab.Function("forecast", "Tell tomorrow's weather.", object{"type": "object"}))
	ask := func(user string) string {
		messages := []object{saying("user", "Wird es morgen regnen?")}
		s.answered(completions, object{"messages": messages, "tools": tools, "user": user})
		return strings.Join(offeredNames(s.lastStep()), " ")
	}
	lab.Equal(t, "by words, at first", ask("a"), "")
	lab.Eventually(t, "the vectors", func() bool {
		return strings.Contains(s.get("/metrics"), "precis_embeddings_pending 0")
	})
	lab.Contains(t, ask("b"), "forecast")
}
