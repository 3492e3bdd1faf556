package turn

import (
	"crypto/rand"
	"errors"
	"time"

	"precis/internal/chat"
	"precis/internal/engine"
	"precis/internal/wire/openai"
)

// errReplyLimit says that a reply has grown to the limit that a proxy client has set.
var errReplyLimit = errors.New("the reply has reached its limit")

// voice puts text into a reply that is not one stream of the engine's, and tells its listeners as the engine would.
type voice struct {
	job    Job
	prompt Prompt
	events openai.Events
	reply  chat.Message
	tokens int // in the reply
}

func newVoice(job Job, prompt Prompt) *voice {
	events := openai.Events{ID: "chatcmpl-" + rand.Text(), Model: prompt.View.Model.Name, Created: time.Now().Unix()}
	reply := chat.Message{Role: chat.Assistant, Service: prompt.View.Model.Service}
	return &voice{job: job, prompt: prompt, events: events, reply: reply}
}

func (v *voice) say(text string) (err error) {
	view := v.prompt.View
	if limit := replyLimit(v.job.Options); v.job.Setup.Proxied && limit > 0 && v.tokens+view.Count(text) > limit {
		text = view.Fit(text, limit-v.tokens)
		v.reply.Ending = chat.Cut
		err = errReplyLimit
	}
	if text == "" {
		return err
	}
	isFirst := v.reply.Text == ""
	v.reply.Text += text
	v.tokens += view.Count(text)
	v.job.Log.Notify(Update{Delta: &engine.Delta{Text: text}})
	if v.job.Relay != nil && v.streams() {
		return errors.Join(v.job.Relay(v.events.Words(text, isFirst)), err)
	}
	return err
}

func (v *voice) streams() bool { return v.job.Options["stream"] != false }

// end says that the reply is complete.
func (v *voice) end() error {
	if v.job.Relay == nil {
		return nil
	}
	counted := v.reply
	counted.Usage = &chat.Usage{Prompt: v.prompt.Load.Used, Reply: v.tokens}
	if !v.streams() {
		return v.job.Relay(v.events.Whole(counted))
	}
	finish, usage := v.events.End(counted)
	return errors.Join(v.job.Relay(finish), v.job.Relay(usage))
}
