package lab

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"precis/internal/platform/system"
)

// program is one that the tests run, with the ways to get it.
type program struct {
	name     string
	places   []string        // names on PATH, or patterns of paths, the best first
	trial    []string        // arguments with which it must succeed
	download func() error    // puts it in one of its places; may be nil
	packages system.Packages // the second source
	site     string          // where a person gets it if the system has no package
}

// find returns the path of a copy that works, or "".
func (p program) find() string {
	for _, place := range p.places {
		matches, _ := filepath.Glob(place) // the patterns are valid
		slices.Reverse(matches)            // the newest version first
		for _, candidate := range append(matches, place) {
			path, err := exec.LookPath(candidate)
			if err == nil && exec.Command(path, p.trial...).Run() == nil {
				return path
			}
		}
	}
	return ""
}

// get finds the program, or else downloads it, or else has the system install it where that needs no password.
func (p program) get() (string, error) {
	if path := p.find(); path != "" {
		return path, nil
	}
	var failures []error
	for _, source := range []func() error{p.download, p.install} {
		if source == nil {
			continue
		}
		failures = append(failures, source())
		if path := p.find(); path != "" {
			return path, nil
		}
	}
	return "", errors.Join(p.missing(), errors.Join(failures...))
}

func (p program) missing() error {
	advice := "Get it from " + p.site
	if command := system.Install(p.packages); command != "" {
		advice = "Install it with: " + command + "\nIf that one is too old, get it from " + p.site
	}
	return fmt.Errorf("The tests need %s, and found none that works. %s\n"+
		"To leave out the tests that use it, set PRECIS_TEST_WITHOUT=%[1]s", p.name, advice)
}

// unattended holds, for each package manager of Linux, the flags with which it asks no questions.
var unattended = map[string][]string{
	"apt-get": {"--yes", "-qq", "--no-install-recommends"},
	"dnf":     {"--assumeyes"},
	"pacman":  {"--noconfirm"},
	"zypper":  {"--no-confirm"},
	"apk":     {},
}

// install runs the system's package manager. It does nothing for a user who would need sudo.
func (p program) install() error {
	words := strings.Fields(system.Install(p.packages))
	if len(words) == 0 || unattended[words[0]] == nil {
		return nil
	}
	manager := words[0]
	_, _ = fmt.Fprintf(os.Stderr, "The tests need %s. Running: %s\n", p.name, strings.Join(words, " "))
	if manager == "apt-get" {
		_ = run(manager, "update", "-qq") // a fresh system has no lists; older ones may serve if this fails
	}
	const afterVerb = 2
	return run(manager, slices.Insert(words, afterVerb, unattended[manager]...)[1:]...)
}

// run runs a program quietly. An error ends with its last words.
func run(name string, args ...string) error {
	output, err := exec.Command(name, args...).CombinedOutput()
	if err != nil {
		const shown = 500
		return fmt.Errorf("%s failed: %w %s", name, err, output[max(len(output)-shown, 0):])
	}
	return nil
}

// leftOut reports whether $PRECIS_TEST_WITHOUT names the program. In CI no test may skip.
func (p program) leftOut() bool {
	return os.Getenv("CI") == "" && slices.Contains(strings.Split(os.Getenv("PRECIS_TEST_WITHOUT"), ","), p.name)
}

// need returns the program's path for a test, which installs nothing.
func (p program) need(t testing.TB) string {
	t.Helper()
	p.skipIfUnwanted(t)
	path := p.find()
	True(t, path != "", "The tests need %s; ./task lab gets it", p.name)
	return path
}

func (p program) skipIfUnwanted(t testing.TB) {
	t.Helper()
	Heavy(t, p.name)
	if p.leftOut() {
		t.Skipf("PRECIS_TEST_WITHOUT names %s", p.name)
	}
}

// GetPrograms gets the programs that the tests run, or only those named, and prints their paths.
// Its error names every one that is missing.
func GetPrograms(out io.Writer, only []string) error {
	var missing []error
	for _, p := range programs {
		unasked := len(only) > 0 && !slices.Contains(only, p.name)
		if unasked || p.leftOut() {
			continue
		}
		path, err := p.get()
		if err != nil {
			missing = append(missing, fmt.Errorf("\n%w", err))
			continue
		}
		_, _ = fmt.Fprintln(out, path)
	}
	return errors.Join(missing...)
}
