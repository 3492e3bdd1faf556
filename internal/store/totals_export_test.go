package store

import "context"

// Miscount gives every conversation totals that its log does not bear out, as an older version could.
func (s *Store) Miscount(ctx context.Context) error {
	return s.exec(ctx, `UPDATE conversations SET compactions = 9, freed = 999`)
}
