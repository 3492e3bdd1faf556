package document_test

import (
	"bytes"
	"fmt"
	"image/jpeg"
	"slices"
	"strings"
	"testing"

	"precis/internal/files/document"
	"precis/internal/lab"
)

// row draws cells 150 points apart.
func row(y int, cells ...string) (drawing string) {
	for i, cell := range cells {
		drawing += lab.Line(20+150*i, y, cell)
	}
	return drawing
}

func TestAPageReadsAsItIsShown(t *testing.T) {
	for drawing, want := range map[string]string{
		row(700, "Bolts", "12", "340"): "Bolts 12 340",

		row(700, "Item", "In", "Out") + row(680, "Bolts", "1", "2") + row(660, "Rope", "3", "4"): "" +
			"Item In Out\nBolts 1 2\nRope 3 4",

		row(700, "", "In", "Out") + row(680, "Bolts", "12", "") + row(660, "Rope", "", "340"): "" +
			"|  | In | Out |\n| --- | --- | --- |\n| Bolts | 12 |  |\n| Rope |  | 340 |",

		row(700, "Left one") + row(686, "left two") + row(700, "", "Right one") + row(686, "", "right two"): "" +
			"Left one\nleft two\nRight one\nright two",

		lab.Form: lab.FormText,
	} {
		lab.Equal(t, drawing, read(t, lab.PDF(drawing)), "[Page 1]\n"+want+"\n")
	}
}

func TestSubsetFontsAndOtherScriptsAreRead(t *testing.T) {
	lab.Contains(t, read(t, sample(t, "order.pdf")), "Deck: 10^(2) m", "• Mind the tide", orderTable)
}

func TestWhatPeopleAddedToAPageIsRead(t *testing.T) {
	lab.Equal(t, "the page", read(t, sample(t, "filled.pdf")),
		"[Page 1]\n[Field Berth: North 4]\n[comment: Paid in March]\n")
}

func TestAPageThatIsAPictureIsShownOrNamed(t *testing.T) {
	content := lab.PDF(row(700, "Cover"), "", lab.Scan, lab.Scan+row(20, "Scanned on Monday"))
	lab.Equal(t, "without vision", read(t, content), "[Page 1]\nCover\n[Page 3 is a picture, and was not read]\n"+
		"[Page 4]\nScanned on Monday\n[Page 4 is a picture, and was not read]\n")

	content = lab.PDF(slices.Repeat([]string{lab.Scan}, document.MaxPictures+1)...)
	seen := lab.Must(document.Read(t.Context(), document.File{Content: content, Vision: true}))(t)
	lab.Contains(t, seen.Text, "[Page 10, as a picture]\n\ufffc\n[Page 11 is a picture, and was not read]")
	lab.Equal(t, "pictures", len(seen.Pictures), strings.Count(seen.Text, "\ufffc"))
	picture := lab.Must(jpeg.Decode(bytes.NewReader(seen.Pictures[0])))(t)
	dark, _, _, _ := picture.At(10, 10).RGBA()
	light, _, _, _ := picture.At(picture.Bounds().Dx()-10, 10).RGBA()
	lab.True(t, dark < 0x2000 && light > 0xe000, "the corners are %x and %x", dark, light)
}

func TestGlyphNumbersAreNotPassedOnAsWords(t *testing.T) {
	text := read(t, lab.PDF(row(700, "Cover"), row(700, `+HOOR\003ZRUOG`)))
	lab.Contains(t, text, "[Page 2 has fonts that do not say which letters they show, and was not read]")
	lab.Lacks(t, text, "HOOR")
}

// BenchmarkPDF reads pages of 50 lines, in a new process each time, as the server does.
func BenchmarkPDF(b *testing.B) {
	const lines, width = 50, 12 // words
	var page strings.Builder
	for words := range slices.Chunk(strings.Fields(lab.Seed(1).Prose(lines*width)), width) {
		page.WriteString(row(780-15*strings.Count(page.String(), "\n"), strings.Join(words, " ")))
	}
	for _, pages := range []int{1, 40, 400} {
		content := lab.PDF(slices.Repeat([]string{page.String()}, pages)...)
		b.Run(fmt.Sprint(pages, " pages"), func(b *testing.B) {
			lab.Contains(b, read(b, content), fmt.Sprintf("[Page %d]", pages))
			for b.Loop() {
				read(b, content)
			}
		})
	}
}
