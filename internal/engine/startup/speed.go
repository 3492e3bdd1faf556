package startup

import "time"

// A download's speed is taken over its last ten to twenty seconds: long enough to be steady, and short enough to
// follow a change. Its first second is too noisy to use.
const (
	speedWindow    = 10 * time.Second
	minSpeedWindow = time.Second
)

// speedMeter estimates the time that a download has left. Bytes that were there before it began do not count as speed.
type speedMeter struct{ older, newer sample }

type sample struct {
	at   time.Time
	done int64
}

// left returns the time left now that done of total bytes are here, or 0 if it cannot be told.
func (p *speedMeter) left(done, total int64) time.Duration {
	now := sample{time.Now(), done}
	if p.newer.at.IsZero() {
		*p = speedMeter{now, now}
	}
	if now.at.Sub(p.newer.at) >= speedWindow {
		*p = speedMeter{p.newer, now}
	}
	took := now.at.Sub(p.older.at)
	arrived := done - p.older.done
	if took < minSpeedWindow || arrived <= 0 || total <= done {
		return 0
	}
	return time.Duration(float64(took) * float64(total-done) / float64(arrived))
}
