package turn

import (
	"context"
	"fmt"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

// countTool is a second server tool, which counts the entries of the log.
var countTool = ServerTool{
	Name:    "count",
	Schema:  `{"type":"function","function":{"name":"count"}}`,
	Enabled: func(window.Policy) bool { return true },
	Run: func(_ context.Context, _ *Builder, job Job, _ string) (string, error) {
		return fmt.Sprint("Entries: ", len(job.Log.Path())), nil
	},
}

func TestEnabledServerToolsFollowAnyOthers(t *testing.T) {
	tools := append(AllServerTools(), countTool)
	for others, before := range map[string]string{"": "[", "[]": "[", `[{"a":1}]`: `[{"a":1},`} {
		offered := tools.enabled(window.Default()).appendTo([]byte(others))
		lab.Equal(t, others, string(offered), before+recall.Schema+","+countTool.Schema+"]")
	}
	offered := tools.enabled(window.Policy{Recall: 0}).appendTo(nil)
	lab.Equal(t, "with recall off", string(offered), "["+countTool.Schema+"]")
}

func TestACallGoesToTheServerToolOfItsNameUnlessTheClientHasOne(t *testing.T) {
	clientHas := func(name string) bool { return name == recall.ToolName }
	tools := append(AllServerTools(), countTool).Except(clientHas)
	job := Job{Log: &ReplayLog{Entries: chat.Extend(nil, chat.Said(chat.Message{Role: chat.User, Text: "Hello."}))}}
	job.ServerTools = tools
	serve := func(name string) *Served {
		return new(Builder).Serve(t.Context(), job, new(window.View), chat.Call{Name: name})
	}
	lab.Equal(t, "the result", *serve("count"), Served{Text: "Entries: 1"})
	lab.True(t, serve(recall.ToolName) == nil && serve("read") == nil, "a call for the client was answered")
}
