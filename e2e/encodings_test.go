package e2e

import (
	"net/http"
	"strings"
	"testing"

	"github.com/go-rod/rod/lib/input"

	"precis/internal/lab"
)

// oldFile is "Płock" in windows-1250. Nothing in so short a text tells that encoding from a Western one.
const oldFile = "town;people\nP\xb3ock;111927\n"

func TestAnAttachmentIsReadInTheEncodingThatIsNamed(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096)
	c := s.open("")
	sending := func(encoding string) object {
		file := object{"name": "towns.csv", "data": []byte(oldFile), "encoding": encoding}
		return object{"type": "send", "text": "Read it.", "attachments": []object{file}}
	}
	c.send(sending("")).until("idle")
	lab.Contains(t, s.lastStep().Last(), "[Attached file: towns.csv; not UTF-8, read as windows-1252]", "P³ock")
	c.send(sending("cp1250")).until("idle")
	lab.Contains(t, s.lastStep().Last(), "[Attached file: towns.csv; not UTF-8, read as windows-1250]", "Płock")
	lab.Contains(t, c.refused(sending("polish")), "towns.csv cannot be attached: there is no such encoding")

	_, preview := s.request(http.MethodPost, "/api/encoding?encoding=cp1250", oldFile)
	lab.Equal(t, "the preview", preview, `{"encoding":"windows-1250","sample":"Płock;111927"}`+"\n")
}

func TestThePipeOfTheTerminalTakesAnEncoding(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).echo()
	piped := func(args ...string) string {
		command := program(append([]string{"chat", "--server", s.url}, args...)...)
		command.Stdin = strings.NewReader("P\xb3ock\n")
		output, _ := command.CombinedOutput() // a refusal is in the output
		return string(output)
	}
	lab.Contains(t, piped(), "not valid UTF-8", "--encoding")
	lab.Contains(t, piped("--encoding", "cp1250"), "Płock")
	lab.Contains(t, piped("--encoding", "polish"), "there is no such encoding")
}

func TestThePageOffersAnotherEncodingBeforeSending(t *testing.T) {
	s := scripted(t, 4096)
	b := s.visit("/").ready().write("Which town is this?")
	b.choose("#files", write(t, "notes.txt", "Déjà vu."), write(t, "towns.csv", oldFile))
	b.sees(".encoding", "towns.csv is not UTF-8").sees(".encoding output", "P³ock")
	lab.Equal(t, "choices on show", b.number(`$$(".encoding:not([hidden])").length`), 1)

	b.js(`$(".encoding:not([hidden]) select").focus()`)
	b.press(input.ArrowDown).press(input.ArrowDown).sees(".encoding output", "Płock")
	b.reload().ready().sees(".encoding output", "Płock").shoot("encoding")
	b.write("").enter().sees(".attached .tag", "read as windows-1250").await(`!$(".encoding")`)
	lab.Contains(t, s.lastStep().Last(), "Déjà vu.", "Płock", "Which town is this?")
	b.click(".attached:has(.tag) > summary").sees(".attached", "choose another encoding")
	b.choose("#files", write(t, "again.csv", oldFile)).sees(".encoding", "again.csv").accessible("encoding-sent")
}
