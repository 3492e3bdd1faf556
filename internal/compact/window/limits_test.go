package window_test

import (
	"testing"

	"precis/internal/lab"
)

func TestSharesOfALargeWindowAreCappedAsTheManualSays(t *testing.T) {
	view := newLog(200_000).view()
	lab.Equal(t, "the reserve", view.Reserve(0), 8192)
	lab.Equal(t, "a recall", view.RecallBudget(), 1150)
}
