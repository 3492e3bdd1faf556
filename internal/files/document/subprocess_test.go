package document

import (
	"testing"
	"time"

	"precis/internal/lab"
)

func TestAReadingThatTakesTooLongIsStopped(t *testing.T) {
	timeLimit = time.Millisecond
	defer func() { timeLimit = MaxTime }()
	_, err := Read(t.Context(), File{Content: lab.PDF("")})
	lab.Fails(t, err, "longer than the limit of 60 seconds; split it")
}
