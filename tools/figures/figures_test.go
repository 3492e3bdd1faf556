package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"precis/internal/cli/eval"
	"precis/internal/lab"
)

func TestBadFlagsAreNamed(t *testing.T) {
	site := newSite(t)
	for args, complaint := range map[string]string{
		"answer":                            `no figure "answer"; choose among answers, jobs`,
		"answers --windows 4":               "not defined: -windows; see --help",
		"--window 5":                        "1024 or more",
		"--seeds 0":                         "1 or more",
		"--summary none":                    "choose among excerpts, model",
		"--model a --engine b":              "not both",
		"--precis nowhere/precis":           "run ./task build",
		"answers":                           "give --model FILE.gguf or --engine URL",
		"jobs --model nowhere.gguf":         "must be the path of a GGUF",
		"jobs --engine " + site.url:         "no llama-server answers at " + site.url,
		"work --runs other":                 `no run "other"; choose among notes`,
		"work --arms evidence":              "choose among precis, eager",
		"work --llama-server nowhere/there": "--llama-server",
		"keystroke":                         "neither --precis nor --with",
	} {
		_, _, err := site.run(append([]string{"--precis", os.Args[0]}, strings.Fields(args)...)...)
		lab.Fails(t, err, complaint)
	}
}

func TestTheAgentsRowsAreKeptForOneBuild(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("./task is a shell script")
	}
	site := newSite(t)
	t.Chdir(t.TempDir())
	lab.OK(t, os.Mkdir("bin", 0o700))
	script := func(path, lines string) { lab.OK(t, os.WriteFile(path, []byte("#!/bin/sh\n"+lines), 0o700)) }
	script(builtPrecis, "# one build")
	script("task", `[ $3 = claude ] && echo "    | $3 | 32,768 | 900 | 10 | 4; 0 | 8,000; 2,000 |" || echo no codex`)
	reports, _, err := site.run("agents")
	lab.Fails(t, err, "printed no figure", "no codex")
	lab.Contains(t, reports, "| claude | 32,768 | 10 | 8,000 | 2,000 | 25% |", "Not finished")

	script("task", `echo "| $3 | 16,384 | 900 | 10 | 4; 0 | 8,000; 4,000 |"`)
	reports, _, err = site.run("agents")
	lab.OK(t, err)
	lab.Contains(t, reports, "| claude | 32,768 |", "| codex | 16,384 |")

	script(builtPrecis, "# another")
	_, _, err = site.run("agents")
	lab.OK(t, err)
	lab.Lacks(t, site.written("agents.md"), "32,768", "Not finished")
}

// TestFiguresComeFromTheRealProgram runs each figure on the samples, with a real engine and scripted words.
func TestFiguresComeFromTheRealProgram(t *testing.T) {
	lab.Heavy(t, "an engine")
	precis := filepath.Join(t.TempDir(), "precis")
	output, err := exec.Command("go", "build", "-o", precis, "precis/cmd/server").CombinedOutput()
	lab.True(t, err == nil, "%s", output)
	for name, test := range map[string]func(*testing.T, measuring){
		"answers": testAnswers, "jobs": testJobs, "work": testWork, "evidence": testEvidence, "bill": testBill,
	} {
		t.Run(name, func(t *testing.T) { test(t, measuring{newSite(t), precis}) })
	}
}

type measuring struct {
	*site
	precis string
}

func (m measuring) try(args ...string) (reports, progress string, err error) {
	return m.run(append([]string{"--precis", m.precis, "--with", "--embeddings off"}, args...)...)
}

// twice returns a figure's report, which a second run must give again without any work.
func (m measuring) twice(args ...string) string {
	m.t.Helper()
	first, _, err := m.try(args...)
	lab.OK(m.t, err)
	second, progress, err := m.try(args...)
	lab.OK(m.t, err)
	lab.Equal(m.t, "the second run's work", progress, "")
	date := regexp.MustCompile(`, on [\d-]+\.`) // which may turn
	lab.Equal(m.t, "its report", date.ReplaceAllString(second, ""), date.ReplaceAllString(first, ""))
	return first
}

func decimal(t *testing.T, cell string) float64 { return lab.Must(strconv.ParseFloat(cell, 64))(t) }

// reader answers from its prompt alone.
func reader(r lab.Request) lab.Reply {
	for word, answer := range map[string]string{"colour": "turquoise", "ferret": "Biscuit", "year": `3 May, 2021\)`} {
		lines := strings.Split(strings.TrimSpace(r.Last()), "\n")
		if strings.Contains(lines[len(lines)-1], word) {
			return lab.Reply{Text: regexp.MustCompile(answer).FindString(r.Text())}
		}
	}
	return lab.Reply{Text: "They talked."}
}

