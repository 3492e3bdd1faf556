package eval

import (
	"strings"
	"testing"

	"precis/internal/lab"
)

func TestAFilePastItsLimitIsRefused(t *testing.T) {
	_, err := Read(strings.NewReader(strings.Repeat(" ", maxFile+1)))
	lab.Fails(t, err, "over 64 MiB")
}
