package lab

import (
	"cmp"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/launcher"

	"precis/internal/platform/system"
)

// Heavy skips, under go test -short, a test that needs an engine, a browser, a database server or a download.
func Heavy(t testing.TB, need string) {
	t.Helper()
	if testing.Short() {
		t.Skipf("the quick tests run without %s", need)
	}
}

// Seeds returns how many seeds a property test tries: $PRECIS_TEST_SEEDS for a long run, and a few for a quick one.
func Seeds(usually int) int {
	const quickDivisor = 8
	if testing.Short() {
		usually = max(usually/quickDivisor, 2)
	}
	wanted, _ := strconv.Atoi(os.Getenv("PRECIS_TEST_SEEDS")) // unset is 0
	return cmp.Or(wanted, usually)
}

var programs = []program{chromium, postgres, ollama, python, node, npm}

var chromium = program{
	name: "chromium",
	places: []string{
		os.Getenv("CHROMIUM"), "chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome",
		"/Applications/Chromium.app/Contents/MacOS/Chromium",
		"/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
		chromiumDownload().BinPath(),
	},
	trial:    []string{"--version"},
	download: func() error { return chromiumDownload().Download() },
	packages: system.Packages{
		Apt: "chromium fonts-dejavu-core", Dnf: "chromium", Pacman: "chromium", Zypper: "chromium", Apk: "chromium",
		Brew: "google-chrome",
	},
	site: "https://www.google.com/chrome",
}

var postgres = program{
	name: "postgres",
	places: []string{
		"initdb", "/usr/lib/postgresql/*/bin/initdb", "/usr/lib/postgresql*/bin/initdb",
		"/opt/homebrew/opt/postgresql*/bin/initdb", "/usr/local/opt/postgresql*/bin/initdb", fromConda("initdb"),
	},
	trial:    []string{"--version"},
	download: conda("initdb", "postgresql"),
	packages: system.Packages{
		Apt: "postgresql", Dnf: "postgresql-server", Pacman: "postgresql", Zypper: "postgresql-server",
		Apk: "postgresql", Brew: "postgresql",
	},
	site: "https://www.postgresql.org/download",
}

var ollama = program{
	name:     "ollama",
	places:   []string{"ollama", fromConda("ollama")},
	trial:    []string{"--help"}, // --version would call a running server
	download: conda("ollama", "ollama=*=cpu*"),
	packages: system.Packages{Dnf: "ollama", Pacman: "ollama", Zypper: "ollama", Apk: "ollama", Brew: "ollama"},
	site:     "https://ollama.com/download",
}

var python = program{
	name:   "python",
	places: []string{"python3"},
	trial:  []string{"-c", "import pip"},
	packages: system.Packages{
		Apt: "python3-pip", Dnf: "python3-pip", Pacman: "python-pip", Zypper: "python3-pip", Apk: "py3-pip",
		Brew: "python",
	},
	site: "https://www.python.org/downloads",
}

var nodePackages = system.Packages{
	Apt: "nodejs npm", Dnf: "nodejs npm", Pacman: "nodejs npm", Zypper: "nodejs-default npm-default",
	Apk: "nodejs npm", Brew: "node",
}

var node = program{
	name:     "node",
	places:   []string{"node"},
	trial:    []string{nodeWebSocket, "--eval", "WebSocket"},
	packages: nodePackages,
	site:     "https://nodejs.org",
}

var npm = program{
	name:     "npm",
	places:   []string{"npm"},
	trial:    []string{"--version"},
	packages: nodePackages,
	site:     "https://nodejs.org",
}

// fromConda returns where conda puts a program.
func fromConda(name string) string { return filepath.Join(Dir(), name, "bin", name) }

// conda returns a function that installs a package of conda-forge into the cache, with micromamba.
func conda(name, spec string) func() error {
	return func() error {
		return run("micromamba", "create", "--yes", "--quiet", "--prefix", filepath.Join(Dir(), name),
			"--override-channels", "--channel", "conda-forge", spec)
	}
}

// hostPatience is how long a download's host may stay silent before the next source is tried.
const hostPatience = 10 * time.Second

// chromiumDownload fetches from Chromium's usual hosts, or the ZIP file at $PRECIS_TEST_CHROMIUM_URL.
func chromiumDownload() *launcher.Browser {
	download := launcher.NewBrowser()
	download.RootDir = filepath.Join(Dir(), "chromium")
	download.Logger = log.New(os.Stderr, "Chromium: ", 0)
	download.HTTPClient = &http.Client{Transport: &http.Transport{
		Proxy:                 http.ProxyFromEnvironment,
		DialContext:           (&net.Dialer{Timeout: hostPatience}).DialContext,
		TLSHandshakeTimeout:   hostPatience,
		ResponseHeaderTimeout: hostPatience,
	}}
	if address := os.Getenv("PRECIS_TEST_CHROMIUM_URL"); address != "" {
		download.Hosts = []launcher.Host{func(int) string { return address }}
	}
	return download
}

// Chromium returns the path of a browser.
func Chromium() (string, error) {
	if path := chromium.find(); path != "" {
		return path, nil
	}
	return "", fmt.Errorf("The tests need %s; ./task lab gets it", chromium.name)
}

// Browsing skips a test where browsers are left out.
func Browsing(t testing.TB) {
	t.Helper()
	chromium.skipIfUnwanted(t)
}

// GetFiles gets the engine, models, vocabularies and libraries that the tests use, and prints their paths.
func GetFiles(out io.Writer) error {
	parts := []func() (string, error){Server}
	if !python.leftOut() {
		parts = append(parts, pythonLibraries, templates)
	}
	if !npm.leftOut() {
		parts = append(parts, axeSource, usualCoders)
	}
	for _, family := range append([]string{Pruned}, Families...) {
		parts = append(parts, func() (string, error) { return Tiny(family) })
	}
	for _, part := range append(parts, hybrid, Real, Embedder) {
		path, err := part()
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintln(out, path)
	}
	return nil
}

// Model returns the path of a family's untrained model. See Tiny.
func Model(t testing.TB, family string) string {
	t.Helper()
	Heavy(t, "models")
	return Must(Tiny(family))(t)
}

// Trained returns the path of the real model. See Real.
func Trained(t testing.TB) string {
	t.Helper()
	Heavy(t, "models")
	return Must(Real())(t)
}
