package proxy

import (
	"context"
	"math"
	"net/http"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/wire"
)

// mediaErrorStatuses are the statuses with which engines reject a picture or a file that they cannot read.
var mediaErrorStatuses = []int{
	http.StatusBadRequest, http.StatusUnsupportedMediaType, http.StatusUnprocessableEntity,
	http.StatusInternalServerError,
}

// askWithMedia asks for a reply. If the engine rejects a prompt with media, it retries with notes in place of the
// older media, and then of the newest too. The last step is skipped if the client should get the error instead.
func (t *roundTrip) askWithMedia(ctx context.Context) (reply, seen chat.Message, err error) {
	newest, byUser := firstUnanswered(t.branch.Path())
	omit := &t.job.Setup.Omit
	if t.history.forcesMedia && byUser {
		omit.InsistFrom = newest
	}
	for _, before := range []int{0, newest, math.MaxInt} {
		if before > 0 && !t.sentMediaBefore(before) {
			continue
		}
		omit.MediaBefore = before
		reply, seen, err = t.ask(ctx)
		if !mayBeMediaError(reply, err) {
			return reply, seen, err
		}
	}
	return reply, seen, withMediaTypes(err, t.sent.Request)
}

// firstUnanswered returns the first message after the model's last reply, and reports whether it is the user's own.
func firstUnanswered(path []chat.Entry) (seq int, byUser bool) {
	for e := range chat.NewestMessages(path) {
		if e.IsReply() {
			break
		}
		seq = e.Seq
		byUser = e.IsRequest()
	}
	return seq, byUser
}

// sentMediaBefore reports whether the last prompt may have held media, of messages before seq, that can be left out.
func (t *roundTrip) sentMediaBefore(seq int) bool {
	if t.sent.Request.Media() == 0 {
		return false
	}
	if insisted := t.job.Setup.Omit.InsistFrom; insisted > 0 && seq > insisted {
		return false
	}
	return slices.ContainsFunc(t.sent.View.Path, func(e chat.Entry) bool {
		return e.Seq < seq && e.Message != nil && e.Message.Media != nil
	})
}

func mayBeMediaError(reply chat.Message, err error) bool {
	return engine.SafeToRetry(reply, err) && engine.Overflow(err) == nil &&
		slices.Contains(mediaErrorStatuses, engine.StatusOf(err))
}

// withMediaTypes adds the types of the request's media to an engine's error, which may not name them.
func withMediaTypes(err error, request engine.Request) error {
	const maxNamed = 5
	var kinds []string
	for _, m := range request.Messages {
		for _, part := range m.Media {
			if kind := wire.Quote(gjson.GetBytes(part, "type").Str); !slices.Contains(kinds, kind) && len(kinds) < maxNamed {
				kinds = append(kinds, kind)
			}
		}
	}
	if kinds == nil {
		return err
	}
	named := *chat.Explain(err)
	named.Text += " (It holds parts of the type " + strings.Join(kinds, ", ") + ". Try without them.)"
	return &named
}
