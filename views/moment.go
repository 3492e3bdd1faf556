package views

import (
	"context"
	"time"
)

type zoneKey struct{}

// InZone returns a context under which pages give times in zone. Without one they use the server's.
// Where scripts run, static/time.js then gives them in the browser's.
func InZone(ctx context.Context, zone *time.Location) context.Context {
	return context.WithValue(ctx, zoneKey{}, zone)
}

func zoneOf(ctx context.Context) *time.Location {
	if zone, chosen := ctx.Value(zoneKey{}).(*time.Location); chosen {
		return zone
	}
	return time.Local
}

// timeForm says how much of a time is shown.
type timeForm string

// The forms of a time. static/time.js knows the same.
const (
	clockForm timeForm = "clock" // under a heading that has the day
	shortForm timeForm = "short" // without the year, if it is this one
	fullForm  timeForm = "full"
)

// timeText always names the zone, since it may not be the reader's.
func timeText(at time.Time, form timeForm, zone *time.Location) string {
	at = at.In(zone)
	switch {
	case form == clockForm:
		return at.Format("15:04 MST")
	case form == shortForm && at.Year() == time.Now().In(zone).Year():
		return at.Format("2 Jan, 15:04 MST")
	}
	return at.Format("2 Jan 2006, 15:04 MST")
}

func day(at time.Time, zone *time.Location) string {
	const layout = "2 January 2006"
	date := at.In(zone).Format(layout)
	now := time.Now().In(zone)
	switch date {
	case now.Format(layout):
		return "Today"
	case now.AddDate(0, 0, -1).Format(layout):
		return "Yesterday"
	}
	return date
}

func machineTime(at time.Time) string { return at.UTC().Format(time.RFC3339) }
