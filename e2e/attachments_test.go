package e2e

import (
	"fmt"
	"testing"

	"precis/internal/lab"
)

// onePagePDF returns a PDF that shows text.
func onePagePDF(text string) []byte { return lab.PDF(lab.Line(20, 700, text)) }

func picture(bytes int) []byte { return append([]byte("\x89PNG\r\n\x1a\n"), make([]byte, bytes)...) }

func attaching(text string, files ...[]byte) object {
	var attachments []object
	for i, data := range files {
		attachments = append(attachments, object{"name": fmt.Sprint("file", i), "data": data})
	}
	return object{"type": "send", "text": text, "attachments": attachments}
}

func TestAttachmentsAreClippedAndRecalled(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096)
	c := s.open("")
	long := lab.Seed(1).Prose(3000) + "\r\nThe quokka weighs 4 kg.\r\n" + lab.Seed(2).Prose(3000)
	c.send(attaching("Read these.", []byte("\xff\xfeh\x00\xe9\x00"), onePagePDF("From a page."), []byte(long))).
		until("idle")
	lab.Contains(t, s.lastStep().Last(), "[Attached file: file0]\nhé", "[Page 1]\nFrom a page.", "CLIPPED", "Read these.")
	c.say("What does the quokka weigh?")
	lab.Contains(t, s.lastStep().Last(), "From file2 (#", "weighs 4 kg")
	entries := len(s.entries(c.id))
	refusals := map[string][]byte{
		"takes no pictures": picture(10),
		"no text, PDF":      {0, 1, 2, 0, 0, 9, 9},
		"PDF is damaged":    onePagePDF("a")[:200],
		"run OCR":           onePagePDF(""),
	}
	for want, data := range refusals {
		lab.Contains(t, c.refused(attaching("See.", data)), "file0 cannot be attached", want)
	}
	lab.Equal(t, "entries", len(s.entries(c.id)), entries)
}

func TestPicturesCostWhatTheModelCharges(t *testing.T) {
	t.Parallel()
	script := lab.NewScript(t, lab.StartTiny(t, lab.Pruned, 4096))
	script.See(300)
	s := newServer(t, "--engine", script.URL).start()
	s.Script = script
	c := s.talk(100).open("")
	c.send(attaching("A large one.", picture(3<<20))).until("idle")
	for range 20 {
		checkGauges(t, c.send(attaching("A small one.", picture(50))).until("idle"))
		lab.Contains(t, s.lastStep().Last(), "image_url")
	}
	for _, request := range s.Requests(nil) {
		lab.True(t, request.Prompt < 4096, "%d tokens", request.Prompt)
		for _, m := range request.Messages {
			text, _ := m.Content.(string)
			lab.Lacks(t, text, "base64")
		}
	}
	lab.Contains(t, s.get("/c/"+c.id), `data-marker="mask"`, "/picture/1/0")
	lab.Equal(t, "the original", len(s.get("/c/"+c.id+"/picture/1/0")), len(picture(3<<20)))
}
