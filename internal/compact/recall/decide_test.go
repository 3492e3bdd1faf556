package recall_test

import (
	"fmt"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

func quoted(v *window.View, request string) string {
	return window.Quote(new(recall.Index).ForRequest(v, request))
}

func after(v *window.View, request, reply string) *window.View {
	v = v.With(chat.Said(chat.Message{Role: chat.User, Text: request}))
	if passages := new(recall.Index).Unasked(v); passages != nil {
		v = v.With(chat.Entry{Kind: chat.KindRecall, Passages: passages})
	}
	return v.With(chat.Said(chat.Message{Role: chat.Assistant, Text: reply}))
}

func TestOrdinaryTalkRecallsNothing(t *testing.T) {
	v := compacted(20, "Thanks, the kayak trip was great.", "How are you?")
	v = after(v, "Lovely weather today.", "It is.")
	for _, request := range []string{"Thanks!", "ok", "And you?", "I bought a blue kayak yesterday, from my uncle Bob."} {
		lab.Equal(t, request, recalled(v, request), "")
	}
}

func TestAQuestionThatTheViewAnswersRecallsNothing(t *testing.T) {
	v := compacted(20, "The kayak is heavy.")
	const question = "Kayak stored where?"
	lab.Contains(t, quoted(v, question), "heavy")
	lab.Equal(t, "once it has been said", recalled(after(v, "The kayak is stored in the barn.", "Good."), question), "")
}

func TestAFollowUpSearchesWithTheTurnBeforeIt(t *testing.T) {
	v := compacted(20, "We launched the kayak at Ullswater on the ninth of May.")
	lab.Equal(t, "by itself", recalled(v, "And when was that?"), "")
	v = after(v, "Where was the kayak launched?", "At Ullswater.")
	lab.Contains(t, quoted(v, "And when was that?"), "ninth of May")
}

func TestAQuestionFindsEveryMomentInOrderAndInAnyFormOfItsWords(t *testing.T) {
	moments := []string{"I painted a heron.", "I am painting a barn.", "My paintings of tulips sold.", "I paint moths."}
	var requests []string
	for _, moment := range moments {
		requests = append(requests, moment, "Go on.", "Tell me more.")
	}
	text := quoted(compacted(40, requests...), "What have I painted?")
	for _, moment := range moments {
		var found bool
		_, text, found = strings.Cut(text, moment)
		lab.True(t, found, "%q is missing, or out of order", moment)
	}
}

func TestWhatTheNamedPersonSaidComesFirst(t *testing.T) {
	v := compacted(40, "Ada: The cello is my instrument.", "Go on.", "Go on.", "Bo: Ada, is a flute an instrument?")
	v.Policy.Recall = 1
	lab.Contains(t, quoted(v, "Which instrument does Ada play?"), "cello")
}

func TestOneRareWordOfALongQuestionIsEnough(t *testing.T) {
	v := compacted(20, "The kayak needs epoxy.")
	lab.Contains(t, quoted(v, "Which adhesive or sealant should I purchase for kayaks?"), "epoxy")
}

func TestAnOrderRecallsWhatItNames(t *testing.T) {
	v := compacted(20, "The removal van is booked with a firm called Brandvold.")
	for _, order := range []string{
		"Email Brandvold for me.",
		"Tell me the date of the removal van.",
		"List everything I told you about the van and its driver.",
	} {
		lab.Contains(t, quoted(v, order), "is booked")
	}
}

func TestOnlyAQuestionThatNamesNothingNewFollowsUp(t *testing.T) {
	v := compacted(20, "We launched the kayak at Ullswater on the ninth of May.", "你好，我是新来的。")
	v = after(v, "Where was the kayak launched?", "At Ullswater.")
	for _, request := range []string{"Thanks.", "你好！", "What is the capital of Peru?", "What is photosynthesis?"} {
		lab.Equal(t, request, recalled(v, request), "")
	}
	lab.Contains(t, quoted(v, "How are you launching it?"), "ninth of May")
}

func TestAnAsideComesWithoutTheTalkAroundIt(t *testing.T) {
	v := compacted(20, "Go on.", "The boiler code is 4471.")
	passages := new(recall.Index).ForRequest(v, "What was the boiler code?")
	lab.Contains(t, window.Quote(passages), "4471")
	lab.Below(t, "passages", len(passages), 4)
}

func TestTheUsersWordsGoBeforeTheModelsOwnAnswers(t *testing.T) {
	v := compacted(20, "The rent on the flat in Porto is 1,450 a month.")
	for guess := range 5 {
		v = after(v, "How much is the rent?", fmt.Sprintf("The rent is %d.", 900+guess))
	}
	v = v.With(chat.Entry{Kind: chat.KindCompaction, Compaction: &chat.Compaction{Cut: len(v.Path) + 1}})
	v = after(after(v, "Thanks.", "Any time."), "Lovely weather today.", "It is.")
	v.Policy.Recall = 2 // room for a few
	lab.Contains(t, quoted(v, "How much is the rent?"), "1,450")
}

func TestTheModelsOwnAnswerComesWithTheQuestionThatItAnswered(t *testing.T) {
	v := after(compacted(20), "Who built Stonehenge?", "Neolithic farmers, in stages.")
	v = v.With(chat.Entry{Kind: chat.KindCompaction, Compaction: &chat.Compaction{Cut: len(v.Path) + 1}})
	v = after(after(v, "Thanks.", "Any time."), "Lovely weather today.", "It is.")
	lab.Contains(t, quoted(v, "Repeat who built Stonehenge."), "Neolithic farmers")
}

func TestWhatTheJournalHasWordForWordIsNotQuotedAgain(t *testing.T) {
	v := compacted(20, "Kayak: blue\nStored: barn")
	lab.Contains(t, quoted(v, "Kayak stored where?"), "barn")
	fold := v.Compaction.Compaction
	fold.Summary, fold.Journal = "#1 read(boats) → Kayak: blue | Stored: barn\n", new(chat.Journal)
	lab.Lacks(t, quoted(v.At(v.Path), "Kayak stored where?"), "barn")
}

func TestARecallTakesItsFullShareOnlyWhereThereIsRoom(t *testing.T) {
	v := compacted(20)
	lab.Equal(t, "in an empty view", v.RecallBudget(), 1024)
	lab.Equal(t, "at the threshold", after(v, strings.Repeat("word ", 2300), "Yes.").RecallBudget(), 512)
}

// paintings returns the view of a conversation in which ten passages, far apart, are about painting.
// The last is taken for a correction of the others, and so comes on top of any limit.
func paintings() *window.View {
	var requests []string
	for subject := range strings.FieldsSeq("herons barns tulips moths cliffs owls ferns boats foxes bridges") {
		requests = append(requests, "I painted "+subject+".", "Go on.", "Tell me more.")
	}
	return compacted(40, requests...)
}

// earlierPaintings counts those in a quotation, but for the last.
func earlierPaintings(text string) int {
	return strings.Count(text, "I painted") - strings.Count(text, "bridges")
}

func TestHowMuchIsRecalledDependsOnTheFormOfARequestAndOnTheCurrentTopic(t *testing.T) {
	const all, few, none = 9, 3, 0
	offTopic := paintings()
	onTopic := after(offTopic, "Lovely weather today.", "A fine day for painting.")
	for _, c := range []struct {
		request           string
		offTopic, onTopic int
	}{
		{"What have I painted?", all, few},
		{"List what I painted.", all, few},
		{"I love painting!", few, none},
		{"I painted today. Painting is fun.", few, none},
	} {
		lab.Equal(t, c.request, earlierPaintings(quoted(offTopic, c.request)), c.offTopic)
		lab.Equal(t, c.request+" on its topic", earlierPaintings(quoted(onTopic, c.request)), c.onTopic)
	}
}

func TestARareNameInALongRemarkRecallsThePassageThatHasIt(t *testing.T) {
	const remark = "Yesterday the accountant phoned twice, grumbling about ledgers, receipts, stamps and ZX4471. " +
		"Afterwards we cycled uphill, picnicked beside waterfalls, photographed marmots and swam until dusk."
	const first, second, third = "ZX4471 is the roofer's bill.", "I mislaid ZX4471.", "Bo found ZX4471."
	lab.Contains(t, quoted(compacted(20, first, second), remark), second)
	lab.Equal(t, "when it is common", recalled(compacted(20, first, second, third), remark), "")
	lab.Equal(t, "when it is in view", recalled(after(compacted(20, first), second, "Oh."), remark), "")
}
