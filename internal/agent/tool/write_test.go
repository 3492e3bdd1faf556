package tool_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/agent/tool"
	"precis/internal/chat"
	"precis/internal/lab"
)

func planWrite(t *testing.T, tools tool.Set, name, content string) tool.Plan {
	arguments := fmt.Sprintf(`{"path":%q,"content":%q}`, name, content)
	return lab.Must(tools.Plan(chat.Call{Name: "write_file", Arguments: arguments}))(t)
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format+"\n", i+1)
	}
	return text.String()
}

func TestAWriteSaysWhatItWouldDo(t *testing.T) {
	twenty := numbered("%d", 20)
	tools, _ := workspace(t, map[string]string{
		"a": twenty, "crlf": "a\r\nb\r\n", "mixed": "a\r\nb\n",
		"bin": "a\x00\x00\x01bc", "big": strings.Repeat("word\n", 300_000),
	})
	changed := strings.NewReplacer("\n2\n", "\ntwo\n", "\n15\n", "\n").Replace(twenty)
	lab.Equal(t, "the difference", planWrite(t, tools, "a", changed).Rewrite.Difference,
		" 1\n-2\n+two\n 3\n 4\n 5\n@ line 12\n 12\n 13\n 14\n-15\n 16\n 17\n 18\n")
	for _, c := range [][3]string{
		{"a", changed, "This overwrites a, which exists (51 bytes). It removes 2 lines and adds 1."},
		{"a", twenty, "Its text stays the same."},
		{"a", "", "It removes 20 lines and adds 0."},
		{"./new/b", "x", "This creates new/b."},
		{"crlf", "a\nb\n", "Its text stays the same."},
		{"mixed", "a\nb\n", "Its text stays the same. Its encoding or line ends change."},
		{"bin", "x", "No difference can be shown, since the old or the new content is no text."},
		{"big", "x", "(1,500,000 bytes). No difference can be shown, since the old or the new content is over 1 MB."},
	} {
		effect := planWrite(t, tools, c[0], c[1]).Rewrite.Effect()
		lab.True(t, strings.HasSuffix(effect, c[2]), "%s: %s", c[0], effect)
	}
	lab.Equal(t, "the file after all those plans", run(tools, "read_file", `{"path":"a"}`), twenty)
}

func TestALongDifferenceIsCutAndCounted(t *testing.T) {
	const count = 70_000 // more than the characters of one plane, by which the library numbers lines
	tools, _ := workspace(t, map[string]string{"a": numbered("%d", count), "wide": strings.Repeat("x", 100_000)})
	rewrite := planWrite(t, tools, "a", numbered("%d.", count)).Rewrite
	lab.Equal(t, "removed", rewrite.Removed, count)
	lab.Equal(t, "added", rewrite.Added, count)
	lab.Equal(t, "shown", strings.Count(rewrite.Difference, "\n"), 400)
	lab.Equal(t, "omitted", rewrite.Omitted, 2*count-400)

	rewrite = planWrite(t, tools, "a", strings.Replace(numbered("%d", count), "\n56000\n", "\n", 1)).Rewrite
	lab.Contains(t, rewrite.Difference, "@ line 55997\n", " 55999\n-56000\n 56001\n")
	lab.Equal(t, "omitted of a wide file", planWrite(t, tools, "wide", "y").Rewrite.Omitted, 2)
}

func TestAFileThatChangedSinceItsPlanIsNotOverwritten(t *testing.T) {
	tools, dir := workspace(t, map[string]string{"edited": "old", "removed": "old", "touched": "old"})
	plans := map[string]tool.Plan{}
	for _, name := range []string{"edited", "removed", "created", "touched"} {
		plans[name] = planWrite(t, tools, name, "the model's")
	}
	lab.OK(t, os.Remove(filepath.Join(dir, "removed")))
	for name, content := range map[string]string{"edited": "new", "created": "new", "touched": "old"} {
		lab.OK(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	for _, name := range []string{"edited", "removed", "created"} {
		lab.Contains(t, plans[name].Run(t.Context()).Text, name+" changed while", "nothing was written")
		lab.Lacks(t, run(tools, "read_file", `{"path":%q}`, name), "the model's")
	}
	lab.Equal(t, "saved again as it was", plans["touched"].Run(t.Context()).Text, "Wrote 11 bytes to touched.")
}
