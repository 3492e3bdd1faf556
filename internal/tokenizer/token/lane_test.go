package token

import (
	"strings"
	"testing"
	"time"
)

func TestShortAndLongTextsDoNotWaitForEachOther(t *testing.T) {
	v := loadTiny(t)
	for busy, letters := range map[*lane]int{v.long: longText, v.short: longText + 4} {
		busy.mu.Lock()
		counted := make(chan int, 1)
		go func() { counted <- v.Count(strings.Repeat("a", letters)) }()
		select {
		case n := <-counted:
			if n != letters/4 {
				t.Errorf("%d letters count as %d", letters, n)
			}
		case <-time.After(time.Minute):
			t.Errorf("%d letters waited for the other lane", letters)
		}
		busy.mu.Unlock()
	}
}
