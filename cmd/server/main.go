// Précis is a chat, an agent and a proxy for llama-server in which a conversation never runs out of window.
package main

import "precis/internal/cli"

func main() { cli.Main() }
