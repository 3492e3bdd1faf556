package turn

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
	http.StatusRequestEntityTooLarge, http.StatusInternalServerError,
}

// askWithMedia asks for a reply. If the engine rejects a prompt with media, it retries with notes in place of the
// older media, and then of the newest too, so that one picture cannot fail every later turn. The last step is skipped
// if a proxy client should get the error instead.
func (b *Builder) askWithMedia(ctx context.Context, job Job) (reply chat.Message, err error) {
	newest, byUser := firstUnanswered(job.Log.Path())
	if job.InsistsOnMedia && byUser {
		job.Setup.Omit.InsistFrom = newest
	}
	var sent Prompt
	sending := job.Sending
	job.Sending = func(p Prompt) {
		sent = p
		if sending != nil {
			sending(p)
		}
	}
	reply, err = b.ask(ctx, job)
	for _, before := range []int{newest, math.MaxInt} {
		if !mayBeMediaError(reply, err) || !hasMediaBefore(sent, before) {
			continue
		}
		refusal := chat.Explain(err).Text
		job.Setup.Omit.MediaBefore = before
		if reply, err = b.ask(ctx, job); err == nil && !job.Setup.Proxied {
			job.Log.Notify(Update{Notice: "The model answered without some of the pictures. " + refusal})
		}
	}
	if mayBeMediaError(reply, err) {
		err = withMediaTypes(err, sent.Request)
	}
	return reply, err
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

// hasMediaBefore reports whether a prompt may have held media, of messages before seq, that can be left out.
func hasMediaBefore(sent Prompt, seq int) bool {
	if sent.Request.Media() == 0 {
		return false
	}
	if insisted := sent.View.Setup.Omit.InsistFrom; insisted > 0 && seq > insisted {
		return false
	}
	return slices.ContainsFunc(sent.View.Path, func(e chat.Entry) bool {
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
