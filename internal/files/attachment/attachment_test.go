package attachment_test

import (
	"image"
	"image/jpeg"
	"strings"
	"testing"

	"precis/internal/chat"
	"precis/internal/files/attachment"
	"precis/internal/lab"
)

const png = "\x89PNG\r\n\x1a\n\x00"

func one(content string) []attachment.File {
	return []attachment.File{{Name: "a.bin", Data: []byte(content)}}
}

func TestAFileIsToldByItsContent(t *testing.T) {
	text := lab.Must(attachment.Read(t.Context(), one("BMW\r\n"), true))(t)[0]
	lab.Equal(t, "the text", text.Text, "[Attached file: a.bin]\nBMW\n")
	picture := lab.Must(attachment.Read(t.Context(), one(png), true))(t)[0]
	lab.Contains(t, string(picture.Media[0]), "data:image/png;base64,iVBOR")
}

func TestAFileThatIsNotUnicodeSaysHowItWasRead(t *testing.T) {
	for named, want := range map[string]string{"": "windows-1252]\nP³ock", "cp1250": "windows-1250]\nPłock"} {
		files := []attachment.File{{Name: "a.txt", Data: []byte("P\xb3ock"), Encoding: named}}
		m := lab.Must(attachment.Read(t.Context(), files, false))(t)[0]
		lab.Equal(t, "the text", m.Text, "[Attached file: a.txt; not UTF-8, read as "+want)
		name, _ := m.FileName()
		lab.Equal(t, "the name", name, "a.txt")
	}
}

func TestARefusalNamesItsCause(t *testing.T) {
	for want, files := range map[string][]attachment.File{
		"takes no pictures":       one(png),
		"the PDF is damaged":      one("%PDF-1.4 and no more"),
		"it is no text":           one("a\x00\x00\x01bc"),
		"limit of 16 MB of text":  one(strings.Repeat("a", 16<<20+1)),
		"no such encoding":        {{Name: "a.txt", Data: []byte("P\xb3ock"), Encoding: "polish"}},
		"may have 20 attachments": make([]attachment.File, attachment.MaxFiles+1),
	} {
		_, err := attachment.Read(t.Context(), files, false)
		lab.Fails(t, err, want)
	}
}

func TestAScanGoesToAModelWithVision(t *testing.T) {
	scan := lab.Must(attachment.Read(t.Context(), one(string(lab.PDF(lab.Scan))), true))(t)[0]
	lab.Equal(t, "the text", scan.Text, "[Attached file: a.bin]\n[Page 1, as a picture]\n\ufffc\n")
	lab.Contains(t, string(scan.Media[0]), "data:image/jpeg;base64,/9j/")
}

func TestHTMLIsAPageOnlyByItsName(t *testing.T) {
	const source = "<p>High <b>water</b></p>"
	for name, want := range map[string]string{
		"Tides.HTM": "High water", "export.xls": "High water", "Tides.vue": source, "Pasted text": source,
	} {
		m := lab.Must(attachment.Read(t.Context(), []attachment.File{{Name: name, Data: []byte(source)}}, false))(t)[0]
		lab.Equal(t, name, m.Text, "[Attached file: "+name+"]\n"+want)
	}
}

func TestAPictureThatAServiceWouldRefuseIsNotStored(t *testing.T) {
	limited := chat.Model{API: chat.API{LimitsPictures: true}}
	screenshot := func(height int) []attachment.File {
		var file strings.Builder
		lab.OK(t, jpeg.Encode(&file, image.NewGray(image.Rect(0, 0, 8, height)), nil))
		return one(file.String())
	}
	large := one(png + strings.Repeat("a", 8<<20))
	lab.Fails(t, attachment.CheckFor(limited, large), "no picture over 7.8 MB")
	lab.Fails(t, attachment.CheckFor(limited, screenshot(8001)), "8,000 pixels")
	lab.OK(t, attachment.CheckFor(limited, screenshot(8000)))
	lab.OK(t, attachment.CheckFor(limited, one(png+strings.Repeat("a", 7<<20))))
	lab.OK(t, attachment.CheckFor(chat.Model{}, large))
}
