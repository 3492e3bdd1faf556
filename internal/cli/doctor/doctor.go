// Package doctor checks what Précis depends on, and says what to fix.
package doctor

import "fmt"

// Level says how a check came out.
type Level string

// The levels. Précis works in spite of a warning.
const (
	OK   Level = "ok"
	Warn Level = "warn"
	Fail Level = "FAIL"
)

// Finding is the result of one check.
type Finding struct {
	Level       Level
	Check, Text string
}

func found(level Level, check, format string, args ...any) Finding {
	return Finding{Level: level, Check: check, Text: fmt.Sprintf(format, args...)}
}
