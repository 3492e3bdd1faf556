package live

import "precis/internal/prompt"

// Tell publishes the news of a job that builds the conversation's prompt.
func (c *Conversation) Tell(news prompt.News) {
	c.Publish(Event{State: State(news.Stage), Delta: news.Delta, Gauge: news.Gauge, Notice: news.Notice})
}
