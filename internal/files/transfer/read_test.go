package transfer_test

import (
	"strings"
	"testing"

	"precis/internal/files/transfer"
	"precis/internal/lab"
)

func TestAnItemThatIsNotUTF8IsSkippedWithItsCause(t *testing.T) {
	const file = `{"messages":[{"role":"user","content":"Café?"}]}` + "\n"
	var imported int
	var reason error
	content := strings.NewReader(strings.ReplaceAll(file, "é", "\xe9") + file)
	lab.OK(t, transfer.Read(content, func(_ *transfer.Conversation, skipped error) error {
		if skipped != nil {
			reason = skipped
		} else {
			imported++
		}
		return nil
	}))
	lab.Fails(t, reason, "item 1 was skipped: it is not valid UTF-8")
	lab.Equal(t, "conversations", imported, 1)
}
