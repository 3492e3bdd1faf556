package main

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestWithoutAnEngineOneIsStartedAndOwned(t *testing.T) {
	t.Parallel()
	s := newServer(t, "--model", lab.Must(lab.Tiny("llama2"))(t), "--window", "1024")
	s.env = []string{"PATH=" + filepath.Dir(lab.Must(lab.Server())(t)), "HOME="}
	lab.Equal(t, "window", s.start().open("").opened.last().Window, 1024)
	s.stop()
	log := string(lab.Must(os.ReadFile(filepath.Join(s.data, "engine.log")))(t))
	_, address, _ := strings.Cut(log, "listening on ")
	_, err := http.Get(strings.Fields(address)[0] + "/health")
	lab.Fails(t, err, "refused")
	lab.Equal(t, "lines on the terminal", strings.Count(s.log.String(), "\n"), 2)
}

func TestAFailedSetUpIsOnThePageAndTheTerminal(t *testing.T) {
	t.Parallel()
	hub := httptest.NewServer(http.NotFoundHandler())
	defer hub.Close()
	broken := filepath.Join(t.TempDir(), "half.gguf")
	lab.OK(t, os.WriteFile(broken, []byte("GGUF"), 0o600))
	for model, want := range map[string]string{"maker/missing": "Check the name; for a gated or private model, set HF_TOKEN", broken: "Check that the model is a whole GGUF"} {
		s := newServer(t, "--model", model)
		s.env = []string{"PATH=" + filepath.Dir(lab.Must(lab.Server())(t)), "HF_ENDPOINT=" + hub.URL, "HF_HUB_OFFLINE="}
		s.start()
		lab.Eventually(t, "the page says why", func() bool { return strings.Contains(s.get("/"), want) })
		lab.Contains(t, s.log.String(), want)
		lab.Contains(t, s.dial().send(object{"type": "open"}).post("Hello.").until("error").last().Text, want)
	}
}

func TestBadFlagsAreNamed(t *testing.T) {
	t.Parallel()
	for args, want := range map[string]string{
		"--masking often": "use batched, eager or off", "--threshold 300": "threshold is 300", "--keep many": "not a whole number",
		"--workspace /no/such": "--workspace", "--engine ftp://x": "not a web address", "--listen 7732": "give a host and a port",
		"--listen 0.0.0.0:0": "needs a token", "--hosts chat.test": "needs a token", "--token short": "too easy to guess",
		"--colour": "see --help", "dance": `no command "dance"`,
	} {
		text, err := program(append([]string{"--data", t.TempDir(), "--listen", "127.0.0.1:0"}, strings.Fields(args)...)...).CombinedOutput()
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
	c.send(object{"type": "settings", "settings": object{"threshold": 60, "tail": 10}, "defaults": true}).until("gauge")
	s.stop().start()
	lab.Contains(t, s.get("/c/"+c.id), `name="keep" min="0" max="20" value="2"`, `max="95" value="60"`, `max="75" value="10"`)
	lab.Contains(t, s.get("/"), `name="keep" min="0" max="20" value="5"`, `max="95" value="60"`, `max="75" value="30"`)
}

func TestASettingComesFromAFlagTheEnvironmentOrAFile(t *testing.T) {
	t.Parallel()
	s := newServer(t, "--engine", lab.StartTiny(t, "llama2", 1024).URL, "--keep", "1")
	s.env = []string{"PRECIS_KEEP=2", "PRECIS_TAIL=12", "PRECIS_CONFIG=" + write(t, "config", "\ufeff# mine\r\n\r\nKeep = 3\r\ntail=13\r\n MIN_GAIN = \"33\"  # checked\r\nserver = elsewhere\r\n")}
	lab.Contains(t, s.start().get("/"), `max="20" value="1"`, `max="75" value="12"`, `max="90" value="33"`)
	for line, want := range map[string]string{"\nkeap = 1": `line 2: there is no setting "keap"`, "keep 1": "name = value", "keep = x": `keep cannot be "x"`} {
		output, _ := program("--config", write(t, "config", line)).CombinedOutput()
		lab.Contains(t, string(output), want)
	}
}

func TestBashCompletesCommandsAndTheirFlags(t *testing.T) {
	t.Parallel()
	const script = `precis() { "$0" "$@"; }; eval "$(precis completion bash)"
		COMP_WORDS=(precis ex); COMP_CWORD=1; _precis; echo "${COMPREPLY[@]}"; COMP_WORDS=(precis export --f); COMP_CWORD=2; _precis; echo "${COMPREPLY[@]}"`
	command := exec.Command("bash", "-c", script, os.Args[0])
	command.Env = program().Env
	lab.Equal(t, "completions", string(lab.Must(command.Output())(t)), "export\n--format\n")
	lab.Contains(t, string(lab.Must(program("--version").Output())(t)), "precis ")
}
