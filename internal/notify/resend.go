package notify

import (
	"cmp"
	"context"

	"github.com/go-json-experiment/json"
	"github.com/jackc/pgx/v5"

	"github.com/payloom/payloom/internal/base/access"
	"github.com/payloom/payloom/internal/base/id"
	"github.com/payloom/payloom/internal/base/problem"
	"github.com/payloom/payloom/internal/base/validate"
	"github.com/payloom/payloom/internal/base/wire"
	"github.com/payloom/payloom/internal/infra/audit"
	"github.com/payloom/payloom/internal/infra/events"
	"github.com/payloom/payloom/internal/infra/idempotency"
	"github.com/payloom/payloom/internal/infra/postgres"
)

const (
	maxResent = 10_000
	// A delivery that a worker is sending keeps its lease, so that it is not sent twice at once.
	startAfresh = `
		UPDATE deliveries SET status = 'pending', tries = 0, first_retry = false, give_up_at = now() + $1::interval,
			due_at = CASE WHEN claimed THEN due_at ELSE now() END`
)

// Resend makes a dead or waiting delivery due now, with all of its retries before it.
func (s *Service) Resend(
	ctx context.Context, actor access.Actor, once *idempotency.Request, deliveryID id.Delivery, action wire.Action,
) (wire.Delivery, error) {
	var in validate.Checker
	in.Text("reason", action.Reason, validate.MaxDescription)
	if err := cmp.Or(actor.Need(wire.ScopeWrite), in.Err()); err != nil {
		return wire.Delivery{}, err
	}
	record := id.New[id.Audit]()
	_, err := idempotency.Do(ctx, s.db, once, record, func(tx pgx.Tx) error {
		before, err := findDelivery(ctx, tx, actor.Tenant, deliveryID, postgres.ForUpdate)
		if err != nil {
			return err
		}
		if before.Status == wire.DeliveryStatusDelivered {
			return problem.New(problem.InvalidState, "it is delivered, and is not sent again")
		}
		if err := checkReachable(ctx, tx, actor.Tenant, before.Destination); err != nil {
			return err
		}
		after, err := postgres.One(ctx, tx, scanDelivery, nil, startAfresh+` WHERE id = $2 RETURNING `+deliveryColumns,
			giveUpAfter, deliveryID)
		if err != nil {
			return err
		}
		if err := endBusyWaits(ctx, tx, []string{deliveryID.String()}); err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[wire.Delivery]{
			ID: record, Action: "delivery.resent", Object: deliveryID, Reason: action.Reason,
			Before: new(before.impersonal()), After: after.impersonal(),
		})
	})
	if err != nil {
		return wire.Delivery{}, err
	}
	return s.GetDelivery(ctx, actor, deliveryID)
}

// impersonal is a delivery without its recipient and its words, for the audit log, which is kept for good.
func (d delivery) impersonal() wire.Delivery {
	d.Recipient, d.Subject, d.Body, d.LastError = "", "", "", ""
	return d.Wire()
}

func checkReachable(ctx context.Context, tx pgx.Tx, tenant id.Tenant, destinationID id.Destination) error {
	status, err := postgres.One(ctx, tx, pgx.RowTo[wire.DestinationStatus],
		problem.Missing("endpoint or transport", destinationID),
		`SELECT status FROM destinations WHERE tenant = $1 AND id = $2`, tenant, destinationID)
	if status == wire.DestinationStatusDeleted {
		return problem.New(problem.InvalidState, "the webhook endpoint %s is deleted", destinationID)
	}
	return err
}

// bulkResend is what the audit log keeps of [Service.ResendDead], and where a repeat finds its answer.
type bulkResend struct {
	Filter wire.Resend `json:"filter"`
	Result wire.Resent `json:"result"`
}

// ResendDead resends the oldest dead letters that the request selects, up to a limit.
// It takes the deliveries that wait for a retry too, if the request says so.
func (s *Service) ResendDead(
	ctx context.Context, actor access.Actor, once *idempotency.Request, request wire.Resend,
) (wire.Resent, error) {
	var in validate.Checker
	in.Text("reason", request.Reason, validate.MaxDescription)
	if request.Destination != "" {
		in.ID("destination", request.Destination)
	}
	if err := cmp.Or(actor.Need(wire.ScopeWrite), in.Err(), events.CheckFilter(request.Type)); err != nil {
		return wire.Resent{}, err
	}
	record := id.New[id.Audit]()
	record, err := idempotency.Do(ctx, s.db, once, record, func(tx pgx.Tx) error {
		result, err := resendDead(ctx, tx, actor.Tenant, request)
		if err != nil {
			return err
		}
		return audit.Record(ctx, tx, actor, audit.Act[bulkResend]{
			ID: record, Action: "deliveries.resent", Object: actor.Tenant, Reason: request.Reason,
			After: bulkResend{request, result},
		})
	})
	if err != nil {
		return wire.Resent{}, err
	}
	logged, err := audit.NewLog(s.db).Get(ctx, actor, record)
	if err != nil {
		return wire.Resent{}, err
	}
	var done bulkResend
	err = json.Unmarshal(logged.After, &done)
	return done.Result, err
}

func resendDead(ctx context.Context, tx pgx.Tx, tenant id.Tenant, request wire.Resend) (wire.Resent, error) {
	if request.Destination != "" {
		if err := checkReachable(ctx, tx, tenant, request.Destination); err != nil {
			return wire.Resent{}, problem.Blame(err, "destination")
		}
	}
	wanted := `status = 'dead'`
	if request.Failed {
		// One that is being sent, or was resent and has not been tried since, gains nothing.
		wanted = `id <> '' AND ` + hasFailed + ` AND (status = 'dead' OR tries > 0 AND NOT claimed)`
	}
	dead, err := postgres.All(ctx, tx, pgx.RowTo[string], `
		SELECT id FROM deliveries
		WHERE tenant = $1 AND `+wanted+` AND ($2::text IS NULL OR destination = $2) AND ($3 = '' OR type = $3)
			AND created_at >= coalesce($4::timestamptz, '-infinity')
				AND created_at < coalesce($5::timestamptz, 'infinity')
			AND destination NOT IN (SELECT id FROM destinations WHERE tenant = $1 AND status = 'deleted')
		ORDER BY id LIMIT $6 FOR NO KEY UPDATE`, tenant, request.Destination, request.Type, request.Since,
		request.Before, maxResent+1)
	if err != nil {
		return wire.Resent{}, err
	}
	result := wire.Resent{Resent: min(len(dead), maxResent), HasMore: len(dead) > maxResent}
	if _, err := tx.Exec(ctx, startAfresh+` WHERE id = ANY($2)`, giveUpAfter, dead[:result.Resent]); err != nil {
		return wire.Resent{}, err
	}
	return result, endBusyWaits(ctx, tx, dead[:result.Resent])
}

// endBusyWaits lets resent deliveries go now, although their receivers have asked for a wait.
func endBusyWaits(ctx context.Context, tx pgx.Tx, deliveries []string) error {
	_, err := tx.Exec(ctx, `
		UPDATE destinations SET busy_until = NULL
		WHERE busy_until > now() AND id IN (SELECT destination FROM deliveries WHERE id = ANY($1))`, deliveries)
	return err
}
