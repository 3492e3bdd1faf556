package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"precis/internal/lab"
)

// Small data of our own making, in the formats of the public files, on a server that stands in for theirs.

func encoded(value any) []byte {
	content, _ := json.Marshal(value) // plain data
	return content
}

const smallTalk = 120 // turns, of about 30 tokens each

// sampleLoCoMo has a fact in its first turn and one in its last, with small talk between them.
func sampleLoCoMo() []byte {
	said := func(id, speaker, text string) object { return object{"dia_id": id, "speaker": speaker, "text": text} }
	asked := func(category int, question string, answer any, evidence ...string) object {
		return object{"category": category, "question": question, "answer": answer, "evidence": evidence}
	}
	first := []object{said("D1:1", "Ida", "I painted my kayak turquoise."), said("D1:2", "Tom", "Here is mine.")}
	first[1]["blip_caption"] = "a canoe"
	second := []object{said("D2:1", "Tom", "Good morning.")}
	talk := lab.Seed(2)
	for i := range smallTalk {
		second = append(second, said(fmt.Sprint("D2:", i+2), []string{"Ida", "Tom"}[i%2], talk.Prose(22)))
	}
	second = append(second, said("D2:999", "Ida", "My ferret is called Biscuit."))
	return encoded(object{
		"speaker_a": "Tom", "speaker_b": "Ida",
		"session_1": first, "session_1_date_time": "1:00 pm on 3 May, 2021",
		"session_2": second, "session_2_date_time": "9:00 am on 8 June, 2022",
		"qa": []object{
			asked(4, "What colour is Ida's kayak?", "Turquoise", "D1:1"),
			asked(4, "What is Ida's ferret called?", "Biscuit", "D2:999"),
			asked(ofTime, "In which year did Ida paint her kayak?", 2021, "D1:1"),
			asked(unanswerable, "What colour is Tom's kayak?", nil, "D1:1"),
			asked(1, "What has no such turn?", "This", "D1:1", "D7:7"),
			asked(3, "What has no evidence?", "That"),
		},
	})
}

const sampleSteps = 24

// sampleTrajectory reads files of about 300 tokens, each named by the one before. Its last reply runs nothing.
func sampleTrajectory() []byte {
	said := func(role, text string) object { return object{"role": role, "content": text} }
	messages := []object{said("system", "Use the shell."), said("user", "Follow the notes from notes/part_0.txt on.")}
	text := lab.Seed(3)
	for i := range sampleSteps - 1 {
		messages = append(messages,
			said("assistant", fmt.Sprintf("On we go.\n\n```bash\ncd . && cat notes/part_%d.txt\n```", i)),
			said("user", fmt.Sprintf("%s\nSee notes/part_%d.txt", text.Prose(230), i+1)))
	}
	messages = append(messages, said("assistant", "```bash\nls\n```\n```bash\npwd\n```"), said("user", "One at a time."))
	return encoded(object{"messages": messages})
}

// sampleMemora returns a persona's questions, and then its two sessions.
func sampleMemora() [][]byte {
	session := func(id int, fact string) []byte {
		return encoded(object{"session_id": id, "conversation": []object{
			{"speaker": "user_agent", "message": fact, "share_memory": true},
			{"speaker": "ai_agent", "message": "Noted.", "share_memory": false},
		}})
	}
	questions := encoded(object{"questions": object{
		"a": []object{{
			"question":            "What did I spend?",
			"memory_evidence":     object{"items": []object{{"session_id": 2}}},
			"forgetting_evidence": object{"session_id": 1},
		}},
		"b": []object{
			{"question": "What is on my list?", "memory_evidence": object{"session_history": []int{2, 1}}},
			{"question": "What names no session?", "memory_evidence": object{"count": 1}},
		},
	}})
	return [][]byte{questions, session(1, "Put tea on my list."), session(2, "I spent 4 euros.")}
}

// sampleLogDx returns a log and its labels: a failure in the middle, a plain remark, and the last line.
func sampleLogDx() (log, labels []byte) {
	const lines, remark, failure = 2000, 500, 1000
	special := map[int]string{remark: "Moving on", failure: "\x1b[31mERROR\x1b[0m the tide is out", lines: "Exit 1"}
	var spans []object
	for n := 1; n <= lines; n++ {
		log = fmt.Appendf(log, "2026-03-01T10:00:00.%dZ %s\n", n, cmp.Or(special[n], lab.Seed(n).Prose(8)))
		if special[n] != "" {
			spans = append(spans, object{"start_line": n, "end_line": n})
		}
	}
	return log, encoded(object{"evidence_spans": spans})
}

// site serves the samples, and runs the command on them.
type site struct {
	t         *testing.T
	sources   sources
	files     map[string][]byte // by the path of their URL
	url       string
	fetched   atomic.Int32
	data, out string
}

func newSite(t *testing.T) *site {
	s := &site{t: t, files: map[string][]byte{}, data: t.TempDir(), out: t.TempDir()}
	publish := func(file string, content []byte) source {
		s.files[path.Join("/us/samples/c0ffee", file)] = content
		return source{Repository: "us/samples", Commit: "c0ffee", Path: file, SHA256: digest(content)}
	}
	archive := lab.Archive(t, "talks.zip", map[string][]byte{"all/7.json": sampleLoCoMo()})
	s.sources.locomo = publish("data/talks.zip", archive)
	s.sources.runs = []source{publish("runs/notes"+trajectorySuffix, sampleTrajectory())}
	memora := sampleMemora()
	publish("week/cook/evaluation_questions_cook.json", memora[0])
	publish("week/cook/conversations/session_0001.json", memora[1])
	publish("week/cook/conversations/session_0002.json", memora[2])
	s.sources.memora = []persona{{Sessions: 2, source: publish("week/cook", slices.Concat(memora...))}}
	log, labels := sampleLogDx()
	publish("cases/tide/raw.log", log)
	publish("cases/tide/ground_truth.json", labels)
	s.sources.logs = []logSet{{"Ours", []source{publish("cases/tide", slices.Concat(log, labels))}}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.fetched.Add(1)
		if content, found := s.files[r.URL.Path]; found {
			_, _ = w.Write(content)
		} else {
			http.NotFound(w, r)
		}
	}))
	t.Cleanup(server.Close)
	s.url = server.URL
	return s
}

func (s *site) setup() *setup {
	var scope cleanups
	s.t.Cleanup(scope.run)
	o := options{data: s.data, mirror: s.url, out: s.out, precis: os.Args[0]}
	return lab.Must(newSetup(&scope, o, s.sources, io.Discard))(s.t)
}

// run returns the reports and the progress that the command prints.
func (s *site) run(args ...string) (reports, progress string, err error) {
	var out, steps bytes.Buffer
	args = append([]string{"--data", s.data, "--mirror", s.url, "--out", s.out}, args...)
	err = run(s.t.Context(), args, s.sources, &out, &steps)
	return out.String(), steps.String(), err
}

func (s *site) written(name string) string {
	return string(lab.Must(os.ReadFile(filepath.Join(s.out, name)))(s.t))
}

// cellsOf returns the cells that follow a name in the nth of a report's rows that start with it.
func cellsOf(t *testing.T, report, name string, nth int) []string {
	t.Helper()
	rows := strings.Split(report, "\n| "+name+" | ")[1:]
	lab.True(t, nth < len(rows), "no row %q in %s", name, report)
	row, _, _ := strings.Cut(rows[nth], " |\n")
	return strings.Split(row, " | ")
}
