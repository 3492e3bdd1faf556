// Package e2e tests the whole program as its users run it: a process in front of a real llama-server, reached through
// HTTP, the WebSocket and Chromium. There is a file for each feature; harness_test.go starts the parts.
package e2e
