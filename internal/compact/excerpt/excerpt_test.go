package excerpt_test

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"precis/internal/chat"
	"precis/internal/compact/excerpt"
	"precis/internal/lab"
	"precis/internal/tokenizer/token"
)

const room = 500

func order(text, task string) excerpt.Order {
	return excerpt.Order{Text: text, Task: task, Tokens: room, Notice: 12, Count: token.Usual().Count}
}

// selected returns the stretches that are kept, with a line of one tilde after each.
func selected(t *testing.T, o excerpt.Order) (shown string) {
	t.Helper()
	selection := excerpt.Select(o)
	done := 0
	for _, span := range selection.Kept {
		lab.True(t, done <= span.Start && span.Start < span.End && span.End <= len(o.Text), "%v is out of order", span)
		done = span.End
		kept := o.Text[span.Start:span.End]
		if selection.Plain {
			kept = excerpt.Plain(kept)
		}
		shown += kept + "~\n"
	}
	lab.AtMost(t, "tokens", o.Count(shown), room+room/10)
	return shown
}

func repeated(n int, line func(i int) string) string {
	var text strings.Builder
	for i := range n {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func passing(n int) string {
	return repeated(n, func(i int) string { return "compiled " + lab.Seed(i).Prose(4) })
}

func TestAFailureIsKeptWithWhatExplainsIt(t *testing.T) {
	for _, failure := range []string{
		"--- FAIL: TestTides (0.02s)", "main.c:4:2: error: expected ';'", "[ERROR] No such goal", "panic: nil map",
		"Traceback (most recent call last):", "java.io.IOException: disk full", "  ✗ adds two numbers", "npm ERR! code 1",
	} {
		log := passing(2000) + failure + "\n    got 41, want 42\n" + passing(2000) + "Total time: 3 s\n"
		lab.Contains(t, selected(t, order(log, "Mend the build.")), failure+"\n    got 41, want 42\n", "Total time: 3 s")
	}
}

func TestWhatOnlySoundsLikeAFailureDoesNotCrowdOneOut(t *testing.T) {
	for _, harmless := range []string{
		"--- PASS: TestError%d failed: as it should", "suite %d: 0 failed, errors: 0", "copied lib/error/%d/fail.go",
		"✓ reports error: %d", "cc -Werror=format -c error_%d.c",
	} {
		noise := repeated(500, func(i int) string { return fmt.Sprintf(harmless, i) + " " + lab.Seed(i).Prose(3) })
		log := passing(300) + "the upload failed\n" + noise
		lab.Contains(t, selected(t, order(log, "")), "the upload failed")
	}
}

func TestAFailureIsKeptInALogThatLooksLikeATable(t *testing.T) {
	log := repeated(3000, func(i int) string {
		if i == 1200 {
			return "job 1200, ERROR the disk is full"
		}
		return fmt.Sprintf("job %d, INFO %s", i, strings.ReplaceAll(lab.Seed(i).Prose(5), ",", ""))
	})
	lab.Contains(t, selected(t, order(log, "")), "the disk is full")
}

func TestManyFailuresOfOneFormDoNotCrowdOutAnother(t *testing.T) {
	probes := repeated(200, func(i int) string { return "probe.c: error: " + lab.Seed(i).Prose(5) })
	log := passing(100) + "FATAL the mirror is down\n" + passing(100) + probes
	lab.Contains(t, selected(t, order(log, "")), "FATAL the mirror is down", lab.Seed(0).Prose(5), lab.Seed(199).Prose(5))
}

func TestNoiseAndRepeatsGoFirst(t *testing.T) {
	log := repeated(4000, func(i int) string {
		line := fmt.Sprintf("ERROR retry %d of the queue", i)
		if i == 900 {
			line = "10%\r50%\r\x1b[1;31mERROR\x1b[0m the disk is full"
		}
		return fmt.Sprintf("2026-03-01T10:00:%02d.000Z %s", i%60, line)
	})
	shown := selected(t, order(log, ""))
	lab.Contains(t, shown, "ERROR the disk is full\n")
	lab.Lacks(t, shown, "\x1b", "50%")
	lab.AtMost(t, "retries", strings.Count(shown, "retry"), 6)
	lab.AtMost(t, "clocks", strings.Count(shown, "2026-03-01T"), strings.Count(shown, "~"))
}

func TestALogWithNoFailureKeepsItsEnds(t *testing.T) {
	shown := selected(t, order("Starting.\n"+passing(5000)+"All done.\n", "Run it."))
	lab.Contains(t, shown, "Starting.\n", "All done.\n")
	lab.Equal(t, "stretches", strings.Count(shown, "~"), 2)
}

func TestRecordsKeepTheirShapeAndTheirOutliers(t *testing.T) {
	row := func(i int) (name, state string, amount int) {
		name, state, amount = lab.Seed(i).Prose(1), []string{"open", "paid"}[i%2], 100+i%37
		switch i {
		case 700:
			state = "void"
		case 1300:
			amount = 90210
		}
		return name, state, amount
	}
	for form, format := range map[string]string{
		"id,name,state,amount\n":    "%d,%s,%s,%d\n",
		"id\tname\tstate\tamount\n": "%d\t%s\t%s\t%d\n",
		`{"orders":[`:               `{"id":%d,"name":%q,"state":%q,"amount":%d},`,
		"[\n":                       " {\n  \"id\": %d,\n  \"name\": %q,\n  \"state\": %q,\n  \"amount\": %d\n },\n",
	} {
		var text strings.Builder
		for i := range 2000 {
			name, state, amount := row(i)
			fmt.Fprintf(&text, format, i, name, state, amount)
		}
		lab.Contains(t, selected(t, order(form+text.String(), "")), form, "amount", "void", "700", "90210", "1300")
	}
}

func TestAFileKeepsWhatBearsOnTheTaskUnderItsHeading(t *testing.T) {
	section := func(i int) string {
		return fmt.Sprintf("## Depot %d\n", i) + repeated(40, func(j int) string { return lab.Seed(40*i + j).Prose(12) })
	}
	o := order(repeated(20, section)+"The quokka escaped.\n"+repeated(20, section), "When did the quokka escape?")
	o.IsFile = true
	before, _, found := strings.Cut(selected(t, o), "The quokka escaped.\n")
	lab.True(t, found, "it is missing")
	lab.Contains(t, before, "## Depot 19\n")
}

func TestAnyTextGetsASelectionThatFits(t *testing.T) {
	r := lab.Seed(1)
	noise := make([]rune, 1<<18)
	for i := range noise {
		noise[i] = rune(r.IntN(0x3000))
	}
	for _, text := range []string{
		strings.Repeat("a", 1<<20), strings.Repeat("語", 1<<18), string(noise), r.Prose(200_000), strings.Repeat("7", 1<<20),
		strings.Repeat("\n", 1<<16) + "x", strings.Repeat("\r", 1<<16) + "x", strings.Repeat("\x1b[", 1<<16) + "\nx",
		strings.Repeat(`{"":`, 1<<16), strings.Repeat("<h1>", 1<<16),
	} {
		shown := selected(t, order(text, "What is it?"))
		lab.True(t, shown != "" && utf8.ValidString(shown), "%q gave %q", chat.Head(text, 20), chat.Head(shown, 80))
	}
}

func TestTheQuestionIsFoundAtEitherEndOfAPaste(t *testing.T) {
	document := "TERMS\n\n" + lab.Seed(1).Prose(2000) + "\n\nSigned in Leeds."
	for text, want := range map[string]string{
		document + "\n\nWho pays?":             "Who pays?",
		document + "\r\n\r\nSum it up.\r\n":    "Sum it up.",
		"Who pays?\n\n" + document:             "Who pays?",
		"Translate this:\n" + document:         "Translate this:",
		lab.Seed(2).Prose(2000) + " Who pays?": "Who pays?",
	} {
		ends := excerpt.Questions(text)
		lab.Equal(t, "the question", strings.TrimSpace(ends[0].In(text)), want)
	}
}

func BenchmarkSelect(b *testing.B) {
	line := func(i int) string {
		return fmt.Sprintf("2026-03-01T10:00:00.%07dZ \x1b[32mbuilt\x1b[0m src/unit_%d.go: %s", i, i, lab.Seed(i).Prose(6))
	}
	record := func(i int) string { return fmt.Sprintf(`{"id":%d,"note":%q,"state":"paid"},`, i, lab.Seed(i).Prose(6)) }
	prose := func(i int) string { return lab.Seed(i).Prose(80) }
	for kind, write := range map[string]func(int) string{"log": line, "json": record, "prose": prose} {
		for _, megabytes := range []int{2, 20} {
			text := repeated(megabytes<<20/len(write(5000)), write)
			b.Run(fmt.Sprintf("%s/%dMB", kind, megabytes), func(b *testing.B) {
				b.SetBytes(int64(len(text)))
				o := order(text, "Run the build in the village, and mend whatever is wrong.")
				o.Tokens = 2048
				for b.Loop() {
					excerpt.Select(o)
				}
			})
		}
	}
}
