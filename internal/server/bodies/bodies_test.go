package bodies

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"precis/internal/lab"
)

// silentClient is the connection of a client that sends nothing of its body.
type silentClient struct {
	http.ResponseWriter
	cutOff chan struct{}
}

func (c silentClient) SetReadDeadline(time.Time) error {
	close(c.cutOff)
	return nil
}

func (c silentClient) Read([]byte) (int, error) {
	<-c.cutOff
	return 0, os.ErrDeadlineExceeded
}

func TestAClientThatFallsSilentIsCutOffAfterAMinute(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client, began := silentClient{cutOff: make(chan struct{})}, time.Now()
		request := new(Budget).Share().Admit(client, httptest.NewRequest(http.MethodPost, "/", client), DefaultLimit)
		_, err := io.ReadAll(request.Body)
		lab.Fails(t, err, "timeout")
		lab.Equal(t, "the wait", time.Since(began), time.Minute)
	})
}

func TestABodyThatIsAloneHasRoomWhateverTheLimit(t *testing.T) {
	budget := &Budget{Limit: 1 << 20}
	read := func(share *Share) error {
		_, err := io.Copy(io.Discard, share.Reader(strings.NewReader(strings.Repeat("a", 2<<20))))
		return err
	}
	first := budget.Share()
	lab.OK(t, read(first))
	lab.Fails(t, read(budget.Share()), "may have 1 MB together")
	first.Release()
	lab.OK(t, read(budget.Share()))
}
