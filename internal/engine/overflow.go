package engine

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// overflowTexts are the ways in which engines say that a prompt is larger than the window, in lower case.
var overflowTexts = []string{
	"exceed_context_size_error",                    // llama-server
	"exceeds the available context size",           // its older builds
	"context_length_exceeded",                      // OpenAI
	"maximum context length",                       // vLLM, OpenAI, and Ollama with MLX
	"the prompt is longer than the context length", // Ollama
	"the input length exceeds the context length",  // Ollama
	"context length of only",                       // LM Studio
	"cannot truncate prompt with n_keep",           // LM Studio
	"prompt is greater than the context length",    // LM Studio
	"prompt is too long",                           // Anthropic
}

// Where those texts give figures, these find them.
var (
	toldPrompt = regexp.MustCompile(`(?:n_keep \(|prompt is too long: |input length \()(\d+)`)
	toldWindow = regexp.MustCompile(`(?:context length (?:is |of only |\()|n_ctx \(|tokens > )(\d+)`)
)

// Overflow returns the refusal in err if it says that the prompt is larger than the window.
func Overflow(err error) *Refusal {
	if r, refused := errors.AsType[*Refusal](err); refused && r.overflow() {
		return r
	}
	return nil
}

func (r *Refusal) overflow() bool {
	said := strings.ToLower(r.Type + " " + r.Message)
	return slices.ContainsFunc(overflowTexts, func(text string) bool { return strings.Contains(said, text) })
}

// figure returns the number that pattern captures in message, or 0.
func figure(pattern *regexp.Regexp, message string) int {
	found := pattern.FindStringSubmatch(message)
	if found == nil {
		return 0
	}
	n, err := strconv.Atoi(found[1])
	if err != nil {
		return 0 // one too large for a number says nothing
	}
	return n
}
