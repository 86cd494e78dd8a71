package statemachine

import "time"

// AwaitsEvidence reports whether the channel has named a deadline for evidence, and has had none.
func (d Dispute) AwaitsEvidence() bool {
	return d.Status == DisputeOpen && d.EvidenceDueBy != nil && d.EvidenceSubmittedAt == nil
}

// Lose ends an open dispute. Its money left when it opened, so nothing is booked.
func (d *Dispute) Lose(now time.Time) { d.Status, d.ClosedAt = DisputeLost, &now }

// evidenceShowsWithin is the time that a channel is given to show evidence that it has taken.
const evidenceShowsWithin = time.Hour

// followEvidence takes in what a report says of evidence. It returns the event for that, if it is news, and whether
// the channel is to be asked. A new deadline asks for evidence anew. A report that is not current may tell of an
// earlier round, so it never takes time away, and another deadline in it is checked.
func (d *Dispute) followEvidence(report DisputeReport, current bool, now time.Time) (event string, ask bool) {
	// It is compared with what PostgreSQL has kept of it.
	dueBy := report.EvidenceDueBy.UTC().Truncate(time.Microsecond)
	unanswered := !report.EvidenceSubmitted && d.Status == DisputeOpen
	switch {
	case dueBy.IsZero():
	case d.EvidenceDueBy == nil:
		d.EvidenceDueBy, event = &dueBy, "updated"
	case !dueBy.Equal(*d.EvidenceDueBy):
		if ask = !current && d.Status == DisputeOpen; !current && dueBy.Before(*d.EvidenceDueBy) {
			return "", ask
		}
		if d.EvidenceDueBy, event = &dueBy, "updated"; unanswered {
			d.EvidenceSubmittedAt = nil
		}
	case current && unanswered && d.EvidenceSubmittedAt != nil && now.Sub(*d.EvidenceSubmittedAt) > evidenceShowsWithin:
		d.EvidenceSubmittedAt, event = nil, "updated" // It was that of an earlier round.
	}
	if report.EvidenceSubmitted && d.EvidenceSubmittedAt == nil {
		d.EvidenceSubmittedAt, event = &now, "evidence_submitted"
	}
	return event, ask
}
