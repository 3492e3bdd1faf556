package views

import "time"

// timeForm says how much of a time is shown.
type timeForm string

// The forms of a time. static/time.js knows the same.
const (
	clockForm timeForm = "clock" // under a heading that has the day
	shortForm timeForm = "short" // without the year, if it is this one
	fullForm  timeForm = "full"
)

// timeText gives a time in the server's zone, and names that, since it may not be the reader's. Where scripts run,
// static/time.js gives it in the browser's.
func timeText(at time.Time, form timeForm) string {
	at = at.Local()
	switch {
	case form == clockForm:
		return at.Format("15:04 MST")
	case form == shortForm && at.Year() == time.Now().Year():
		return at.Format("2 Jan, 15:04 MST")
	}
	return at.Format("2 Jan 2006, 15:04 MST")
}

func day(at time.Time) string {
	const layout = "2 January 2006"
	date := at.Local().Format(layout)
	now := time.Now()
	switch date {
	case now.Format(layout):
		return "Today"
	case now.AddDate(0, 0, -1).Format(layout):
		return "Yesterday"
	}
	return date
}

func rfc3339(at time.Time) string { return at.UTC().Format(time.RFC3339) }
