package engine

import "precis/internal/chat"

// Names that other packages still use. This file goes once they are changed.
type (
	// Refusal is APIError.
	Refusal = APIError
	// Maker is Provider.
	Maker = Provider
)

// The providers that Identity.Daemon stands for.
const (
	Ollama   Provider = "Ollama"
	LMStudio Provider = "LM Studio"
)

// Narrow is RecordWindow.
func (c *Client) Narrow(m chat.Model, window int) { c.RecordWindow(m, window) }
