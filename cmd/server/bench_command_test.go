package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestBenchComparesThePolicies(t *testing.T) {
	t.Parallel()
	dir, messages := t.TempDir(), []any{object{"role": "user", "content": "Go."}}
	for i := range 60 {
		call := object{"id": "a", "function": object{"name": "bash", "arguments": fmt.Sprintf(`{"command":"cat part_%d.go"}`, i%7)}}
		messages = append(messages, object{"role": "assistant", "tool_calls": []any{call}}, object{"role": "tool", "tool_call_id": "a", "content": lab.Seed(i).Prose(300)})
	}
	file, report := filepath.Join(dir, "<run>.json"), filepath.Join(dir, "report.html")
	lab.OK(t, os.WriteFile(file, []byte(encoded(messages)), 0o600))
	prefill := map[string]string{}
	for line := range strings.Lines(string(lab.Must(program("bench", file, "--window", "8192", "--report", report).Output())(t))) {
		if cells := strings.Fields(line); len(cells) > 1 {
			prefill[cells[0]] = cells[1]
		}
	}
	lab.True(t, "1" < prefill["cache-shift"] && prefill["cache-shift"] < prefill["batched"] && prefill["batched"] < prefill["eager"], "prefill: %v", prefill)
	page := string(lab.Must(os.ReadFile(report))(t))
	lab.True(t, strings.Count(page, "<svg") == 4 && strings.Contains(page, "&lt;run&gt;"), "the report: %.500s", page)
}
