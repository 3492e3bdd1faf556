package wire

// Management is what a request's context_management asks for. The zero value asks for nothing.
type Management struct {
	CompactAt     int    // the tokens in a prompt past which it is compacted
	SummaryPrompt string // asks for that summary
	Clearing      *Clearing
	ThinkingTurns int      // the latest turns whose reasoning is kept; 0 means all
	Ignored       []string // the names of what was asked for and cannot be done
}

// Clearing asks for old observations to be masked. One of Tokens and Uses is set.
type Clearing struct {
	Tokens  int      // in the prompt, past which it happens
	Uses    int      // observations in the prompt, past which it happens
	Keep    int      // the newest observations, which stay
	AtLeast int      // tokens that it must free to be worth the engine's cache
	Spared  []string // tools whose results stay
}

// Cleared is what a prompt lacks of what a Management lets go.
type Cleared struct {
	Uses, UseTokens       int
	Turns, ThinkingTokens int
}
