package tool_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/text/encoding/htmlindex"

	"precis/internal/chat"
	"precis/internal/lab"
)

const (
	editing   = `{"path":%q,"old_text":%q,"new_text":%q}`
	editingAs = `{"path":%q,"old_text":%q,"new_text":%q,"encoding":%q}`
	writingAs = `{"path":%q,"content":%q,"encoding":%q}`
)

func contentOf(t *testing.T, dir, name string) string {
	return string(lab.Must(os.ReadFile(filepath.Join(dir, name)))(t))
}

func TestAFileKeepsItsForm(t *testing.T) {
	const note = "%sКлюч от склада лежит в верхнем ящике стола.%sПозвони мне %s, когда придёшь.%[2]s"
	for _, form := range []struct{ encoding, mark, lineEnd string }{
		{"utf-8", "", "\n"}, {"utf-8", "\ufeff", "\r\n"}, {"utf-8", "", "\r"},
		{"utf-16le", "\ufeff", "\r\n"}, {"utf-16be", "\ufeff", "\n"}, {"windows-1251", "", "\r\n"},
	} {
		saved := func(when string) string {
			encoder := lab.Must(htmlindex.Get(form.encoding))(t).NewEncoder()
			return lab.Must(encoder.String(fmt.Sprintf(note, form.mark, form.lineEnd, when)))(t)
		}
		tools, dir := workspace(t, map[string]string{"a": saved("утром")})
		run(tools, "edit_file", editingAs, "a", "стола.\nПозвони мне утром", "стола.\nПозвони мне днём", form.encoding)
		lab.Equal(t, fmt.Sprint("edited ", form), contentOf(t, dir, "a"), saved("днём"))
		run(tools, "write_file", writingAs, "a", fmt.Sprintf(note, "", "\n", "вечером"), form.encoding)
		lab.Equal(t, fmt.Sprint("written ", form), contentOf(t, dir, "a"), saved("вечером"))
	}
}

func TestAnEditTouchesNoOtherByte(t *testing.T) {
	tools, dir := workspace(t, map[string]string{"a": "é\r\nb\xff\nc\r\nd\n"})
	plan := lab.Must(tools.Plan(chat.Call{Name: "edit_file", Arguments: fmt.Sprintf(editing, "a", "\nc\nd", "\nd")}))(t)
	lab.Equal(t, "the difference", plan.Rewrite.Difference, " Ã©\n bÿ\n-c\n d\n")
	lab.True(t, !plan.Rewrite.Recoded, "its line ends are said to change")
	plan.Run(t.Context())
	lab.Equal(t, "the file", contentOf(t, dir, "a"), "é\r\nb\xff\nd\n")
}

func TestAChangeIsShownInTheNamedEncoding(t *testing.T) {
	tools, dir := workspace(t, map[string]string{"a": "P\xb3ock\n"})
	call := chat.Call{Name: "edit_file", Arguments: fmt.Sprintf(editingAs, "a", "Płock", "Łódź", "cp1250")}
	plan := lab.Must(tools.Plan(call))(t)
	lab.Equal(t, "the diff", plan.Rewrite.Difference, "-Płock\n+Łódź\n")
	plan.Run(t.Context())
	lab.Equal(t, "the file", contentOf(t, dir, "a"), "\xa3\xf3d\x9f\n")
}

func TestAChangeThatWouldDoHarmIsRefused(t *testing.T) {
	files := map[string]string{"a": "one\n  two\none\n", "old": "caf\xe9\n", "a.pdf": string(lab.PDF(lab.Form))}
	tools, dir := workspace(t, files)
	for _, c := range [][4]string{
		{"a", "one", "1", "more than once, first on line 1 and last on line 3"},
		{"a", "two\n one", "2", "its start is on line 2"},
		{"a", "three", "3", "old_text is not in it"},
		{"a", "", "0", `"old_text" is missing`},
		{"b", "x", "y", "to create it use write_file"},
		{"old", "café", "thé", "windows-1252 is only a guess"},
		{"a.pdf", "form", "x", "which text would ruin"},
	} {
		lab.Contains(t, run(tools, "edit_file", editing, c[0], c[1], c[2]), c[3])
	}
	lab.OK(t, os.Chmod(filepath.Join(dir, "a"), 0o444))
	lab.Contains(t, run(tools, "write_file", `{"path":"a","content":"x"}`), "read-only")
	lab.Contains(t, run(tools, "write_file", `{"path":"old","content":"thé"}`), "windows-1252 is only a guess")
	lab.Contains(t, run(tools, "write_file", writingAs, "old", "кафе", "latin1"), "windows-1252, has no character 'к'")
	lab.Contains(t, run(tools, "write_file", writingAs, "old", "tea", "french"), "there is no such encoding")
	lab.Contains(t, run(tools, "edit_file", editingAs, "old", "c", "ç", "utf-8"), "bytes that are not valid in utf-8")
	lab.Contains(t, run(tools, "write_file", writingAs, "old", "thé", "utf-8"), "bytes that are not valid in utf-8")
	lab.Contains(t, run(tools, "write_file", `{"path":"a.pdf","content":"x"}`), "which text would ruin")
	for name, content := range files {
		lab.Equal(t, name, contentOf(t, dir, name), content)
	}
}

func TestAWriteIsWholeAndKeepsModeAndLinks(t *testing.T) {
	tools, dir := workspace(t, map[string]string{"bin/run": "old"})
	script := filepath.Join(dir, "bin/run")
	lab.OK(t, os.Chmod(script, 0o775))
	lab.OK(t, os.Symlink("bin/run", filepath.Join(dir, "run")))
	reader := lab.Must(os.Open(script))(t)
	defer func() { _ = reader.Close() }()

	run(tools, "write_file", `{"path":"run","content":"new"}`)
	lab.Equal(t, "the file", contentOf(t, dir, "bin/run"), "new")
	lab.Equal(t, "what an earlier reader gets", string(lab.Must(io.ReadAll(reader))(t)), "old")
	lab.Equal(t, "the mode", lab.Must(os.Stat(script))(t).Mode(), 0o775)
	lab.Equal(t, "the link", lab.Must(os.Readlink(filepath.Join(dir, "run")))(t), "bin/run")
	lab.Equal(t, "the folder", run(tools, "list_files", `{"path":"bin"}`), "bin/run\n")
}

func TestDocumentsAreReadAndSearched(t *testing.T) {
	tools, _ := workspace(t, map[string]string{"a.pdf": string(lab.PDF(lab.Form)), "b.pdf": "%PDF-1.4", "c.html": "<p>Hi"})
	lab.Equal(t, "the PDF", run(tools, "read_file", `{"path":"a.pdf"}`), "[Page 1]\n"+lab.FormText+"\n")
	lab.Equal(t, "the source", run(tools, "read_file", `{"path":"c.html"}`), "<p>Hi")
	lab.Equal(t, "grep", run(tools, "grep", `{"pattern":"form"}`),
		"a.pdf:2:"+lab.FormText+"\n[Not searched, since read_file refuses them: b.pdf]")
}
