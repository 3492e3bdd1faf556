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

func TestATableKeepsItsColumnsHoweverItIsDrawn(t *testing.T) {
	cells := [][]string{{"Item", "Out", "In"}, {"Room 12", "40", ""}, {"Refund", "", "1,250.00"}, {"Bolt", "7", ""}}
	const want = "[Page 1]\nBefore it\n\n| Item | Out | In |\n| --- | --- | --- |\n| Room 12 | 40 |  |\n" +
		"| Refund |  | 1,250.00 |\n| Bolt | 7 |  |\n\nSales rose by 15 units in each of the two.\n"
	turns := []string{"", "0 1 -1 0 600 0 cm\n", "-1 0 0 -1 600 800 cm\n", "0 -1 1 0 0 800 cm\n"}
	orders := [][]int{{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, {0, 3, 6, 9, 1, 4, 7, 10, 2, 5, 8, 11}}
	for seed := range 6 {
		orders = append(orders, lab.Seed(seed).Perm(12))
	}
	var pages []string
	for _, turn := range turns {
		for _, order := range orders {
			drawing := turn + lab.Line(20, 560, "Before it")
			for _, i := range order {
				drawing += lab.Line(20+150*(i%3), 500-20*(i/3), cells[i/3][i%3])
			}
			pages = append(pages, drawing+lab.Line(20, 380, "Sales rose by 15 units in each of the two."))
		}
	}
	text := read(t, lab.PDF(pages...))
	for i := range pages {
		_, page, _ := strings.Cut(text, fmt.Sprintf("[Page %d]", i+1))
		page, _, _ = strings.Cut(page, "[Page")
		lab.Equal(t, fmt.Sprint("turn ", i/len(orders), ", order ", orders[i%len(orders)]), "[Page 1]"+page, want)
	}
}

func TestAChartsAxisDoesNotJoinTheTableBesideIt(t *testing.T) {
	drawing := row(700, "Item", "In", "Out") + row(680, "Bolts", "1", "2") + row(660, "Rope", "3", "4") +
		lab.Line(500, 700, "30") + lab.Line(500, 680, "20") + lab.Line(500, 660, "10")
	lab.Contains(t, read(t, lab.PDF(drawing)), "Bolts 1 2\nRope 3 4\n30\n20\n10")
}

func TestAChartsAxisDoesNotJoinATableThatIsDrawnCellByCell(t *testing.T) {
	table := func(columns ...string) (drawing string) {
		for i, column := range columns {
			for j, cell := range strings.Fields(column) {
				drawing += lab.Line(20+150*i, 700-20*j, cell)
			}
		}
		return drawing
	}
	text := read(t, lab.PDF(table("Item Bolts Rope Tar", "In 1 3 8", "Out 2 4 5", "30 20 10 0"),
		table("Year 2026 2025 2024", "In 1 3 8", "Out 2 4 5")))
	lab.Contains(t, text, "Item In Out\nBolts 1 2\nRope 3 4\nTar 8 5\n30\n20\n10\n0\n", "2026 1 2\n2025 3 4\n2024 8 5")
}

func TestAChartsAxisDoesNotJoinATableThatIsDrawnAfterIt(t *testing.T) {
	drawing := row(660, "10") + row(680, "20") + row(700, "30", "Item", "In", "Out") +
		row(680, "", "Bolts", "1", "2") + row(660, "", "Rope", "3", "4")
	lab.Equal(t, "the page", read(t, lab.PDF(drawing)), "[Page 1]\n10\n20\n30\nItem In Out\nBolts 1 2\nRope 3 4\n")
}

func TestAFigureThatIsDrawnApartJoinsItsRow(t *testing.T) {
	oneCell := row(700, "Item", "In", "Out", "Left") + row(680, "Bolts", "", "2", "7") + row(660, "Rope", "3", "4", "9") +
		row(640, "Tar", "5", "6", "1") + row(680, "", "18")
	noHeader := lab.Line(20, 700, "3/1") + lab.Line(20, 680, "9/1") + lab.Line(20, 660, "4/2") +
		lab.Line(45, 700, "Rent") + lab.Line(45, 680, "Gas") + lab.Line(45, 660, "Tax")
	lab.Contains(t, read(t, lab.PDF(oneCell, noHeader)), "Bolts 18 2 7\nRope 3 4 9", "3/1 Rent\n9/1 Gas\n4/2 Tax")
}

func TestDigitsThatStandApartAreNotJoined(t *testing.T) {
	const spacedOut = "BT /F 12 Tf 30 Tc 20 700 Td (305) Tj 0 Tc ET\n"
	const lowered = "BT /F 12 Tf 20 600 Td (101) Tj /F 8 Tf -2 Ts (2) Tj ET\n"
	lab.Equal(t, "the page", read(t, lab.PDF(spacedOut+lowered)), "[Page 1]\n3 0 5\n101_(2)\n")
}

func TestNumbersThatTouchAreToldApart(t *testing.T) {
	const spacedType = "BT /F 12 Tf 1.6 Tc 20 700 Td (78) Tj ET\n"
	const base = "BT /F 12 Tf 20 700 Td (log) Tj /F 8 Tf %d Ts (2) Tj /F 12 Tf 0 Ts (8) Tj ET\n"
	for drawing, want := range map[string]string{
		lab.Line(20, 700, "4035") + lab.Rule(20, 704, 33, 704):                        "~~40~~35",
		lab.Line(20, 700, "10 kg 12 kg") + lab.Rule(20, 704, 49, 704):                 "~~10 kg~~ 12 kg",
		lab.Line(20, 700, "4035") + lab.Rule(20, 699, 47, 699):                        "4035",
		lab.Line(200, 700, "4035") + lab.Rule(20, 704, 500, 704):                      "4035",
		"0 1 -1 0 600 0 cm " + lab.Line(20, 500, "4035") + lab.Rule(20, 504, 33, 504): "~~40~~35",

		fmt.Sprintf(base, -2): "log_(2)8",
		fmt.Sprintf(base, -4): "log_(2)8",

		lab.Line(20, 700, "and 7") + "BT /F 12 Tf 51.7 700 Td (8) Tj ET\n": "and 7 8",
		spacedType: "78",
	} {
		lab.Equal(t, drawing, read(t, lab.PDF(drawing)), "[Page 1]\n"+want+"\n")
	}
}

func TestAFontOfSymbolsIsReadAsItShows(t *testing.T) {
	drawing := lab.Line(20, 700, "Wet: 4 k") + lab.Symbols(64, 700, "W") +
		lab.Line(20, 680, "max 10") + lab.Symbols(66, 680, "m")
	lab.Equal(t, "the page", read(t, lab.PDF(drawing)), "[Page 1]\nWet: 4 kΩ\nmax 10 μ\n")
}

func TestATightTableKeepsItsColumns(t *testing.T) {
	line := func(y int, date, what string, x int, sum string) string {
		return lab.Line(20, y, date) + lab.Line(56, y, what) + lab.Line(x, y, sum)
	}
	drawing := line(700, "Date", "Description", 124, "Out") + lab.Line(165, 700, "In") +
		line(684, "1 Mar", "Rent", 120, "40.00") + line(668, "2 Mar", "Refund", 156, "15.00")
	lab.Contains(t, read(t, lab.PDF(drawing)), "| 1 Mar | Rent | 40.00 |  |\n| 2 Mar | Refund |  | 15.00 |")
}

func TestAPDFMayHaveTextBeforeItsHeader(t *testing.T) {
	content := append([]byte("Converting page 1\n"), lab.PDF(row(700, "Due 4417"))...)
	lab.Equal(t, "the PDF", read(t, content), "[Page 1]\nDue 4417\n")
	const about = "A file starts with %PDF-1.4 and ends with %%EOF\n"
	lab.Equal(t, "a text about one", read(t, []byte(about)), about)
}

func TestScriptsFromTheRightAreReadInOrder(t *testing.T) {
	const want = `[Page 1]
وصل سلام إلى الميناء بعد 12.5 ساعة
המחיר הוא 340 שקלים (כולל מס) או 17% יותר
الثمن و35 (دولار) في 2024-03-04 مع Google Maps فقط.
اشترى (Windows 11 Pro) بسعر 1,250 [ريال سعودي] وخصم 15%
מבחן Microsoft Office 365, גרסה 3
He wrote שלום 12 עולם on page 7 (twice).
الهاتف 555 1234 فقط
`
	for _, name := range []string{"arabic.pdf", "arabic-writer.pdf"} {
		lab.Equal(t, name, read(t, sample(t, name)), want)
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
