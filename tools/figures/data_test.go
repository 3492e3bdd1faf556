package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"precis/internal/chat"
	"precis/internal/lab"
)

func TestDataIsFetchedOnceAndOnlyIfItIsThePublishedFile(t *testing.T) {
	site := newSite(t)
	s, wanted := site.setup(), site.sources.locomo
	const address = "/us/samples/c0ffee/data/talks.zip"
	genuine := site.files[address]

	delete(site.files, address)
	_, err := s.read(t.Context(), wanted)
	lab.Fails(t, err, site.url+address, "clone us/samples into "+site.data)

	site.files[address] = []byte("something else")
	_, err = s.read(t.Context(), wanted)
	lab.Fails(t, err, "could not be fetched")

	site.files[address] = genuine
	for range 2 {
		lab.Equal(t, "the content", string(lab.Must(s.read(t.Context(), wanted))(t)), string(genuine))
	}
	lab.Equal(t, "requests", site.fetched.Load(), 3)
}

func TestAFolderOfTheOriginalsNeedsNoFetching(t *testing.T) {
	for _, place := range []string{"notes.traj.json", "samples/runs/notes.traj.json"} {
		site := newSite(t)
		path := filepath.Join(site.data, place)
		lab.OK(t, writeWhole(path, sampleTrajectory()))
		lab.Equal(t, "runs", len(lab.Must(site.setup().recordings(t.Context()))(t)), 1)

		lab.OK(t, os.WriteFile(path, []byte("{}"), 0o600))
		_, err := site.setup().recordings(t.Context())
		lab.Fails(t, err, path, "is not what us/samples had at commit c0ffee")
		lab.Equal(t, "requests", site.fetched.Load(), 0)
	}
}

func TestLoCoMoBecomesAChatWithTheQuestionsThatItCanAnswer(t *testing.T) {
	s := newSite(t).setup()
	c := lab.Must(s.locomo(t.Context(), []string{"7"}))(t)[0]
	messages := c.messages()
	lab.Equal(t, "the first", messages[0].Text, "(1:00 pm on 3 May, 2021)\nIda: I painted my kayak turquoise.")
	lab.Equal(t, "two turns in a row", messages[1].Text,
		"Tom: Here is mine. [photo: a canoe]\n(9:00 am on 8 June, 2022)\nTom: Good morning.")
	for i, m := range messages {
		lab.Equal(t, "a role", m.Role, []chat.Role{chat.User, chat.Assistant}[i%2])
	}
	lab.Equal(t, "the last role", messages[len(messages)-1].Role, chat.Assistant)
	lab.Equal(t, "questions", len(c.questions), 3)
	lab.Equal(t, "an answer that is a number", c.questions[2].answer, "2021")

	_, err := s.locomo(t.Context(), []string{"8"})
	lab.Fails(t, err, `no conversation "8"; choose among 7`)
}

func TestMemorasEvidenceIsWhatTheNamedSessionsMark(t *testing.T) {
	site := newSite(t)
	c := lab.Must(site.setup().memora(t.Context(), nil))(t)[0]
	var evidence [][]string
	for _, q := range c.questions {
		var lines []string
		for _, turn := range q.evidence {
			lines = append(lines, turn.line())
		}
		evidence = append(evidence, lines)
	}
	lab.Equal(t, "the evidence", fmt.Sprint(evidence), "[[I spent 4 euros.] [Put tea on my list. I spent 4 euros.]]")

	lab.OK(t, writeWhole(filepath.Join(site.data, "samples/week/cook/conversations/session_0002.json"), []byte("{}")))
	_, err := site.setup().memora(t.Context(), nil)
	lab.Fails(t, err, "cook is not what")
}

func TestOnlyAReplyWithOneShellBlockBecomesACall(t *testing.T) {
	messages := readTrajectory(sampleTrajectory())
	call, result := messages[2], messages[3]
	lab.Equal(t, "the reply", call.WithCalls(), "On we go.\n\nbash "+`{"command":"cd . && cat notes/part_0.txt"}`)
	lab.Equal(t, "the result's call", result.CallID, call.Calls[0].ID)
	lab.Equal(t, "its role", result.Role, chat.Tool)
	lab.Equal(t, "calls for two blocks", len(messages[len(messages)-2].Calls), 0)
	lab.Equal(t, "the complaint's role", messages[len(messages)-1].Role, chat.User)
}

func TestQuestionsAreSpreadEvenlyEvenInARunThatStopsEarly(t *testing.T) {
	var hundred []question
	for i := range int64(100) {
		hundred = append(hundred, question{category: i})
	}
	all := []conversation{{questions: hundred}, {questions: hundred}, {questions: hundred[:2]}}
	spread(all, 13)
	places := func(questions []question, divisor int64) (all []int64) {
		for _, q := range questions {
			all = append(all, q.category/divisor)
		}
		return slices.Compact(slices.Sorted(slices.Values(all)))
	}
	lab.Equal(t, "the first's", fmt.Sprint(places(all[0].questions, 1)), "[0 25 50 75]")
	lab.Equal(t, "a short one's", len(all[2].questions), 2)
	lab.Equal(t, "questions once mixed", len(places(mixed(hundred), 1)), 100)
	lab.Equal(t, "fifths among the first ten", len(places(mixed(hundred)[:10], 20)), 5)
}
