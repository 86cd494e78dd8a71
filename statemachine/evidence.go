package statemachine

import "time"

// AwaitsEvidence reports whether the channel has named a deadline for evidence, and has had none.
func (d Dispute) AwaitsEvidence() bool {
	return d.Status == DisputeOpen && d.EvidenceDueBy != nil && d.EvidenceSubmittedAt == nil
}

// Lose ends an open dispute. Its money left when it opened, so nothing is booked.
func (d *Dispute) Lose(now time.Time) { d.Status, d.ClosedAt = DisputeLost, &now }

// followEvidence takes in what a report says of evidence, and returns the event for that, if it is news.
// A report may be stale, so a deadline only moves later, and only a later deadline asks for evidence anew.
func (d *Dispute) followEvidence(report DisputeReport, now time.Time) (event string) {
	// It is compared with what PostgreSQL has kept of it.
	dueBy := report.EvidenceDueBy.UTC().Truncate(time.Microsecond)
	switch {
	case dueBy.IsZero():
	case d.EvidenceDueBy == nil:
		d.EvidenceDueBy, event = &dueBy, "updated"
	case dueBy.After(*d.EvidenceDueBy):
		d.EvidenceDueBy, event = &dueBy, "updated"
		if !report.EvidenceSubmitted && d.Status == DisputeOpen {
			d.EvidenceSubmittedAt = nil
		}
	case dueBy.Before(*d.EvidenceDueBy):
		return "" // It tells of an earlier round.
	}
	if report.EvidenceSubmitted && d.EvidenceSubmittedAt == nil {
		d.EvidenceSubmittedAt, event = &now, "evidence_submitted"
	}
	return event
}
