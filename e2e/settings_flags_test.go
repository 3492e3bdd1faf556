package e2e

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestBadFlagsAreNamed(t *testing.T) {
	t.Parallel()
	busy := lab.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	defer func() { _ = busy.Close() }()
	for args, want := range map[string]string{
		"--masking often":      "use batched, eager or off",
		"--threshold 300":      "threshold is 300",
		"--keep many":          "not a whole number",
		"--workspace /no/such": "--workspace",
		"--engine ftp://x":     "not a web address",
		"--gpu geforce":        "use auto, cuda, vulkan, metal or off",
		"--listen 7732":        "give a host and a port",
		"--listen 0.0.0.0:0":   "needs a token",
		"--hosts chat.test":    "needs a token",
		"--token short":        "too easy to guess",
		"--colour":             "see --help",
		"dance":                `no command "dance"`,

		"--listen " + busy.Addr().String(): "is in use, perhaps by another Précis",
	} {
		usual := []string{"--data", t.TempDir(), "--listen", "127.0.0.1:0", "--find-at", "none"}
		text, err := program(append(usual, strings.Fields(args)...)...).CombinedOutput()
		lab.True(t, err != nil, "%s was accepted", args)
		lab.Contains(t, string(text), want)
	}
	lab.Contains(t, string(lab.Must(program("--help").Output())(t)), "--engine URL", "--summary-chars N")
}

func TestSettingsHoldForAConversationOrAsDefaults(t *testing.T) {
	t.Parallel()
	s := scripted(t, 2048, "--tail", "30")
	c := s.open("")
	c.send(object{"type": "settings", "settings": object{"keep": 2}}).until("gauge")
	saved := object{"threshold": 60, "tail": 10}
	c.send(object{"type": "settings", "settings": saved, "defaults": true}).until("gauge")
	s.stop().start()
	lab.Contains(t, s.get("/c/"+c.id),
		`name="keep" min="0" max="20" value="2"`, `max="95" value="60"`, `max="75" value="10"`)
	lab.Contains(t, s.get("/"), `name="keep" min="0" max="20" value="5"`, `max="95" value="60"`, `max="75" value="30"`)
}

func TestASettingComesFromAFlagTheEnvironmentOrAFile(t *testing.T) {
	t.Parallel()
	s := newServer(t, "--engine", lab.StartTiny(t, "llama2", 1024).URL, "--keep", "1")
	const file = "\ufeff# mine\r\n\r\nKeep = 3\r\ntail=13\r\n MIN_GAIN = \"33\"  # checked\r\nserver = elsewhere\r\n"
	s.env = []string{"PRECIS_KEEP=2", "PRECIS_TAIL=12", "PRECIS_CONFIG=" + write(t, "config", file)}
	lab.Contains(t, s.start().get("/"), `max="20" value="1"`, `max="75" value="12"`, `max="90" value="33"`)
	for line, want := range map[string]string{
		"\nkeap = 1": `line 2: there is no setting "keap"`,
		"keep 1":     "name = value",
		"keep = x":   `keep cannot be "x"`,
	} {
		output, _ := program("--config", write(t, "config", line)).CombinedOutput()
		lab.Contains(t, string(output), want)
	}
}

func TestBashCompletesCommandsAndTheirFlags(t *testing.T) {
	t.Parallel()
	const script = `precis() { "$0" "$@"; }; eval "$(precis completion bash)"
		COMP_WORDS=(precis ex); COMP_CWORD=1; _precis; echo "${COMPREPLY[@]}"
		COMP_WORDS=(precis export --f); COMP_CWORD=2; _precis; echo "${COMPREPLY[@]}"`
	command := exec.Command("bash", "-c", script, os.Args[0])
	command.Env = program().Env
	lab.Equal(t, "completions", string(lab.Must(command.Output())(t)), "export\n--format\n")
	lab.Contains(t, string(lab.Must(program("--version").Output())(t)), "precis ")
}
