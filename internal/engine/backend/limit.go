package backend

import (
	"io"

	"precis/internal/chat"
)

// Limits on what is read from an engine, in bytes.
const (
	// MaxReply is the words and calls at which a stream is cut: about two million tokens, far past any model's own limit.
	MaxReply = 8 << 20
	// maxStream is where it is cut whatever it holds. Each token comes wrapped in some hundred bytes.
	maxStream = 256 << 20
	// maxEvent is one event of a stream, or a reply that is not streamed. Such a one may hold pictures.
	maxEvent = 64 << 20

	maxResponse  = 256 << 20 // of anything but a reply, such as the tokens of a long text
	maxErrorBody = 1 << 20
)

// tooLargeError says that the engine has sent more than so many bytes in one piece.
type tooLargeError int

func (tooLargeError) Error() string { return "the engine's answer is too large" }

func (limit tooLargeError) explain() error {
	explained := chat.Errorf(chat.CodeEngine, "The engine sent more than the limit of %d MB in one piece. "+
		"Ask for a stream, or for less at once; if it does this unasked, restart it.", limit>>20)
	explained.Cause = limit
	return explained
}

// readAtMost reads to the end, and fails with a tooLargeError if that is past the limit.
func readAtMost(from io.Reader, limit int) ([]byte, error) {
	all, err := io.ReadAll(io.LimitReader(from, int64(limit)+1))
	if len(all) > limit {
		return nil, tooLargeError(limit)
	}
	return all, err
}
