package backend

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
	"context length is only",                       // some versions of vLLM
	"exceeds the maximum number of tokens allowed", // Gemini
	"maximum prompt length",                        // xAI
	"exceeds the context window",                   // OpenAI's Responses
	"reduce the length of the messages",            // Groq
}

// These capture the sizes that some of those messages give.
var (
	promptInMessage = regexp.MustCompile(
		`(?:n_keep \(|prompt is too long: |input length \(|input token count \(|request contains )(\d+)`)
	windowInMessage = regexp.MustCompile(
		`(?:(?:context|prompt) length (?:is only |is |of only |\()|n_ctx \(|tokens > |tokens allowed \(?)(\d+)`)
)

// Overflow returns the APIError in err if it says that the prompt is larger than the window, or else nil.
func Overflow(err error) *APIError {
	if apiErr, isAPI := errors.AsType[*APIError](err); isAPI && apiErr.isOverflow() {
		return apiErr
	}
	return nil
}

func (e *APIError) isOverflow() bool {
	said := strings.ToLower(e.Type + " " + e.Message)
	return slices.ContainsFunc(overflowTexts, func(text string) bool { return strings.Contains(said, text) })
}

// findNumber returns the number that pattern captures in message, or 0.
func findNumber(pattern *regexp.Regexp, message string) int {
	found := pattern.FindStringSubmatch(message)
	if found == nil {
		return 0
	}
	n, err := strconv.Atoi(found[1])
	if err != nil {
		return 0 // it is out of range
	}
	return n
}