func testAnswers(t *testing.T, m measuring) {
	engine := lab.StartTiny(t, lab.Pruned, 2048, "--parallel", "1")
	model := lab.NewScript(t, engine)
	args := []string{"answers", "--conversations", "7", "--engine", model.URL}
	asked := 0
	model.Answer(func(r lab.Request) lab.Reply {
		if strings.HasSuffix(r.Last(), "ferret called?") { // the last question
			asked++
		}
		if asked >= len(answerArms) {
			return lab.Reply{Status: 400, Error: `{"message":"not now"}`}
		}
		return reader(r)
	})
	report, _, err := m.try(args...)
	lab.Fails(t, err, "conversation 7, arm precis", "not now")
	lab.Contains(t, report, "2 of 3 questions", "Not finished")

	model.Answer(reader)
	_, progress, err := m.try(args...)
	lab.OK(t, err)
	lab.Equal(t, "questions asked on resuming", strings.Count(progress, "/3"), 1)
	report = m.twice(args...)
	lab.Contains(t, report, "3 of 3 questions from LoCoMo (7)", "No model wrote the summary")
	lab.Contains(t, cellsOf(t, report, armMeanings[evidenceArm], 0)[0], "3 of 3")
	truncation := cellsOf(t, report, armMeanings[truncationArm], 0)
	lab.Contains(t, truncation[0], "1 of 3")
	lab.Above(t, "the tokens that truncation keeps", number(truncation[2]), 1800)
	lab.Equal(t, "beside truncation, without the questions of time",
		strings.Join(cellsOf(t, report, "The same, without the questions of time", 1)[:4], " "), "1 1 0 0")
	lab.Contains(t, m.written("answers-replies.md"), `precis      right  "turquoise"`, `truncation  wrong  ""`)
	lab.Equal(t, "summaries asked of the model", len(model.Requests(lab.Request.IsSummary)), 0)

	_, progress, err = m.try(append(args, "--summary", byModel)...)
	lab.OK(t, err)
	lab.Equal(t, "questions asked with another setting", strings.Count(progress, "/3"), 3)
	lab.Above(t, "summaries asked of the model", len(model.Requests(lab.Request.IsSummary)), 0)

	engine.Restart(lab.Model(t, "smollm2"), 2048, "--parallel", "1")
	_, progress, err = m.try(append(args, "--arms", evidenceArm)...)
	lab.OK(t, err)
	lab.Equal(t, "questions asked of another model", strings.Count(progress, "/3"), 3)
}

func testJobs(t *testing.T, m measuring) {
	model := lab.NewScript(t, lab.StartTiny(t, lab.Pruned, jobsWindow, "--parallel", "1"))
	report := m.twice("jobs", "--seeds", "1", "--engine", model.URL)
	whole := cellsOf(t, report, eval.Whole, 0)
	lab.True(t, regexp.MustCompile(`^0 of [1-9]`).MatchString(whole[0]), "a model that does nothing got %s", whole[0])
	lab.Equal(t, "jobs better, worse and level", whole[2], fmt.Sprint("0; 0; ", len(eval.Jobs)))
	lab.Contains(t, m.written("jobs-replies.txt"), "Noted.")
}

func testWork(t *testing.T, m measuring) {
	const prefill, work, inView = 2, 3, 4
	roomy := m.twice("work")
	fits := cellsOf(t, roomy, "**All**", 0)
	lab.Equal(t, "steps", fits[0], fmt.Sprint(sampleSteps))
	lab.AtLeast(t, "the prefill of a run that fits", decimal(t, fits[prefill]), 1)
	lab.Below(t, "its work, with the recall tool's description", decimal(t, fits[work]), 1.04)
	lab.Above(t, "prefill with masks at every step", decimal(t, cellsOf(t, roomy, "**All**", 1)[prefill]), 2)

	report := m.twice("work", "--window", "3072", "--arms", precisArm, "--with", "--embeddings off --masking off")
	tight := cellsOf(t, report, "**All**", 0)
	lab.Above(t, "prefill with summaries", decimal(t, tight[prefill]), 1.1)
	lab.Above(t, "work", decimal(t, tight[work]), decimal(t, tight[prefill])+0.5)
	lab.Equal(t, "in view", tight[inView], "1.000")
}

func testEvidence(t *testing.T, m measuring) {
	args := []string{"locomo", "--conversations", "7", "--questions", "3", "--window", "2048"}
	report := m.twice(args...)
	lab.Equal(t, "Précis", cellsOf(t, report, "Précis", 0)[0], "1.000")
	lab.Equal(t, "BM25", cellsOf(t, report, searches[0].name, 0)[1], "1.000")
	report = m.twice(append(args, "--with", "--embeddings off --recall 0 --standing 0 --brief 0")...)
	lab.Equal(t, "without recall", cellsOf(t, report, "Précis", 0)[0], "0.333")
	lab.Contains(t, m.twice("memora"), "2 of 2 questions from Memora (cook)", "| Précis | 1.000 |")
	lab.Contains(t, m.twice("logs", "--window", "2048"), "| tide | 0.667 | 0.333 |")
}

func testBill(t *testing.T, m measuring) {
	const throughPrecis, inView, masking = 1, 2, 3
	all := cellsOf(t, m.twice("bill"), "**All**", 0)
	lab.Above(t, "the bill of a short run", decimal(t, all[throughPrecis]), 0.9)
	lab.Below(t, "the same", decimal(t, all[throughPrecis]), 1.1)
	lab.Equal(t, "in view", all[inView], "1.000")
	lab.Above(t, "the bill with masks at every step", decimal(t, all[masking]), 1.5)
}
