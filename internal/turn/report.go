package turn

import (
	"context"

	"precis/internal/compact/ladder"
	"precis/internal/compact/planner"
)

// report sends one decision of the ladder to the metrics, the server's log and the conversation's watchers.
func (b *Builder) report(ctx context.Context, job Job, d ladder.Decision) {
	edit := editLabel(&d)
	if edit != "" && b.Observe != nil {
		b.Observe(edit)
	}
	if d.Arrival {
		return
	}
	changed := d.Err == nil && d.Plan.Changes()
	outcome := d.Plan.Reason
	switch {
	case d.Err != nil:
		outcome = "given up: " + d.Err.Error()
	case changed:
		outcome = edit
		b.notifyGauge(ctx, job, d.After)
	case d.Moment == planner.Asked:
		job.Log.Notify(Update{Notice: "Nothing was compacted: " + d.Plan.Reason + "."})
	}
	view := d.Before.View
	fields := []any{
		"conversation", job.ID, "moment", d.Moment,
		"context", view.Model.Window, "threshold", view.ThresholdInForce(d.Before.Load.Fixed()),
		"before", d.Before.Load.Used, "after", d.After.Load.Used, "changed", changed, "outcome", outcome,
	}
	if d.Plan.Why != "" {
		fields = append(fields, "why", d.Plan.Why)
	}
	b.Logger.Info("[compact]", fields...)
}

// editLabel returns the metrics' label for what a decision did, or "".
func editLabel(d *ladder.Decision) string {
	switch {
	case d.Rejected:
		return "rejected"
	case d.Err != nil && d.Plan.Cut != nil:
		return "abandoned"
	case d.Err != nil:
		return ""
	case d.Plan.Summarises() && d.After.View.Compaction.Compaction.Digest != "":
		return "digest"
	}
	return d.Plan.Edit()
}
