package transfer_test

import (
	"archive/zip"
	"fmt"
	"io"
	"strings"
	"testing"

	"precis/internal/files/transfer"
	"precis/internal/lab"
)

func TestAConversationPastItsSizeIsSkippedAndTheNextIsRead(t *testing.T) {
	megabyte := strings.Repeat("a", 1<<20)
	parts := []io.Reader{strings.NewReader(`{"title":"`)}
	for range transfer.MaxConversation >> 20 {
		parts = append(parts, strings.NewReader(megabyte))
	}
	var outcomes []error
	file := io.MultiReader(append(parts, strings.NewReader(`"}`+whole))...)
	lab.OK(t, transfer.Read(file, func(_ *transfer.Conversation, skipped error) error {
		outcomes = append(outcomes, skipped)
		return nil
	}))
	lab.Equal(t, "items", len(outcomes), 2)
	lab.Fails(t, outcomes[0], "larger than 256 MB")
	lab.OK(t, outcomes[1])
}

func TestAConversationPastItsDepthIsSkipped(t *testing.T) {
	nested := func(member string, depth int) string {
		return fmt.Sprintf(`{%q:%s%s}`, member, strings.Repeat("[", depth), strings.Repeat("]", depth))
	}
	lines, _, _ := read(t, whole+nested("messages", transfer.MaxDepth)+nested("messagesTree", transfer.MaxTreeDepth))
	lab.Contains(t, lines, exchange, "nested more than 200 deep", "nested more than 10000 deep")
}

func TestAnArchiveOfTooManyFilesIsRefused(t *testing.T) {
	var file strings.Builder
	archive := zip.NewWriter(&file)
	for i := range transfer.MaxMembers + 1 {
		lab.Must(archive.CreateRaw(&zip.FileHeader{Name: fmt.Sprint(i)}))(t)
	}
	lab.OK(t, archive.Close())
	_, _, err := read(t, file.String())
	lab.Fails(t, err, "200,001 files, and may hold 200,000")
}
