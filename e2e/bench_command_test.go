package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestBenchComparesThePolicies(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	messages := []any{object{"role": "user", "content": "Go."}}
	for i := range 60 {
		arguments := fmt.Sprintf(`{"command":"cat part_%d.go"}`, i%7)
		call := object{"id": "a", "function": object{"name": "bash", "arguments": arguments}}
		messages = append(messages,
			object{"role": "assistant", "tool_calls": []any{call}},
			object{"role": "tool", "tool_call_id": "a", "content": lab.Seed(i).Prose(300)},
		)
	}
	file := filepath.Join(dir, "<run>.json")
	report := filepath.Join(dir, "report.html")
	lab.OK(t, os.WriteFile(file, []byte(encoded(messages)), 0o600))
	table := outputOf(t, "bench", file, "--window", "8192", "--report", report)
	prefill := func(policy string) float64 {
		row := regexp.MustCompile(`(?m)^\s*` + policy + `\s+([\d.]+)`).FindStringSubmatch(table)
		lab.True(t, row != nil, "there is no row for %s in %s", policy, table)
		return lab.Must(strconv.ParseFloat(row[1], 64))(t)
	}
	lab.Above(t, "the prefill of cache-shift", prefill("cache-shift"), 1)
	lab.Above(t, "the prefill of batched", prefill("batched"), prefill("cache-shift"))
	lab.Above(t, "the prefill of eager", prefill("eager"), prefill("batched"))

	page := string(lab.Must(os.ReadFile(report))(t))
	lab.Equal(t, "charts", strings.Count(page, "<svg"), 4)
	lab.Contains(t, page, "&lt;run&gt;")
}
