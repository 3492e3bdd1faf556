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
	served, others := tools.Split([]chat.Call{{Name: recall.ToolName}, {Name: "count"}, {Name: "read"}})
	lab.Equal(t, "the client's calls", others[0].Name+" "+others[1].Name, "recall read")

	job := Job{Log: &Memory{Entries: chat.Extend(nil, chat.Said(chat.Message{Role: chat.User, Text: "Hello."}))}}
	lab.Equal(t, "the result", lab.Must(tools.Run(t.Context(), new(Builder), job, served[0]))(t), "Entries: 1")
	_, err := tools.Run(t.Context(), new(Builder), job, others[0])
	lab.Fails(t, err, "no tool named")
}
