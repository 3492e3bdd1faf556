package process

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// shim writes a batch file that passes its arguments on to this program, in a folder whose name has a space.
func shim(t *testing.T) string {
	t.Setenv(roleVariable, "echo")
	dir := filepath.Join(t.TempDir(), "Ada Lovelace")
	must(t, os.Mkdir(dir, 0o700))
	path := filepath.Join(dir, "agent.cmd")
	must(t, os.WriteFile(path, []byte("@\""+self(t)+"\" %*\r\n"), 0o700))
	return path
}

func TestArgumentsPassThroughABatchFileUnchanged(t *testing.T) {
	path := shim(t)
	for _, arg := range []string{
		"plain", "", "two words", `name="Précis"`, `url="http://h/?a&b"`, "a|b>c^d", `C:\a b\`, `\"a\"`, "!PATH!",
		"my%20%24app", "%PATH%",
	} {
		output, err := CombinedOutput(Command(t.Context(), path, arg, "last one"))
		if want := fmt.Sprintf("%+q", []string{arg, "last one"}); err != nil || string(output) != want {
			t.Errorf("got %s (%v), want %s", output, err, want)
		}
	}
}

func TestABatchFileIsNotGivenHalfAnArgument(t *testing.T) {
	err := Run(Command(t.Context(), shim(t), "two\nlines"))
	if err == nil || !strings.Contains(err.Error(), "several lines") {
		t.Errorf("got %v", err)
	}
}
