package process

import (
	"cmp"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"

	"golang.org/x/sys/windows"
)

// QuoteForBatchFile has the arguments of a .cmd or .bat file, such as npm installs, arrive as they are. Windows gives
// such a file's command line to cmd.exe, which does not know the quoting that Go uses. The command's Path and Args
// must be final. If an argument cannot be passed, starting the command fails.
func QuoteForBatchFile(command *exec.Cmd) {
	extension := strings.ToLower(filepath.Ext(command.Path))
	if command.Err != nil || extension != ".cmd" && extension != ".bat" {
		return
	}
	words := []string{batchWord(filepath.FromSlash(command.Path))}
	for _, arg := range command.Args[1:] {
		if strings.ContainsAny(arg, "\r\n") {
			command.Err = fmt.Errorf("%s is a batch file, which cannot take an argument of several lines", command.Path)
			return
		}
		words = append(words, batchWord(arg))
	}
	system, err := windows.GetSystemDirectory()
	command.Err = err
	command.Path = filepath.Join(system, "cmd.exe")
	command.SysProcAttr = cmp.Or(command.SysProcAttr, &syscall.SysProcAttr{})
	// No AutoRun script, extensions on for literalPercent, no !variables!, and only the outer quotes are taken off.
	command.SysProcAttr.CmdLine = `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`
}

// literalPercent is a percent sign and an empty part of a variable, which keeps cmd.exe from pairing it with another.
const literalPercent = "%%cd:~,%"

var (
	plainWord         = regexp.MustCompile(`^[\w./:\\@+-]+$`)
	backslashesAtEdge = regexp.MustCompile(`(\\+)("|$)`) // only before a quote do they count as escapes
)

// batchWord quotes a word both for cmd.exe and for the program to which the batch file passes it on. A quote is
// doubled, which Node.js, Python and Rust read as one. A Go program does too, but then takes a space for the end.
func batchWord(word string) string {
	if plainWord.MatchString(word) {
		return word
	}
	word = backslashesAtEdge.ReplaceAllString(word, "$1$1$2")
	return `"` + strings.NewReplacer(`"`, `""`, "%", literalPercent).Replace(word) + `"`
}
