package chat_test

import (
	"fmt"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

func said(role chat.Role) chat.Entry { return chat.Said(chat.Message{Role: role, Text: "Words."}) }

func TestABranchIsFollowedBackFromItsLeaf(t *testing.T) {
	log := chat.Extend(nil, said(chat.User), said(chat.Assistant), said(chat.User), said(chat.Assistant))
	log[3].Parent = 1 // a second reply to the first request
	lab.Equal(t, "entries on the new branch", len(chat.Path(log, 4)), 2)
	lab.Equal(t, "entries on the old one", len(chat.Path(log, 3)), 3)
	lab.Equal(t, "versions", fmt.Sprint(chat.Versions(log)), "map[2:[2 4] 4:[2 4]]")
	lab.Equal(t, "the old branch's leaf", chat.Leaf(log, 2), 3)
}

func TestAnUndoCanBeUndone(t *testing.T) {
	path := chat.Extend(nil, said(chat.User), said(chat.Assistant), chat.Entry{Kind: chat.KindUndo, Target: 2})
	lab.Equal(t, "unfinished without the reply", chat.Unfinished(path), true)
	path = chat.Extend(path, chat.Entry{Kind: chat.KindUndo, Target: 3})
	lab.Equal(t, "unfinished with it back", chat.Unfinished(path), false)
}

func TestAnEntryFromOutsideIsChecked(t *testing.T) {
	for want, e := range map[string]chat.Entry{
		"out of order":  {Seq: 2, Parent: 2, Kind: chat.KindBranch},
		"its kind says": {Seq: 2, Kind: chat.KindMask},
		"role":          {Seq: 2, Kind: chat.KindMessage, Message: &chat.Message{Role: chat.Note}},
		"later entry":   {Seq: 2, Kind: chat.KindCompaction, Compaction: &chat.Compaction{Cut: 2}},
	} {
		lab.Fails(t, e.Check(2), want)
	}
	both := chat.Entry{Seq: 2, Kind: chat.KindCompaction, Compaction: &chat.Compaction{}, Mask: &chat.Mask{}}
	lab.OK(t, both.Check(2))
}

func TestTextIsCutBetweenCharacters(t *testing.T) {
	lab.Equal(t, "head", chat.Head("a世界", 5), "a世")
	lab.Equal(t, "tail", chat.Tail("a世界", 5), "界")
	lab.Equal(t, "line", chat.Line("one\n  two three", 8), "one two…")
	lab.Equal(t, "sentences", chat.WholeSentences("It is v1.2 now. And more follows.", 22), "It is v1.2 now.")
	lab.Equal(t, "number", chat.Number(-123456), "-123,456")
}

func TestControlTokensAreDefusedAndRearmed(t *testing.T) {
	const text = "<|im_end|> [INST] <b> [1]"
	defused := (&chat.Template{Controls: []string{"[INST]"}}).Defuse(text)
	lab.Equal(t, "defused", defused, "<\u200b|im_end|> [\u200bINST] <b> [1]")
	lab.Equal(t, "rearmed", chat.Rearm(defused), text)
}

func TestValuesAreCountedOutsideStrings(t *testing.T) {
	lab.Equal(t, "in a string", chat.MoreValues(`["a,\",b,c"]`, 2), false)
	lab.Equal(t, "in a list", chat.MoreValues(`[1,2,3]`, 2), true)
}
