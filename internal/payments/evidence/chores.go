package evidence

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/postgres"
	"github.com/payloom/payloom/internal/payments/orders"
	"github.com/payloom/payloom/internal/payments/provider"
	sm "github.com/payloom/payloom/statemachine"
)

const (
	// RoundTimeout is the time that [Service.SendDue] needs.
	RoundTimeout = sendTimeout + 20*time.Second

	sendTimeout = time.Minute // Files go up one by one.
	// A claim outlasts its round, so that a response is never sent twice at once.
	claimLength = RoundTimeout + 10*time.Second
	sentAtOnce  = 8

	firstRetry, longestRetry = time.Second, 10 * time.Minute
	giveUpAfter              = 7 * 24 * time.Hour

	// RemindBefore is how long before its deadline a dispute that lacks evidence is announced.
	RemindBefore   = 3 * 24 * time.Hour
	remindedAtOnce = 100
)

// claim is a response that one worker is to send.
type claim struct {
	Key     string
	Tenant  id.Tenant
	Dispute id.Dispute
}

// SendDue tries once more each of a few responses that their channels do not have yet.
func (s *Service) SendDue(ctx context.Context) error {
	now := s.orders.Now()
	claims, err := postgres.All(ctx, s.db, pgx.RowToStructByPos[claim],
		postgres.ClaimDue("dispute_responses", "id, tenant, dispute_id"), now, now.Add(claimLength), sentAtOnce)
	if err != nil {
		return err
	}
	failures := make([]error, len(claims))
	var sends sync.WaitGroup
	for n, c := range claims {
		sends.Go(func() {
			if err := s.send(ctx, c); err != nil {
				failures[n] = fmt.Errorf("respond to %s: %w", c.Dispute, err)
			}
		})
	}
	sends.Wait()
	return errors.Join(failures...)
}

// errEvidenceLost keeps a response that has lost its evidence from going out as an acceptance.
var errEvidenceLost = &provider.ResponseRefusedError{Reason: "its stored evidence is missing: give it again"}

func (s *Service) send(ctx context.Context, c claim) error {
	d, err := orders.FindDispute(ctx, s.db, c.Tenant, c.Dispute)
	if err != nil {
		return err
	}
	var answer error
	if isPending(d, c) {
		answer = s.ask(ctx, d)
	}
	return s.db.InTx(ctx, func(tx pgx.Tx) error {
		var dueAt *time.Time
		_, err := s.orders.ChangeDispute(ctx, tx, c.Tenant, c.Dispute,
			func(d *orders.Dispute, now time.Time) (event string, _ error) {
				if isPending(d, c) {
					event, dueAt = applyAnswer(d, answer, now)
				}
				return event, nil
			})
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE dispute_responses SET due_at = $2 WHERE id = $1`, c.Key, dueAt)
		return err
	})
}

func isPending(d *orders.Dispute, c claim) bool {
	return d.Response != nil && d.Response.Key == c.Key && d.Response.Status == wire.DisputeResponseStatusPending
}

// ask returns the channel's answer. A fault of our own counts as no answer, so that it shows and is bounded too.
func (s *Service) ask(ctx context.Context, d *orders.Dispute) (err error) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	response := provider.DisputeResponse{
		Dispute: d.ID, ChannelRef: d.ChannelRef, Key: d.Response.Key, CreatedAt: d.Response.CreatedAt,
	}
	if response.Payment, err = s.orders.DisputedPayment(ctx, d); err != nil {
		return err
	}
	if d.Response.Type == wire.DisputeResponseTypeEvidence {
		if response.Evidence, err = s.load(ctx, d.Response.Key); err != nil {
			return err
		}
		if len(response.Evidence) == 0 {
			return errEvidenceLost
		}
	}
	return s.channels.RespondToDispute(ctx, response)
}

// applyAnswer moves a pending response on. It returns the dispute's event, and when to try again, if ever.
func applyAnswer(d *orders.Dispute, answer error, now time.Time) (event string, dueAt *time.Time) {
	response := d.Response
	if answer == nil {
		response.Status, response.FailureDetail = wire.DisputeResponseStatusSubmitted, ""
		switch {
		case response.Type == wire.DisputeResponseTypeAcceptance && d.Status == sm.DisputeOpen:
			d.Lose(now)
			return "lost", nil
		case response.Type == wire.DisputeResponseTypeEvidence && d.EvidenceSubmittedAt == nil:
			d.EvidenceSubmittedAt = &now
			return "evidence_submitted", nil
		}
		return "updated", nil // The channel's callback has come first.
	}

	waited, isFirstTrouble := now.Sub(response.CreatedAt), response.FailureDetail == ""
	response.FailureDetail = validate.Clip(answer.Error())
	if _, refused := errors.AsType[*provider.ResponseRefusedError](answer); refused || waited > giveUpAfter {
		response.Status = wire.DisputeResponseStatusFailed
		return "response_failed", nil
	}
	if isFirstTrouble {
		event = "updated"
	}
	// To wait as long again doubles each pause.
	return event, new(now.Add(min(max(waited, firstRetry), longestRetry)))
}

type dueDispute struct {
	Tenant  id.Tenant
	Dispute id.Dispute
}

// Remind sends dispute.evidence_due, once for each deadline that is near.
func (s *Service) Remind(ctx context.Context) error {
	now := s.orders.Now()
	due, err := postgres.All(ctx, s.db, pgx.RowToStructByPos[dueDispute], `
		SELECT tenant, id FROM disputes WHERE `+orders.AwaitsEvidence+` AND evidence_due_by BETWEEN $1 AND $2
			AND reminded_of IS DISTINCT FROM evidence_due_by ORDER BY evidence_due_by LIMIT $3`,
		now, now.Add(RemindBefore), remindedAtOnce)
	for _, each := range due {
		err = errors.Join(err, s.db.InTx(ctx, func(tx pgx.Tx) error {
			_, err := s.orders.ChangeDispute(ctx, tx, each.Tenant, each.Dispute, remind)
			return err
		}))
	}
	return err
}

func remind(d *orders.Dispute, now time.Time) (event string, _ error) {
	if !d.AwaitsEvidence() || d.EvidenceDueBy.After(now.Add(RemindBefore)) ||
		d.RemindedOf != nil && d.RemindedOf.Equal(*d.EvidenceDueBy) {
		return "", nil
	}
	d.RemindedOf = d.EvidenceDueBy
	return "evidence_due", nil
}
