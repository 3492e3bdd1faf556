package cli

import "slices"

// closers end parts, the last made first.
type closers []func()

func (c *closers) onClose(closer func()) { *c = append(*c, closer) }

func (c *closers) close() {
	for _, closer := range slices.Backward(*c) {
		closer()
	}
}
