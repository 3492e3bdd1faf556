package responses_test

import (
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
	"precis/internal/wire/responses"
)

func TestTheItemsOfOneReplyMakeOneMessage(t *testing.T) {
	input := lab.Must(responses.ReadInput([]string{
		responses.UserItem("List the files."),
		`{"type":"reasoning","summary":[],"content":[{"type":"reasoning_text","text":"Use ls."}]}`,
		`{"role":"assistant","content":[{"type":"output_text","text":"I will look."}]}`,
		`{"type":"function_call","call_id":"a","name":"ls","arguments":"{}"}`,
		`{"type":"function_call_output","call_id":"a","output":"main.go"}`,
	}, nil))(t)
	lab.Equal(t, "groups", len(input.Groups), 3)
	reply := lab.Must(responses.ReadGroup(gjson.Parse(input.Groups[1].JSON)))(t)[0]
	lab.Equal(t, "the reasoning", reply.Reasoning, "Use ls.")
	lab.Equal(t, "the text", reply.Text, "I will look.")
	lab.Equal(t, "the call", reply.Calls[0].ID, "a")
}

func TestAnUnknownItemIsNamedAndReadAsANote(t *testing.T) {
	input := lab.Must(responses.ReadInput([]string{responses.UserItem("Hello"), `{"type":"hologram"}`}, nil))(t)
	lab.Equal(t, "its place", input.Groups[1].Place, 1)
	read, err := responses.ReadGroup(gjson.Parse(input.Groups[1].JSON))
	lab.Fails(t, err, "hologram")
	lab.Equal(t, "the note", read[0].Text, "[hologram]\n")
}

func TestOnlyOurOwnIDsAreRead(t *testing.T) {
	id := responses.ID{Conversation: "c1", Key: "k2"}
	readID, ours := responses.ParseID(id.String())
	lab.True(t, ours && readID == id, "%s was read as %+v", id, readID)

	compaction := responses.Compaction{Conversation: "c1", Seq: 9, System: "Be brief_???"}
	readCompaction, ours := responses.ParseCompaction(compaction.String())
	lab.True(t, ours && readCompaction == compaction, "%s was read as %+v", compaction, readCompaction)

	for _, foreign := range []string{"", "resp_67ccd2bed1ec8190", "resp__", "gAAAAABpM0Yj", "cmp_c1_0_"} {
		_, isID := responses.ParseID(foreign)
		_, isCompaction := responses.ParseCompaction(foreign)
		lab.True(t, !isID && !isCompaction, "%q was taken for ours", foreign)
	}
}
