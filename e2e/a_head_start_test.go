package e2e

import (
	"sync"
	"testing"
)

// This is by far the longest test. It stands in the first file, and does not wait for its turn among the parallel
// tests, so that it runs beside those that go one at a time.
func TestARealModelHoldsSixtyTurnsInASmallWindow(t *testing.T) {
	var running sync.WaitGroup
	defer running.Wait()
	running.Go(func() { t.Run("meanwhile", sixtyTurns) })
	t.Parallel()
}
