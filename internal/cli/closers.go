package cli

import "slices"

// closers are cleanup functions, which run in reverse order, like deferred calls.
type closers []func()

func (c *closers) onClose(closer func()) { *c = append(*c, closer) }

func (c *closers) close() {
	for _, closer := range slices.Backward(*c) {
		closer()
	}
}
