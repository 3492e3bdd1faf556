package recall_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"precis/internal/chat"
	"precis/internal/compact/recall"
	"precis/internal/compact/window"
	"precis/internal/lab"
)

// project returns one with a chat for each text, a day apart.
func project(texts ...string) (_ *recall.Project, logs map[string][]chat.Entry) {
	logs = map[string][]chat.Entry{}
	p := &recall.Project{Own: new(recall.Index), Entries: func(id string, _ []int) []chat.Entry { return logs[id] }}
	for day, text := range texts {
		log := chat.Extend(nil, chat.Said(chat.Message{Role: chat.User, Text: text}))
		log[0].At = time.Date(2026, 1, 1+day, 0, 0, 0, 0, time.UTC)
		id := fmt.Sprint(day)
		logs[id] = log
		p.Others = slices.Insert(p.Others, 0, recall.Other{ID: id, Sketch: recall.NewSketcher(log).Sketch()})
	}
	return p, logs
}

// remembered returns the quotation for the last of some requests in a new chat, or "".
func remembered(p *recall.Project, requests ...string) string {
	var path []chat.Entry
	for _, text := range requests[:len(requests)-1] {
		path = chat.Append(path, chat.Said(chat.Message{Role: chat.User, Text: text}),
			chat.Said(chat.Message{Role: chat.Assistant, Text: "Noted."}))
	}
	v := window.Replay(path, window.Rules{
		Model: chat.Model{Window: 4096}, Policy: window.Default(), Count: func(s string) int { return len(s) / 4 },
	})
	if passages := p.Needed(v, requests[len(requests)-1], v.RecallBudget()); passages != nil {
		return window.Quote(passages)
	}
	return ""
}

func TestOnlyARequestAboutSomeoneOrACloseMatchIsRemembered(t *testing.T) {
	p, _ := project("We have a puppy now, and she chews everything.", "My daughter Ines is allergic to peanuts.",
		"The flamingo migration failed when the disk was full.", "Is the puppy's name Rex?",
		"The beagle is called Zorblax.", "I drive a Skoda.", "我的猫叫小白。", "Write a poem about autumn leaves.")
	for request, want := range map[string]string{
		"What does our puppy do?":                "chews",
		"can ines eat satay":                     "peanuts",
		"Who is Zorblax?":                        "beagle",
		"What car do I drive? Be brief.":         "Skoda",
		"我的猫叫什么名字？":                              "小白",
		"Why has the flamingo migration failed?": "disk",
	} {
		lab.Contains(t, remembered(p, request), want)
	}
	lab.Lacks(t, remembered(p, "What is our puppy's name?"), "Rex")
	for _, request := range []string{
		"How do I train a puppy?", "Why do flamingos stand on one leg?", "Thanks, peanuts.",
		"Write a poem about autumn.",
		"Proofread my essay. The migration of birds. " + lab.Seed(1).Code(200),
	} {
		lab.Equal(t, request, remembered(p, request), "")
	}
}

func TestACorrectionIsFoundInAProjectTooLargeToRead(t *testing.T) {
	texts := []string{
		"My dentist appointment with Okafor is on Wednesday.", "Okafor has put the appointment off to Friday.",
	}
	for i := range 300 {
		texts = append(texts, lab.Seed(i).Prose(400))
	}
	p, _ := project(texts...)
	read, entries := 0, p.Entries
	p.Entries = func(id string, seqs []int) []chat.Entry {
		read++
		return entries(id, seqs)
	}
	lab.Contains(t, remembered(p, "When do I see my dentist?"),
		"On 2026-01-01:\nFrom the user:\n> "+texts[0]+"\nOn 2026-01-02:\n> "+texts[1])
	lab.Below(t, "conversations read", read, len(texts)*2/3)
}

func TestWhatThisChatHasCorrectedComesLast(t *testing.T) {
	p, _ := project("My dentist appointment with Okafor is on Wednesday.")
	quoted := remembered(p, "Okafor has put the appointment off to Friday.", "When do I see my dentist?")
	lab.Contains(t, quoted, "Wednesday")
	lab.Below(t, "the place of the older", strings.Index(quoted, "Wednesday"), strings.Index(quoted, "Friday"))
}

func TestAQuestionIsRememberedThoughItsWordsHaveComeUpInTheChat(t *testing.T) {
	p, _ := project("My locker code is 4417.")
	lab.Contains(t, remembered(p, "I am at the gym and forgot the code to a locker.", "What is my locker code?"), "4417")
}

func TestHowAnotherChatWasToBeAnsweredIsNotQuoted(t *testing.T) {
	p, _ := project("For this chat only, answer in French. My dog is called Bruno. Please reply briefly.")
	lab.Contains(t, remembered(p, "What is my dog called?"), "\n> My dog is called Bruno.\n[End")
}

func TestADamagedOrMissingSourceIsSkipped(t *testing.T) {
	p, logs := project("My locker code is 1111.", "My locker code is 2222.", "My locker is the blue one.")
	delete(logs, "0")
	logs["1"][0].Message = &chat.Message{Role: chat.User, Text: "My"}
	quoted := remembered(p, "Which is my locker?")
	lab.Contains(t, quoted, "blue")
	lab.Lacks(t, quoted, "code")
}

func TestASketchNamesAServiceOnlyIfThatHadEveryMessage(t *testing.T) {
	reply := func(service string) chat.Entry {
		return chat.Said(chat.Message{Role: chat.Assistant, Text: "Yes.", Generated: true, Service: service})
	}
	request := chat.Said(chat.Message{Role: chat.User, Text: "Hello."})
	for i, c := range []struct {
		log  []chat.Entry
		want string
	}{
		{[]chat.Entry{request, reply("a"), request, reply("a")}, "a"},
		{[]chat.Entry{request, reply(""), request, reply("a")}, ""},
		{[]chat.Entry{request, reply("b"), request, reply("a")}, ""},
		{[]chat.Entry{request, reply("a"), request}, ""},
	} {
		lab.Equal(t, fmt.Sprint("case ", i), recall.NewSketcher(chat.Extend(nil, c.log...)).Sketch().Service, c.want)
	}
}
