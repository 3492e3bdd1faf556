package e2e

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"precis/internal/lab"
)

// onDisk reports whether any file of the data folder has a word.
func (s *server) onDisk(word string) bool {
	for _, file := range lab.Must(filepath.Glob(filepath.Join(s.data, "*")))(s.t) {
		if content, _ := os.ReadFile(file); bytes.Contains(bytes.ToLower(content), []byte(word)) { // it may be a folder
			return true
		}
	}
	return false
}

// errand is the ids of a proxied run, of the request that named it, and of its sub-agent.
type errand struct{ run, side, helper string }

// errand has an outside agent work on a task that all three conversations name.
func (s *server) errand(session, word string) errand {
	header := []string{"X-Session-Id", session}
	side := s.outsider("Write a title.", "Name this: "+word)
	side.ask(header...)
	run := s.outsider("You mend a "+word+".", "Mend the "+word)
	run.work(2, 5, header...)
	helper := s.outsider("You search.", "Find the "+word)
	helper.work(2, 5, append(header, "X-Agent-Id", word)...)
	run.work(1, 5, header...)
	return errand{run.id(), side.id(), helper.id()}
}

func TestEveryWayToDeleteARunTakesItsHelpers(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(5)
	kept := s.errand("kept", "marimba")
	for word, remove := range map[string]func(id string){
		"xylophone": func(id string) { s.open(id).send(object{"type": "delete"}).until("deleted") },
		"zeppelin":  func(id string) { s.dial().ask(object{"type": "delete", "conversation": id}) },
		"quokka":    func(id string) { s.submit("/c/"+id, url.Values{"type": {"delete"}}) },
		"jacaranda": func(id string) {
			_, page := s.submit("/history", url.Values{"type": {"delete"}, "sure": {""}, "id": {id}})
			lab.Contains(t, page, "Deleted 3 conversations")
		},
	} {
		run := s.errand(word, word).run
		lab.Equal(t, word+" before", s.onDisk(word), true)
		remove(run)
		lab.Equal(t, word+" afterwards", s.onDisk(word), false)
	}
	s.dial().ask(object{"type": "delete", "conversation": kept.helper})
	lab.Equal(t, "under another run", titlesOn(s.get("/history?under="+kept.run)), "Name this: marimba")
}

func TestTheConfirmationSaysWhatGoesWithARun(t *testing.T) {
	s := scripted(t, 4096).working(5)
	errand := s.errand("one", "xylophone")
	b := s.visit("/c/" + errand.run).click("#about .more > summary").click("#about .fold > summary")
	b.sees("#about .note", "This also deletes 2 sub-agents and side requests.").accessible("menu-of-a-run")

	s.submit("/history", url.Values{"type": {"star"}, "id": {errand.helper}}) // so the menu is out of date
	b.follow("#about [value=delete]").sees(".deletion", "This also deletes 1 sub-agent or side request.")
	b.sees(".deletion", "1 sub-agent or side request that you starred").accessible("deletion-of-a-run")
	b.follow(".deletion [value=delete]").sees("#done", "Deleted 2 conversations")
	lab.Equal(t, "what is left", titlesOn(s.get("/history")), "Find the xylophone")

	b.goTo(s.url + "/c/" + s.errand("two", "zeppelin").run).click("#about .more > summary").click("#about .fold > summary")
	b.click("#about [value=delete]").arrives("/history")
	lab.Equal(t, "on disk, after a menu that was right", s.onDisk("zeppelin"), false)
}

func TestARunIsExportedAndImportedWithItsHelpers(t *testing.T) {
	t.Parallel()
	s := scripted(t, 4096).working(5)
	errand := s.errand("one", "xylophone")
	s.errand("two", "zeppelin")
	export := func(s *server, format string) string {
		return outputOf(t, "export", "--data", s.data, "--format", format, errand.run)
	}
	own := export(s, "precis")
	lab.Lacks(t, own, "zeppelin")
	lab.Equal(t, "from the page", s.get("/c/"+errand.run+"/export"), own)
	lab.Equal(t, "over the socket", s.open(errand.run).ask(object{"type": "export"}).Str, own)
	lab.Contains(t, export(s, "markdown"), "# Side request: Name this: xylophone\n", "# Sub-agent: Find the xylophone\n")
	said := lab.Must(program("export", "--data", s.data, "--format", "openai", errand.run).CombinedOutput())(t)
	lab.Contains(t, string(said), "export "+errand.helper+" by itself")
	_, content := s.submit("/history", url.Values{"export": {"openai"}, "id": {errand.run}})
	files := lab.Must(zip.NewReader(strings.NewReader(content), int64(len(content))))(t).File
	lab.Equal(t, "the last file", files[len(files)-1].Name, "0001 Mend the xylophone/0002 Find the xylophone.json")

	// As an earlier release wrote it, which may have been imported already.
	alone := gjson.Get(own, "{format,version,conversation,entries}").Raw
	for _, earlier := range [][]string{nil, {alone}} {
		twin := withoutEngine(t)
		for _, file := range append(earlier, own) {
			twin.importFile(write(t, "run.json", file))
		}
		lab.Equal(t, "the main list", titlesOn(twin.get("/history")), "Mend the xylophone")
		lab.Equal(t, "under the run",
			titlesOn(twin.get("/history?under="+errand.run)), "Find the xylophone, Name this: xylophone")
		lab.Equal(t, "the export", export(twin, "precis"), own)
	}

	damaged := fmt.Sprintf(`%s,"under":[{"entries":[]}]}`, strings.TrimSuffix(alone, "}"))
	lab.Contains(t, failureOf(t, "import", "--data", t.TempDir(), write(t, "run.json", damaged)),
		"number 1 of its sub-agents and side requests cannot be read")
}
